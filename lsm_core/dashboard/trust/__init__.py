"""The Trust page: other validation schemes, uncertainty, and the user's own places."""
