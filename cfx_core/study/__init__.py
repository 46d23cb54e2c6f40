"""Rating studies: drawing suggestions, storing a team's ratings, and analysing them."""
