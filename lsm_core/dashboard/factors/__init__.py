"""The Factors page: each factor alone, all together, and the subset search."""
