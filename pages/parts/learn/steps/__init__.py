"""The steps of the Learn page, a module each. They draw what `lessons` computes."""
