"""AlphaZero: a network learns from its own tree search in self-play."""
