"""What Silvestri's talk reports of Yahoo's strategists. The ads are private: these are quoted."""

ADS = 100
HELPFUL, NON_HELPFUL, NON_ACTIONABLE = 0.573, 0.423, 0.004
NEUTRAL_AMONG_NON_HELPFUL = 0.25  # "about"
AGREEMENT = 0.604
