"""The live examples on Home. Each module is imported only when its example is drawn."""
