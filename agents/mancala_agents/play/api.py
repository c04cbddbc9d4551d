"""What the browser board may ask. The page holds its own game, so two tabs are two games.

A request gives its game as `rules`, a `position`, and the `moves` played since, if any. The server
plays them through, since the repetition rule and the move limit depend on them.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple

import numpy as np

from mancala_agents.play.how_to_play import how_to_play
from mancala_agents.play.menu import LEVELS, PERSON, Menu
from mancala_agents.play.reasons import reasons, restrictions
from mancala_agents.play.story import (
    closed_pit_name,
    forfeits,
    refusals,
    score_at_the_limit,
    score_by_forfeit,
    tell,
)
from mancala_agents.storage import ogn_files, records
from mancala_agents.storage.records import GameRecord
from mancala_env.envs.options import MAX_MOVES
from mancala_env.errors import IllegalMoveError, InputError
from mancala_env.game import oware_notation
from mancala_env.game.catalogue import games
from mancala_env.game.rules import MAX_PITS, MAX_STONES, Rules, game_of, rule_values
from mancala_env.game.state import State, checked_action
from mancala_env.render.text import status

Json = dict[str, Any]
_MOST_LISTED = 1000  # Of an OGN file's games.
_MOST_EVENTS = 400  # Of a move. The page jumps from the last of them to the move's end.


class _Field(NamedTuple):
    """What one field of a game record must be."""

    kind: type
    in_words: str
    item_kind: type | None = None  # For a list.

    def accepts(self, value: Any) -> bool:
        # Types are compared exactly, since to `isinstance` true is a whole number.
        if self.item_kind and isinstance(value, list):
            return all(type(item) is self.item_kind for item in value)
        return type(value) is self.kind


_RECORD_FIELDS = {
    "format": _Field(str, "text"),
    "version": _Field(int, "a whole number"),
    "rules": _Field(str, "text"),
    "start": _Field(str, "a position"),
    "players": _Field(list, "a list of two names", item_kind=str),
    "moves": _Field(list, "a list of whole numbers", item_kind=int),
    "result": _Field(dict, "a game's result"),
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
        """`people` says which seats begin with a person. The first of `specs` takes the others."""
        self._start = start
        self._record = record
        self._menu = Menu(specs, rng)
        names = [PERSON if is_person else specs[0] for is_person in people]
        self._seats = [self._menu.names.index(name) for name in names]

    def setup(self, _question: Question) -> Json:
        """What the page's form offers, and what it begins with."""
        return {
            "players": self._menu.labels,
            "names": self._menu.names,
            "seats": self._seats,
            "levels": LEVELS,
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
            "max_pits": MAX_PITS,
            "max_stones": MAX_STONES,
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
            game, _ = ogn_files.in_text(text, name, question["number"])
            return {"record": game.as_entry()}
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
            name = self._menu.checked_name(question["name"])
            action = self._menu.choose(name, game.start, game.moves, question.abandoned)
        return _last_move(replace(game, moves=(*game.moves, action)), state)

    def analyse(self, question: Question) -> Json:
        _, state = _unfinished(question)
        analysis = self._menu.analyse(state, question.abandoned)
        values = {
            action: {"value": round(move.value), "exact": move.exact}
            for action, move in analysis.moves.items()
        }
        return {"values": values}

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
        """Who plays for each of the two `names`, and the `notes` about them, each once."""
        first, second = map(self._menu.checked_name, question["names"])
        names = []
        notes = []
        for wanted in (first, second):
            name, its_notes = self._menu.seat(wanted, rules, question.abandoned)
            names.append(name)
            notes += its_notes
        return {"names": names, "notes": list(dict.fromkeys(notes))}


def _within_the_limit(moves: Sequence[int]) -> tuple[int, ...]:
    if len(moves) > MAX_MOVES:
        raise InputError(f"a game has at most {MAX_MOVES:,} moves, not {len(moves):,}")
    return tuple(moves)


def _read(entry: object) -> GameRecord:
    """People edit records by hand, so each fault is named in words, and none by Python."""
    if not isinstance(entry, dict):
        raise InputError("a game record is a JSON object")
    for name, field in _RECORD_FIELDS.items():
        if name not in entry:
            raise InputError(f"the record has no “{name}”")
        if not field.accepts(entry[name]):
            raise InputError(f"the record's “{name}” must be {field.in_words}")
    moves = _within_the_limit(entry["moves"])
    try:
        game = GameRecord.from_entry(entry)
    except IllegalMoveError:
        start = State.parse(entry["start"], entry["rules"])
        raise InputError(_first_illegal(start, moves)) from None
    except TypeError:  # A forfeit has the wrong fields.
        game = None
    if game is None or not all(isinstance(each.message, str) for each in game.forfeits):
        raise InputError("the record's “forfeits” are damaged")
    return game


def _first_illegal(state: State, moves: Sequence[int]) -> str:
    played = 0
    while moves[played] in state.legal_actions():
        state = state.play(moves[played])
        played += 1
    if state.is_over:
        return f"its game ends after move {played}, but the record goes on"
    no_such_pit = f"A move is a number from 0 to {state.rules.pits - 1}."
    cause = refusals(state).get(moves[played], no_such_pit)
    return f"move {played + 1} breaks the rules. {cause}"


def _unfinished(question: Question) -> tuple[GameRecord, State]:
    """The request's game, and the position that it has reached."""
    start = State.parse(question["position"], question["rules"])
    game = GameRecord(start, (PERSON, PERSON), _within_the_limit(question.get("moves", ())))
    state = game.states()[-1]
    if state.is_over or len(game.moves) == MAX_MOVES:
        raise InputError("the game is over")
    return game, state


def _opened(game: GameRecord) -> Json:
    """A game as the page holds it."""
    rules = game.start.rules
    states = game.states()
    forfeit = None
    if game.forfeits:
        forfeit = {"status": score_by_forfeit(game), "told": forfeits(game)}
    return {
        "record": game.as_entry(),
        "fitsOgn": rules == oware_notation.RULES,
        "rules": rule_values(rules),
        "words": {"stone": game_of(rules).stone, "closedPit": closed_pit_name(rules)},
        "howToPlay": [how_to_play(rules, seat) for seat in (0, 1)],
        "forfeit": forfeit,
        "state": _state(states[0]),
        "moves": [
            _last_move(replace(game, moves=game.moves[:count]), before)
            for count, before in enumerate(states[:-1], 1)
        ],
    }


def _last_move(game: GameRecord, before: State) -> Json:
    """The game's last move, which was played in `before`, for the page to animate and explain."""
    story = tell(before, game.moves[-1])
    state = _state(story.after)
    told = story.sentences()
    if len(game.moves) == MAX_MOVES and not story.after.is_over:
        state |= {
            "over": True,
            "legal": [],
            "refusals": {},
            "restrictions": [],
            "status": score_at_the_limit(game),
            "ending": "move limit",
        }
        told.append("At the move limit, each player counts their store and their own row.")
    is_cut_short = len(story.events) > _MOST_EVENTS
    return {
        "action": game.moves[-1],
        "bin": story.bin,
        "source": story.source,
        "events": story.events[:_MOST_EVENTS],
        "sweeps": [] if is_cut_short else story.sweeps,
        "free_turn": story.free_turn,
        "spared": story.spared,
        "told": told,
        "reasons": reasons(before, story),
        "state": state,
    }


def _state(state: State) -> Json:
    """A position. Its `ending` and `result` are those of a record that stops there."""
    if state.is_over:  # Perhaps by repetition, which a record that starts here cannot see.
        result = {"scores": state.scores, "winner": state.winner, "finished": True}
    else:
        result = GameRecord(state, (PERSON, PERSON), ()).result()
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
        "result": result,
    }
