"""Tree searches: alpha-beta, Monte Carlo, network-guided and exact."""
