"""Moved to mancala_agents.tasks and evaluation.results."""

from importlib import import_module
from typing import Any

from mancala_agents.evaluation.results import Evaluation as Evaluation


def evaluate(*arguments: Any, **options: Any) -> Evaluation:
    result: Evaluation = import_module("mancala_agents").evaluate(*arguments, **options)
    return result
