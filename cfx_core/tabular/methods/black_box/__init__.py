"""Methods that only call the model, and so work on any."""
