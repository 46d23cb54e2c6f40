"""The ratings by Yahoo's strategists, quoted from Silvestri's talk. Its ads are private."""

ADS = 100
HELPFUL, NON_HELPFUL, NON_ACTIONABLE = 0.573, 0.423, 0.004
NEUTRAL_AMONG_NON_HELPFUL = 0.25  # "about"
AGREEMENT = 0.604
