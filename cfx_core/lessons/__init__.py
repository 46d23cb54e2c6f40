"""What the steps of the Learn page compute. Only the graphs and the agent need torch."""
