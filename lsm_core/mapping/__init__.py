"""A fitted scenario, and its maps written block by block."""
