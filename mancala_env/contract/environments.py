"""Playing the same random games in each environment and in `State`."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from mancala_env import functional
from mancala_env.contract.faults import ContractError, checking
from mancala_env.envs.aec import raw_env
from mancala_env.envs.batch_env import BatchEnv
from mancala_env.envs.gym_env import MancalaEnv
from mancala_env.envs.opponents import ChosenOpponents
from mancala_env.envs.options import Options
from mancala_env.envs.vector_env import MancalaVectorEnv
from mancala_env.functional.array_rules import is_written
from mancala_env.game.rules import Rules
from mancala_env.game.state import State, mover_view

_GAMES = 4
_MOST_MOVES = 200


def check_environments(rules: Rules, rng: np.random.Generator) -> None:
    replays = [_batch, _pettingzoo, _gymnasium, _gymnasium_vector]
    if is_written(rules):
        replays.append(_functional)
    for _ in range(_GAMES):
        states = [State.initial(rules)]
        actions: list[int] = []
        while not states[-1].is_over and len(actions) < _MOST_MOVES:
            actions.append(int(rng.choice(states[-1].legal_actions())))
            states.append(states[-1].play(actions[-1]))
        for replay in replays:
            with checking("environments", rules, f"playing the actions {actions}"):
                replay(states, actions)


def _shows(name: str, state: State, view: Any, mask: Any) -> None:
    shown = tuple(map(int, view)), np.flatnonzero(mask).tolist()
    if not state.is_over and shown != (mover_view(state), state.legal_actions()):
        cause = f"{name} shows {shown[0]} with the actions {shown[1]}, where State has {state}"
        raise ContractError("environments", state.rules, cause)


def _ends(name: str, state: State, terminated: Any, margin: Any) -> None:
    if (terminated, margin) != (state.is_over, state.scores[0] - state.scores[1]):
        cause = f"{name} gives A the margin {margin} and terminated={terminated}, where State has "
        raise ContractError("environments", state.rules, f"{cause}{state}")


def _options(states: Sequence[State]) -> dict[str, Any]:
    return {"rules": states[0].rules, "reward": "margin", "max_moves": _MOST_MOVES}


def _batch(states: Sequence[State], actions: Sequence[int]) -> None:
    count = 17  # Enough for the machine code that moves several games at once.
    env = BatchEnv(count, **_options(states))
    margin = 0.0
    step = env.reset(seed=0)
    for state, action in zip(states, actions, strict=False):
        for row in (0, -1):
            _shows("BatchEnv", state, step.observation[row], step.action_mask[row])
        step = env.step(np.full(count, action))
        margin += step.rewards[0, 0]
    _ends("BatchEnv", states[-1], step.terminated[0], margin)


def _pettingzoo(states: Sequence[State], actions: Sequence[int]) -> None:
    env = raw_env(**_options(states))
    margin = 0.0
    env.reset(seed=0)
    for state, action in zip(states, actions, strict=False):
        seen = env.observe(env.possible_agents[state.player])
        _shows("env", state, seen["observation"], seen["action_mask"])
        env.step(action)
        margin += env.rewards["player_0"]
    _ends("env", states[-1], env.terminations["player_0"], margin)


class _Replaying:
    """Player B. It shares the game's moves with player A, so each takes the next one."""

    def __init__(self, moves: Iterator[tuple[State, int]]) -> None:
        self._moves = moves

    def act(self, boards: Any, rng: np.random.Generator) -> Any:
        state, action = next(self._moves)
        _shows("Mancala-v0's opponent", state, boards[0], state.rules.action_masks(boards)[0])
        return np.array([action])


def _one_seat(states: Sequence[State], moves: Iterator[tuple[State, int]]) -> tuple[Any, ...]:
    player = _Replaying(moves)
    opponents = ChosenOpponents(1, player, states[0].rules, lambda agent, _: (agent, "B"))
    return opponents, 0, Options.read(_options(states), on_illegal="raise")


def _gymnasium(states: Sequence[State], actions: Sequence[int]) -> None:
    moves = zip(states, actions, strict=False)
    env = MancalaEnv(*_one_seat(states, moves))
    margin = 0.0
    terminated = False
    view, info = env.reset(seed=0)
    for state, action in moves:
        _shows("Mancala-v0", state, view, info["action_mask"])
        view, reward, terminated, _, info = env.step(action)
        margin += reward
    _ends("Mancala-v0", states[-1], terminated, margin)


def _gymnasium_vector(states: Sequence[State], actions: Sequence[int]) -> None:
    moves = zip(states, actions, strict=False)
    opponents, seat, options = _one_seat(states, moves)
    env = MancalaVectorEnv(1, opponents, seat, options, "NextStep", None)
    margin = 0.0
    terminated = np.zeros(1, np.bool_)
    views, info = env.reset(seed=0)
    for state, action in moves:
        _shows("make_vec", state, views[0], info["action_mask"][0])
        views, rewards, terminated, _, info = env.step([action])
        margin += rewards[0]
    _ends("make_vec", states[-1], terminated[0], margin)


def _functional(states: Sequence[State], actions: Sequence[int]) -> None:
    game = functional.make(**_options(states))
    margin = 0.0
    step = game.init(1)
    for state, action in zip(states, actions, strict=False):
        _shows("functional", state, step.observation[0], step.action_mask[0])
        step = game.step(step, np.array([action]))
        margin += step.rewards[0, 0]
    _ends("functional", states[-1], step.terminated[0], margin)
