"""Judging play: matches, ratings, and grades against the solver."""
