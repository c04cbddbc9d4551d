"""What `train` returns."""

from dataclasses import dataclass, field
from pathlib import Path

from mancala_agents.evaluation.results import Evaluation
from mancala_agents.network import checkpoint
from mancala_training.run import folder as run_folder


@dataclass(frozen=True)
class Run:
    """A run's folder, and the way to what it holds.

    `evaluation` is what `evaluate` found for the best checkpoint when the run ended.
    """

    folder: Path
    evaluation: Evaluation | None = field(default=None, kw_only=True, repr=False, compare=False)

    @property
    def best(self) -> Path:
        """The checkpoint that did best in validation."""
        return self.folder / checkpoint.BEST

    @property
    def last(self) -> Path:
        """The latest checkpoint."""
        return self.folder / checkpoint.LAST

    @property
    def report(self) -> Path:
        """The report, a page for the browser."""
        return self.folder / run_folder.REPORT

    @property
    def metrics(self) -> list[dict[str, float]]:
        """The rows of metrics.csv, one for each validation."""
        return run_folder.read_metrics(self.folder)
