"""Playing and watching games, in the terminal and in a browser."""
