"""The environments, with their options and observations."""
