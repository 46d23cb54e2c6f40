"""What the steps of the Learn page compute. Only `graphs` imports torch."""
