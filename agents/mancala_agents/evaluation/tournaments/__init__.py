"""Playing a round robin, and reusing the games that an earlier one recorded."""
