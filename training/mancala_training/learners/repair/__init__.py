"""Closing the holes of a trained network, until it is proved that it cannot be beaten."""
