"""Factors on one metric grid: alignment, terrain, distance, rainfall, classes and the cached stack."""
