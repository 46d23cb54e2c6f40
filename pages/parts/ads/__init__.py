"""What the ad page draws with."""
