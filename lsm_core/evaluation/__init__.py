"""Metrics, cross-validation and the comparison of scenarios."""
