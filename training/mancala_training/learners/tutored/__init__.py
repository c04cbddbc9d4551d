"""AlphaZero with help: an endgame table, and games that alpha-beta plays a part in."""
