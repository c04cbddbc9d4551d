from collections.abc import Callable, Iterable
from contextlib import suppress
from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

from mancala_training.cli import options


class Protocol(StrEnum):
    manchester = "manchester"
    uci = "uci"


def engine(
    agent: Annotated[str, Argument(help=options.SPECS)] = "master:seconds=1",
    protocol: Annotated[
        Protocol, Option(case_sensitive=False, help="manchester plays Kalah, and uci Oware.")
    ] = Protocol.manchester,
    seed: options.OptionalSeed = None,
) -> None:
    """Play for another program, such as a referee or Aualé, on standard input and output."""
    from mancala_training.cli import uci_session
    from mancala_training.cli.private_streams import private_input, private_output

    with private_output() as referee, suppress(BrokenPipeError):  # It may hang up at any time.

        def say(line: str) -> None:
            text = " ".join(line.split()).encode("ascii", "backslashreplace").decode()
            print(text, file=referee, flush=True)

        serve = uci_session.serve if protocol is Protocol.uci else _serve_manchester
        serve(agent, seed, private_input(), say)


def _serve_manchester(
    spec: str, seed: int | None, lines: Iterable[str], say: Callable[[str], None]
) -> None:
    import numpy as np

    from mancala_agents.players.isolation import ready
    from mancala_agents.players.manchester_program import RULES
    from mancala_agents.protocols import manchester_server
    from mancala_env.agent import Mover

    agent = ready(spec, RULES)
    try:
        for answer in manchester_server.answers(agent, spec, lines, np.random.default_rng(seed)):
            say(answer)
    finally:
        Mover(agent, spec).close()
