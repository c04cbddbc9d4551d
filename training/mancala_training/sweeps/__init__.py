"""Many seeds and settings of one config."""
