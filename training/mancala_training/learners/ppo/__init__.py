"""MaskablePPO in self-play against a pool of past selves."""
