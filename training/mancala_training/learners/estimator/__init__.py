"""Plain self-play for the estimator: TD(lambda) on the positions after each move."""
