import sys
from contextlib import suppress
from typing import Annotated

from typer import Argument

from mancala_training.cli import options


def engine(
    agent: Annotated[str, Argument(help=options.SPECS)] = "master:seconds=1",
    seed: options.OptionalSeed = None,
) -> None:
    """Play another program through the Manchester protocol, on standard input and output."""
    import numpy as np

    from mancala_agents import make_agent
    from mancala_agents.play import manchester
    from mancala_training.cli.referee import private_output

    with private_output() as referee, suppress(BrokenPipeError):  # It may hang up at any time.
        player, rng = make_agent(agent, manchester.RULES), np.random.default_rng(seed)
        for answer in manchester.answers(player, agent, sys.stdin, rng):
            print(answer, file=referee, flush=True)
