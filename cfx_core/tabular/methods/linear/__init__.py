"""The exact search for linear models: a branch and bound over linear programs."""
