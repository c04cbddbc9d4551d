"""The positions that the games of a match begin from."""
