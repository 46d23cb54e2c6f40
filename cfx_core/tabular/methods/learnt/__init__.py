"""The methods that are trained first. Only this folder of the table engine imports torch."""
