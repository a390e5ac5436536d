"""Short lessons, each one screen with one thing to move. They run the code that makes the maps."""
