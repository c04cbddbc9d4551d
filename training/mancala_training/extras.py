"""Moved to mancala_agents."""

from mancala_agents.extras import require as require
