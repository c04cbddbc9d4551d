"""The files that users keep: positions, game records and data sets."""
