"""From an ad and its landing page to features, a model of their quality, and plans."""
