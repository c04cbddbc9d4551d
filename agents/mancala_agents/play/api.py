"""What the browser board may ask. The page holds its own game, so two tabs are two games.

A request gives its game as `rules`, a `position`, and the `moves` played since, if any. The server
plays them through, since the repetition rule and the move limit depend on them.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import Any

import numpy as np

from mancala_agents.play.menu import PERSON, Menu
from mancala_agents.play.reasons import reasons, restrictions
from mancala_agents.play.story import forfeits, refusals, score_at_the_limit, score_by_forfeit, tell
from mancala_agents.storage import ogn_files, records
from mancala_agents.storage.records import GameRecord
from mancala_env.envs.options import MAX_MOVES
from mancala_env.errors import IllegalMoveError, InputError
from mancala_env.game import letters
from mancala_env.game.catalogue import games
from mancala_env.game.rules import Rules, game_of, in_words, rule_values
from mancala_env.game.state import State, checked_action
from mancala_env.render.text import status

Json = dict[str, Any]
_MOST_LISTED = 1000
_MOST_EVENTS = 400  # Of a move. The page jumps from the last of them to the move's end.
# A record's fields: the type, that of a list's items, and both in words.
_FIELDS: dict[str, tuple[type, type | None, str]] = {
    "format": (str, None, "text"),
    "version": (int, None, "a whole number"),
    "rules": (str, None, "text"),
    "start": (str, None, "a position"),
    "players": (list, str, "a list of two names"),
    "moves": (list, int, "a list of whole numbers"),
    "result": (dict, None, "a game's result"),
}


class Question(Json):
    """A request's fields. `abandoned` is set once nobody waits for the answer."""

    def __init__(self, fields: Json) -> None:
        super().__init__(fields)
        self.abandoned = Event()


class Api:
    """The page picks players from the menu by name. It cannot make us load a file."""

    def __init__(
        self,
        start: State,
        specs: Sequence[str],
        people: Sequence[bool],
        rng: np.random.Generator,
        record: Path | None,
    ) -> None:
        self._start, self._record, self._menu = start, record, Menu(specs, rng)
        self._seats = [self._menu.names.index(PERSON if each else specs[0]) for each in people]

    def setup(self, _question: Question) -> Json:
        return {
            "players": self._menu.labels,
            "names": self._menu.names,
            "seats": self._seats,
            "rules": rule_values(self._start.rules),
            "games": {
                name: {
                    "stone": game.stone,
                    "board": {"pits": game.pits, "stones": game.stones},
                    "options": dict(game.options),
                }
                for name, game in games().items()
            },
            "first": self._start.player,
            "max_moves": MAX_MOVES,
        }

    def start(self, question: Question) -> Json:
        """Fails now, and not in mid-game, if a player cannot play under the rules."""
        state = State.initial(question["rules"], question["first"])
        seated = self._seated(question, state.rules)
        return seated | _opened(GameRecord(state, seated["names"], ()))

    def seat(self, question: Question) -> Json:
        """The same check, for players who join a game in progress."""
        return self._seated(question, State.initial(question["rules"]).rules)

    def open(self, question: Question) -> Json:
        """Everything that the page shows of a recorded game."""
        return _opened(_read(question["record"]))

    def read_ogn(self, question: Question) -> Json:
        """The game with this `number` in an OGN file or, without one, a list of its games."""
        text, name = question["text"], question["name"]
        if "number" in question:
            return {"record": ogn_files.in_text(text, name, question["number"])[0].as_entry()}
        labels = ogn_files.labels(text, name)
        return {"labels": labels[:_MOST_LISTED], "count": len(labels)}

    def write_ogn(self, question: Question) -> Json:
        return {"text": ogn_files.as_text(_read(question["record"]))}

    def move(self, question: Question) -> Json:
        """Play the request's action, or else let its player choose one."""
        game, state = _unfinished(question)
        if "action" in question:
            action = checked_action(question["action"], state.rules.pits)
            if cause := refusals(state).get(action):
                raise IllegalMoveError(cause)
        else:
            action = self._menu.choose(
                self._menu.named(question["name"]), game.start, game.moves, question.abandoned
            )
        return _moved(replace(game, moves=(*game.moves, action)), state)

    def analyse(self, question: Question) -> Json:
        moves = self._menu.analyse(_unfinished(question)[1], question.abandoned).moves
        shown = {
            at: {"value": round(each.value), "exact": each.exact} for at, each in moves.items()
        }
        return {"values": shown}

    def record(self, question: Question) -> Json:
        """Add a game to the `--record` file. One that was undone `replaces` its earlier ending."""
        game = _read(question["record"])
        line = game.as_line()
        try:
            if self._record and question.get("replaces"):
                records.replace(self._record, _read(question["replaces"]), game)
            elif self._record:
                records.append(self._record, [game])
        except OSError as error:
            raise InputError(
                f"cannot record the game in {self._record}: {error.strerror}"
            ) from None
        return {"line": line}

    def _seated(self, question: Question, rules: Rules) -> Json:
        menu = self._menu
        first, second = map(menu.named, question["names"])
        names, notes = zip(
            *(menu.seat(name, rules, question.abandoned) for name in (first, second)), strict=True
        )
        return {"names": names, "notes": list(dict.fromkeys(notes[0] + notes[1]))}


def _within_the_limit(moves: Sequence[int]) -> tuple[int, ...]:
    if len(moves) > MAX_MOVES:
        raise InputError(f"a game has at most {MAX_MOVES:,} moves, not {len(moves):,}")
    return tuple(moves)


def _read(entry: object) -> GameRecord:
    """People edit records by hand, so each fault is named in words, and none by Python."""
    if not isinstance(entry, dict):
        raise InputError("a game record is a JSON object")
    for name, (kind, item, words) in _FIELDS.items():
        if name not in entry:
            raise InputError(f"the record has no “{name}”")
        items = entry[name] if isinstance(entry[name], list) else []
        if type(entry[name]) is not kind or (item and any(type(it) is not item for it in items)):
            raise InputError(f"the record's “{name}” must be {words}")
    moves = _within_the_limit(entry["moves"])
    try:
        game = GameRecord.from_entry(entry)
    except IllegalMoveError:
        start = State.parse(entry["start"], entry["rules"])
        raise InputError(_first_illegal(start, moves)) from None
    except TypeError:
        game = None
    if game is None or not all(isinstance(each.message, str) for each in game.forfeits):
        raise InputError("the record's “forfeits” are damaged")
    return game


def _first_illegal(state: State, moves: Sequence[int]) -> str:
    played = 0
    while moves[played] in state.legal_actions():
        state, played = state.play(moves[played]), played + 1
    if state.is_over:
        return f"its game ends after move {played}, but the record goes on"
    beyond = f"A move is a number from 0 to {state.rules.pits - 1}."
    return f"move {played + 1} breaks the rules. {refusals(state).get(moves[played], beyond)}"


def _unfinished(question: Question) -> tuple[GameRecord, State]:
    start = State.parse(question["position"], question["rules"])
    game = GameRecord(start, (PERSON, PERSON), _within_the_limit(question.get("moves", ())))
    state = game.states()[-1]
    if state.is_over or len(game.moves) == MAX_MOVES:
        raise InputError("the game is over")
    return game, state


def _opened(game: GameRecord) -> Json:
    rules, states = game.start.rules, game.states()
    return {
        "record": game.as_entry(),
        "fitsOgn": rules == letters.RULES,
        "rules": rule_values(rules),
        "stone": game_of(rules).stone,
        "words": in_words(rules),
        "forfeit": {"status": score_by_forfeit(game), "told": forfeits(game)}
        if game.forfeits
        else None,
        "state": _shown(states[0]),
        "moves": [
            _moved(replace(game, moves=game.moves[:count]), state)
            for count, state in enumerate(states[:-1], 1)
        ],
    }


def _moved(game: GameRecord, before: State) -> Json:
    """The game's last move, which was played in `before`."""
    story = tell(before, game.moves[-1])
    shown, told = _shown(story.after), story.sentences()
    if len(game.moves) == MAX_MOVES and not story.after.is_over:
        shown |= {"over": True, "legal": [], "refusals": {}, "restrictions": []}
        shown |= {"status": score_at_the_limit(game), "ending": "move limit"}
        told.append("At the move limit, each player counts their store and their own row.")
    steps = {name: value for name, value in vars(story).items() if name != "after"}
    if len(story.events) > _MOST_EVENTS:
        steps |= {"events": story.events[:_MOST_EVENTS], "sweeps": []}
    words = {"told": told, "reasons": reasons(before, story)}
    return steps | words | {"action": game.moves[-1], "state": shown}


def _shown(state: State) -> Json:
    ended = GameRecord(state, (PERSON, PERSON), ()).result()
    if state.is_over:  # Perhaps by repetition, which a record that starts here cannot see.
        ended = {"scores": state.scores, "winner": state.winner, "finished": True}
    return {
        "position": str(state),
        "board": state.board,
        "player": state.player,
        "legal": state.legal_actions(),
        "refusals": refusals(state),
        "restrictions": restrictions(state),
        "over": state.is_over,
        "ending": "rules" if state.is_over else "unfinished",
        "status": status(state),
        "result": ended,
    }
