"""Self-play that looks one move ahead, with the games and the network all on one device."""
