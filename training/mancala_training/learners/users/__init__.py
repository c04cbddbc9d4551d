"""A user's own learner, which `algorithm: python:MODULE.FACTORY` names."""
