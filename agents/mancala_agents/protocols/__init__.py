"""Our agents as engines for other programs. To play against one, see `players`."""
