"""Games on the device, in which each move is valued by the network's view of where it leads."""

import os
import shutil
import sysconfig
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple, TypeVar

import torch
from torch import Tensor, nn

from mancala_env.functional.array_rules import array_rules
from mancala_env.game.rules import Rules, can_cycle
from mancala_training.learners.lookahead.config import LookaheadConfig
from mancala_training.learners.networks import run_module

MOVES_A_ROUND = 16
ILLEGAL = -1e3  # As the value of a move.
_LONGEST_GAME = 250
_CYCLE_DISCOUNT = 0.99  # Where play can go round for ever, only a discount makes a gain urgent.
_SHARPNESS = 3.0  # Per stone. A position's value is a soft maximum, which noise inflates less.
_MOST_NOISE = 2.0  # Stones added to the values by which the most careless seat chooses.
_Function = TypeVar("_Function", bound=Callable[..., object])


class TensorGames(NamedTuple):
    boards: Tensor  # (N, 2 * pits + 2)
    carelessness: Tensor  # (N, 2): from 0 to 1, for the mover and for the opponent
    moves: Tensor  # (N,)


class ValuedPositions(NamedTuple):
    boards: Tensor
    value: Tensor  # (N,): the margin still to be won
    action_values: Tensor  # (N, pits): the same after each action, or `ILLEGAL`


class _ValuedMoves(NamedTuple):
    """One move in each game."""

    boards: Tensor
    action_values: Tensor
    played: Tensor  # (N, pits): true for one action
    gain: Tensor  # (N, 1)
    sign: Tensor  # (N, 1): what the next position's value counts for, 0 if the game ended


def fused(function: _Function, device: str) -> _Function:
    """A GPU gains much from merging small operations. A CPU would need a C++ compiler for it."""
    if device == "cpu" or not _triton_works():
        return function
    return torch.compile(function, dynamic=False)  # type: ignore[return-value]


def _triton_works() -> bool:
    """torch compiles for a GPU through Triton, which builds a Python extension to launch it."""
    compiler = os.environ.get("CC") or shutil.which("gcc") or shutil.which("clang")
    has_headers = Path(sysconfig.get_path("include"), "Python.h").exists()
    if not (find_spec("triton") and compiler and has_headers):
        return False
    return torch.cuda.get_device_capability() >= (7, 0)


class SelfPlay:
    def __init__(
        self, rules: Rules, config: LookaheadConfig, starts: Tensor, model: nn.Module, device: str
    ) -> None:
        self._config = config
        self._starts = starts
        self._model = model
        self._rules = array_rules(rules, torch, device)
        self._actions = torch.arange(rules.pits, device=device)
        self._discount = _CYCLE_DISCOUNT if can_cycle(rules) else 1.0
        self._fused_move = fused(self._move, device)
        self.games = self._new_games()

    @torch.no_grad()
    def play(self) -> ValuedPositions:
        moves = []
        for _ in range(MOVES_A_ROUND):
            self.games, move = self._fused_move(self.games)
            moves.append(move)
        examples: list[ValuedPositions] = []
        for move in reversed(moves):
            values = move.action_values
            if examples:
                # Only the played move learns from what followed, so careless play biases nothing.
                followed = move.gain + move.sign * examples[-1].value[:, None]
                is_followed = move.played & (move.sign != 0)
                values = values.lerp(followed, self._config.return_share * is_followed)
            value = ((_SHARPNESS * values).softmax(1) * values).sum(1)
            examples.append(ValuedPositions(move.boards, value, values))
        return ValuedPositions(*map(torch.cat, zip(*examples, strict=True)))

    def _new_games(self) -> TensorGames:
        count = self._config.games
        device = self._starts.device
        boards = self._starts[torch.randint(len(self._starts), (count,), device=device)]
        # Squared, so that many seats play nearly their best, as in the games that matter.
        carelessness = torch.rand(count, 2, device=device).square()
        return TensorGames(
            boards, carelessness, torch.zeros(count, dtype=torch.int32, device=device)
        )

    def _move(self, games: TensorGames) -> tuple[TensorGames, _ValuedMoves]:
        # 1. Value every move by the position after it.
        legal = self._rules.legal(games.boards)
        after = self._rules.move(games.boards[:, None], self._actions)
        signs = self._discount * after.sign * ~after.over
        values_after = run_module(self._model, after.boards.flatten(0, 1))[1].reshape(signs.shape)
        values = torch.where(legal, after.gain + signs * values_after, ILLEGAL)

        # 2. Choose one at random, or the best under some noise, as the mover's carelessness says.
        carelessness = games.carelessness[:, :1]
        noise = torch.rand_like(values)
        chance = 3 * self._config.random_moves * carelessness  # Its mean is a third.
        at_random = torch.rand_like(carelessness) < chance
        scores = torch.where(at_random, noise, values + 2 * _MOST_NOISE * carelessness * noise)
        action = torch.where(legal, scores, ILLEGAL).argmax(1, keepdim=True)

        # 3. Play it, and put a new game in the place of each that has ended.
        gain, sign = after.gain.gather(1, action), signs.gather(1, action)
        boards = after.boards.take_along_dim(action[..., None], 1)[:, 0]
        by_next_mover = torch.where(sign > 0, games.carelessness, games.carelessness.flip(1))
        ended = (sign == 0) | (games.moves[:, None] >= _LONGEST_GAME)
        new = self._new_games()
        following = TensorGames(
            boards=torch.where(ended, new.boards, boards),
            carelessness=torch.where(ended, new.carelessness, by_next_mover),
            moves=torch.where(ended[:, 0], new.moves, games.moves + 1),
        )
        played = action == self._actions
        return following, _ValuedMoves(games.boards, values, played, gain, sign * ~ended)
