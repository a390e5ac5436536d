"""The Map page: the map, a clicked cell, and the zones."""
