"""Whether advice outlives retraining: refits of the model, and the search for sturdy answers."""
