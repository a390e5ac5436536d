"""Landslide cells, ground cells and folds."""
