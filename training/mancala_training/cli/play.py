from contextlib import closing
from typing import Annotated

from typer import Argument, Option

from mancala_training.cli import options

_SEATS = {"a": "A", "0": "A", "b": "B", "1": "B"}


def play(
    agents: Annotated[
        list[str] | None,
        Argument(
            metavar="[AGENT]",
            help="Your opponent; --web takes several. Default: master:seconds=1, the "
            "strongest, or with --web greedy, which is easy.",
        ),
    ] = None,
    seat: Annotated[
        str, Option(metavar="A|B|random|both", help="Your seat; both is for two people.")
    ] = "A",
    first: Annotated[str, Option(metavar="A|B", help="Who moves first.")] = "A",
    web: Annotated[bool, Option("--web", help="Play in a browser.")] = False,
    port: Annotated[
        int, Option(min=0, max=65535, metavar="N", help="For --web; 0 takes any free port.")
    ] = 8765,
    record: options.Record = None,
    rules: options.RulesText = None,
    seed: options.OptionalSeed = None,
) -> None:
    """Play against an agent, in the terminal or in a browser."""
    import numpy as np

    from mancala_agents import extras
    from mancala_agents.evaluation.entrants import read_all
    from mancala_agents.play.menu import DEFAULT_OPPONENT, LEVELS
    from mancala_agents.players.info import files_of, rules_for
    from mancala_agents.players.isolation import loaded
    from mancala_agents.storage import ogn_files, records
    from mancala_env import State
    from mancala_env.errors import InputError, one_of
    from mancala_env.game.ogn import is_ogn

    seat = _SEATS.get(seat.lower(), seat.lower())
    first = _SEATS.get(first.lower(), first.lower())
    one_of("--seat", seat, "A", "B", "random", "both")
    one_of("--first", first, "A", "B")
    if agents and not web and (len(agents) > 1 or seat == "both"):
        raise InputError("the terminal takes one opponent, and none with --seat both")
    if web:
        extras.require("web")
    specs = agents or [LEVELS["Easy"] if web else DEFAULT_OPPONENT]
    opponents = read_all(specs)
    start = State.initial(rules_for(opponents, rules), "AB".index(first))
    if not (record and is_ogn(record)):
        record = records.checked_file(record, files_of(opponents))
    elif web:
        raise InputError("--web records to a FILE.jsonl; the page saves a game as OGN")
    else:
        record = ogn_files.checked_file(record, start, files_of(opponents))
    rng = np.random.default_rng(seed)
    if seat == "random":
        seat = "AB"[rng.integers(2)]
    people = [seat in (name, "both") for name in "AB"]  # Whether a person sits in each seat.
    if web:
        from mancala_agents.play.api import Api
        from mancala_agents.play.web import serve

        for each in opponents:  # So that a wrong spec fails here, before the page opens.
            loaded(each, start.rules).close()
        serve(Api(start, specs, people, rng, record), port)
    else:
        from mancala_agents.play.terminal_game import play_game

        with closing(loaded(opponents[0], start.rules)) as opponent:
            play_game(start, [None if person else opponent for person in people], rng, record)
