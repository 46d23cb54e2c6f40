"""The exact method: a quick first answer, then a branch and bound that proves or improves it."""
