"""Rasters, vectors, tables and archives, read and checked."""
