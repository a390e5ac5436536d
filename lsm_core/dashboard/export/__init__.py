"""The Export page: downloads, and applying a model to another area."""
