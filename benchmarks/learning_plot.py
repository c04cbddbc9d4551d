"""Draw the README's plot: `learning_plot.py OUT.png RUN_FOLDER...`, a line for each run."""

import sys
from pathlib import Path

from matplotlib.figure import Figure

from mancala_agents import make_agent
from mancala_agents.evaluation import grading
from mancala_agents.evaluation.match import Entrant
from mancala_agents.evaluation.sampling import graded_set
from mancala_agents.network import checkpoint
from mancala_env import Rules
from mancala_training.run.folder import read_metrics

STYLES = {"ppo": ("PPO", "#b3261e"), "alphazero": ("AlphaZero", "#1a56b0")}

if __name__ == "__main__":
    figure = Figure((8, 4), layout="constrained")
    plot, lines = figure.subplots(), {}
    for depth in (2, 4, 8, 12):
        search = Entrant("search", make_agent(f"alphabeta:depth={depth}"))
        regret = grading.grade(search, graded_set(Rules(), "validation"), 0).overall.regret
        plot.axhline(regret.value, color="#888", linestyle=":", linewidth=1)
        where = plot.get_yaxis_transform()
        plot.text(1.01, regret.value, f"alpha-beta, depth {depth}", va="center", transform=where)
    for folder in map(Path, sys.argv[2:]):
        name, colour = STYLES[checkpoint.header(folder).config["algorithm"]]
        minutes, regrets = zip(
            *((row["minutes"], row["regret"]) for row in read_metrics(folder)), strict=True
        )
        (lines[name],) = plot.plot(minutes, regrets, color=colour, linewidth=1.4)
    plot.set(xlabel="minutes of training on two CPU cores", xlim=(0, None), ylim=(0, 3.2))
    plot.set(
        ylabel="regret: stones lost a move", title="Distance from perfect play, without search"
    )
    plot.spines[["top", "right"]].set_visible(False)
    plot.legend(lines.values(), lines, frameon=False, loc="lower left", ncols=2)
    figure.savefig(sys.argv[1], dpi=110)
