"""The methods that propose answers."""
