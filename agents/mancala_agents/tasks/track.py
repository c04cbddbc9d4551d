"""`track`: our validation, run folder and report, for a training loop of the user's own."""

import warnings
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self
from weakref import WeakValueDictionary

from mancala_agents.arena import global_generators
from mancala_agents.arena.games import Referee
from mancala_agents.evaluation.entrants import Agents, closed_after, entrants_of, read_all, read_one
from mancala_agents.evaluation.origins import agent_notes
from mancala_agents.evaluation.positions.estimated_sets import estimated_set
from mancala_agents.evaluation.positions.graded_sets import graded_set
from mancala_agents.players.info import AgentInfo
from mancala_agents.players.specs import AgentLike
from mancala_agents.storage.files import PathLike, user_path
from mancala_agents.storage.tracked_runs import TrackedRun
from mancala_agents.tasks import validation
from mancala_agents.tasks.contest import fault_notes
from mancala_agents.tasks.metric_rows import added_numbers, named_apart
from mancala_agents.tasks.tracked_folder import TrackedFolder
from mancala_agents.tasks.training_clock import TrainingClock
from mancala_agents.tasks.validation import Measurement, Row, Validation
from mancala_env.errors import InputError, whole_number
from mancala_env.game.rules import Rules, RulesLike, as_rules

_MOST_MOVES = 10**15  # Up to here, a number reads back from metrics.csv as it was.
_REFEREE = Referee(forfeits=("illegal",))  # An agent may still be learning which moves are legal.
_open_trackers: "WeakValueDictionary[Path, Tracker]" = WeakValueDictionary()


def track(
    folder: PathLike,
    rules: RulesLike = None,
    *,
    against: Agents = validation.OPPONENTS,
    games: int = validation.GAMES,
    seed: int = 0,
    grade: bool = True,
) -> "Tracker":
    """Follow a training loop of your own, in a run folder like those of `mancala train`.

        with track("runs/dqn/seed-0") as run:
            ...
            row = run.validate(agent, moves=moves_so_far, loss=loss)

    The folder gets metrics.csv, TensorBoard events if that is installed, and at the end
    report.html. A folder that was tracked before goes on from its rows.

    rules: the default is those that the folder has, or else the standard game.
    against, games: the opponents in validation, and the games against each.
    seed: for the openings of those games, and for any random choices in them.
    grade: whether to grade on the validation set.
    """
    if whole_number("games", games, 2, validation.MOST_GAMES) % 2:
        raise InputError(f"games must be even, so that both seats play each opening, not {games}")
    whole_number("seed", seed, 0, 2**32 - 1)
    given_rules = None if rules is None else as_rules(rules)
    with global_generators.undisturbed():
        opponents = read_all(against)
        return Tracker(user_path(folder).resolve(), given_rules, opponents, games, seed, grade)


class Tracker:
    """What `track` returns. Use it in a `with` block, or call `close`."""

    def __init__(
        self,
        folder: Path,
        rules: Rules | None,
        opponents: list[AgentInfo],
        games: int,
        seed: int,
        grade: bool,
    ) -> None:
        # A notebook's cell that was stopped, and is run again, has left its tracker open.
        if earlier := _open_trackers.get(folder):
            earlier._release()
        with ExitStack() as stack:
            self._files = TrackedFolder(folder)
            stack.callback(self._files.close)
            self.rules = _rules_to_track(self._files, rules)
            entrants = entrants_of(opponents, self.rules)
            stack.enter_context(closed_after(entrants, opponents))
            solved = graded_set(self.rules, "validation") if grade else None
            estimated = estimated_set(self.rules, "validation") if grade else None
            if not (solved or estimated or entrants):
                raise InputError("nothing would be measured: there is no opponent and no grade")
            self._validation = Validation(
                self.rules,
                solved,
                entrants,
                games=games,
                seed=seed,
                estimated=estimated,
                referee=_REFEREE,
            )
            self._clock = TrainingClock()
            stack.enter_context(self._clock.pausing_for_compilers())
            self._to_close = stack.pop_all()
        self._rules_are_assumed = rules is None
        self._has_begun = False  # Whether it has added a row.
        self._minutes_before = 0.0  # Of training, before this tracker's clock began.
        _open_trackers[folder] = self

    @property
    def folder(self) -> Path:
        """The run's folder."""
        return self._files.path

    @property
    def metrics(self) -> list[Row]:
        """The rows of metrics.csv, one for each validation."""
        return [dict(row) for row in self._files.rows]

    def validate(
        self,
        agent: AgentLike,
        *,
        moves: int,
        simulated_moves: int | None = None,
        steps: int | None = None,
        **numbers: Any,
    ) -> Row:
        """Grade the agent, play it against the opponents, and save and return the row.

        moves: all that have been played in training games so far, by both seats.
        simulated_moves: if you search or look ahead, `moves` and every move that you tried.
        steps: your own count of progress, by which rows go. The default is `moves`.
        numbers: further columns, such as `loss=0.3`.

        This leaves the global random generators as they were, and does not count as training time.
        """
        if _open_trackers.get(self.folder) is not self:
            raise InputError(f"the tracker of {self.folder} is closed; call track again")
        with self._clock.paused(), global_generators.undisturbed():
            counts = self._checked_counts(moves, simulated_moves, steps)
            info = read_one(agent)
            measurement = self._measure(info)
            if not self._has_begun:
                self._go_on_from_stored_rows(int(counts["steps"]), measurement)
            minutes = self._minutes_before + self._clock.now() / 60
            row = {"steps": counts["steps"], "minutes": minutes} | counts | measurement.row
            row |= named_apart(added_numbers(numbers), row, "learner")
            if namesake := self._files.row_at(row["steps"]):
                row = _in_place_of(namesake, row, measurement)
            notes = agent_notes("The agent", info, self.rules) + _fault_notes(measurement)
            self._files.add(row, measurement.samples, TrackedRun(self.rules, info.name, notes))
            self._has_begun = True
        return dict(row)

    def _checked_counts(self, moves: int, simulated_moves: int | None, steps: int | None) -> Row:
        moves = _count("moves", moves)
        counts: Row = {
            "steps": moves if steps is None else _count("steps", steps),
            "moves": moves,
            "simulated_moves": moves,
        }
        if simulated_moves is not None:
            counts["simulated_moves"] = _count("simulated_moves", simulated_moves)
        if counts["simulated_moves"] < moves:
            raise InputError("simulated_moves includes moves, so it cannot be less than that")
        # Only a tracker's first row may go back, to where the user has restarted from.
        earlier = [
            row for row in self._files.rows if self._has_begun or row["steps"] < counts["steps"]
        ]
        for name in ("moves", "simulated_moves", "steps"):
            if earlier and counts[name] < earlier[-1].get(name, 0):
                raise InputError(
                    f"{name} is the total so far, so it cannot fall from {earlier[-1][name]:,} "
                    f"to {counts[name]:,}"
                )
        return counts

    def _measure(self, agent: AgentInfo) -> Measurement:
        if self._rules_are_assumed and agent.rules not in (None, self.rules):
            raise InputError(
                f"{agent.name} is for {agent.rules}, and {self.folder} is tracked under "
                f"{self.rules}; give track the rules to validate under"
            )
        entrants = entrants_of([agent], self.rules)
        with closed_after(entrants, [agent]):
            return self._validation.measure(entrants[0])

    def _go_on_from_stored_rows(self, steps: int, measurement: Measurement) -> None:
        """The user may have gone back to an earlier checkpoint, or have begun again."""
        namesake = self._files.row_at(steps)
        is_same_agent = namesake is not None and _agrees(namesake, measurement)
        first_outdated = steps + 1 if is_same_agent else steps
        if any(row["steps"] >= first_outdated for row in self._files.rows):
            self._files.go_back_to(first_outdated)
        if self._files.rows:
            self._minutes_before = self._files.rows[-1]["minutes"]
        if is_same_agent:  # Then the time up to now is that row's own.
            self._minutes_before -= self._clock.now() / 60

    def close(self) -> None:
        """Write the report, and let go of the folder."""
        if _open_trackers.get(self.folder) is not self:
            return
        try:
            if self._files.rows:
                with global_generators.undisturbed():
                    from mancala_agents.reports.runs_page import write_tracked_report

                    write_tracked_report(self.folder)
        finally:
            self._release()

    def _release(self) -> None:
        del _open_trackers[self.folder]
        self._to_close.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _rules_to_track(folder: TrackedFolder, given: Rules | None) -> Rules:
    if folder.about is None:
        return given or Rules()
    if given not in (None, folder.about.rules):
        raise InputError(
            f"{folder.path} is tracked under {folder.about.rules}, not {given}; "
            "choose another folder"
        )
    return folder.about.rules


def _count(name: str, value: object) -> int:
    """People write a million as 1e6."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return whole_number(name, value, 0, _MOST_MOVES)


def _fault_notes(measurement: Measurement) -> list[str]:
    matches = measurement.matches
    own = [forfeit for match in matches for forfeit in match.played.forfeits_of(0)]
    notes = fault_notes("In its last validation, the agent", own)
    for match in matches:
        notes += fault_notes(match.names[1], match.played.forfeits_of(1))
    return notes


def _agrees(row: Row, measurement: Measurement) -> bool:
    return all(row.get(name) == value for name, value in measurement.row.items())


def _in_place_of(old: Row, new: Row, measurement: Measurement) -> Row:
    """A loop may well validate at its last step, and then again when it has ended."""
    if _agrees(old, measurement):
        return old | new
    warnings.warn(
        f"step {old['steps']:,} has been validated before, with other figures. These replace them. "
        "If the agent learns without new moves, pass steps= too",
        stacklevel=3,
    )
    return new
