"""Where games are played: the one game loop, and processes that can be ended."""
