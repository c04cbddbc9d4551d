"""Whole jobs, from specs to results and files: what the commands of the same names do."""
