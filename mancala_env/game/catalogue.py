"""The table of games. A new game is a file in this folder and an entry here."""

from importlib import import_module

from mancala_env.game.definition import Game

_ENTRIES = (
    "kalah.KALAH",
    "oware.OWARE",
    "oware.AWARI",
)


def _load(entry: str) -> Game:
    file, name = entry.split(".")
    game: Game = getattr(import_module(f"mancala_env.game.{file}"), name)
    return game


GAMES = {game.name: game for game in map(_load, _ENTRIES)}
