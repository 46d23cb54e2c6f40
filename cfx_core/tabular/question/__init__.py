"""What is asked: the wanted outcome, the rules and the cost."""
