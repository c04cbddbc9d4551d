"""The games: their rules, and a position of one."""
