"""Training the small network that runs inside the search of `master`."""
