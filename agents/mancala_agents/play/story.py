"""Moves in people's words: a move taken apart into steps, and why another is not allowed."""

from collections import Counter
from dataclasses import dataclass

from mancala_agents.storage.records import GameRecord
from mancala_env.compiled.sides import unpack_side
from mancala_env.envs.options import MAX_MOVES
from mancala_env.game.rules import game_of, packed
from mancala_env.game.state import PLAYER_NAMES, State, bin_number, mover_view, sides


@dataclass(frozen=True)
class Story:
    """Places are indices into `State.board`. A transfer is (from, to, stones)."""

    bin: int
    source: int
    path: list[int]
    captures: list[tuple[int, int, int]]
    sweeps: list[tuple[int, int, int]]
    free_turn: bool
    ending: str | None  # Why the game ended, if the board does not show it.
    after: State

    def sentences(self) -> list[str]:
        pits = self.after.rules.pits
        name = PLAYER_NAMES[self.source > pits]
        told = [f"{name} sows {self._stones(len(self.path))} from bin {self.bin}."]
        if self.captures:
            told.append(f"{name} captures {self._stones(sum(each[2] for each in self.captures))}!")
        if self.free_turn:
            told.append(f"Free turn: {name} moves again.")
        swept = [
            (taker, self._stones(left))
            for seat, taker in enumerate(PLAYER_NAMES)
            if (left := sum(count for _, store, count in self.sweeps if (store > pits) == seat))
        ]
        ends = f"{self.ending}, so the game ends" if self.ending else "The game ends"
        if len(swept) == 2:
            told.append(f"{ends}. {' and '.join(' sweeps up '.join(each) for each in swept)}.")
        elif swept:
            told.append(f"{ends}, and {' sweeps up the last '.join(swept[0])}.")
        elif self.ending:
            told.append(f"{ends} as it stands.")
        return told

    def _stones(self, count: int) -> str:
        return f"{count} {game_of(self.after.rules).stone}{'s' * (count != 1)}"


def tell(state: State, action: int) -> Story:
    after, pits = state.play(action), state.rules.pits
    mine, size = state.player * (pits + 1), len(state.board)
    stores = mine + pits, (mine + size - 1) % size  # The mover's, then the opponent's.
    places = [(mine + index) % size for index in range(size - 1) if index != pits]
    viewed, own, other = game_of(state.rules).trace(packed(state.rules), *sides(state), action)
    path = [(mine + index) % size for index in viewed]
    sown = Counter(path) + Counter(
        {at: state.board[at] for at in range(size) if at != mine + action}
    )
    left = dict(zip(places, unpack_side(own, pits) + unpack_side(other, pits), strict=True))
    captures = [(at, stores[0], sown[at] - now) for at, now in left.items() if sown[at] > now]
    # Whatever else the mover's store gained is leftovers, which come from their own side first.
    stored = sown[stores[0]] + sum(each[2] for each in captures)
    owed = after.board[stores[0]] - stored
    sweeps = []
    for at, now in left.items():
        if now > after.board[at]:
            sweeps.append((at, stores[owed <= 0], now))
            owed -= now
    free_turn = after.player == state.player and not after.is_over
    number = bin_number(pits, state.player, action)
    ending = _ending(state, action, stored) if after.is_over else None
    return Story(number, mine + action, path, captures, sweeps, free_turn, ending, after)


def _ending(state: State, action: int, stored: int) -> str | None:
    game, without_history = game_of(state.rules), State(state.rules, state.board, state.player)
    if not without_history.play(action).is_over:
        return "The position has come back"
    if game.stops_at_majority and 2 * stored > sum(state.board):
        return f"{PLAYER_NAMES[state.player]} has more than half of the {game.stone}s"
    return None


def refusals(state: State) -> dict[int, str]:
    """Why the mover may not play each of their other pits."""
    if state.is_over:
        return {}
    illegal = set(range(state.rules.pits)) - set(state.legal_actions())
    return {action: _refusal(state, action) for action in sorted(illegal)}


def _refusal(state: State, action: int) -> str:
    game, opponent = game_of(state.rules), PLAYER_NAMES[1 - state.player]
    pit = f"Bin {bin_number(state.rules.pits, state.player, action)}"
    own, other = sides(state)
    if mover_view(state)[action] == 0:
        return f"{pit} is empty."
    if game.trace(packed(state.rules), own, other, action)[2]:
        return f"{pit} may not be played now."
    if other:
        return f"{pit} would capture all of {opponent}'s {game.stone}s, and you must leave some."
    return f"{pit} does not reach {opponent}, who has no {game.stone}s and must be given some."


def score_at_the_limit(game: GameRecord) -> str:
    first, second = game.result()["scores"]
    low, high = sorted((first, second))
    outcome = "a draw" if low == high else f"{PLAYER_NAMES[second > first]} wins"
    return f"Stopped after {len(game.moves):,} moves: {outcome}, {high} to {low}"


def why_unfinished(game: GameRecord) -> str:
    if len(game.moves) < MAX_MOVES:
        return "The game was left unfinished."
    return f"{score_at_the_limit(game)}. Each player counts their store and their own row."
