"""The talk's method: ε-satisfactory instances of positive paths (Tolomei et al., KDD 2017)."""
