"""Exact values: proof search and endgame tables."""
