"""Moved to mancala_agents.tasks and evaluation.results."""

from mancala_agents.evaluation.results import Standing as Standing
from mancala_agents.evaluation.results import Tournament as Tournament
