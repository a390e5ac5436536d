"""Landslide cells, background cells, folds, and the checks of a flawed inventory."""
