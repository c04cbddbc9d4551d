"""Importing what is not always there: optional extras, and users' own code."""
