"""Workspaces, caches, study files and results on disk."""
