"""The Gymnasium environment in words, for language models."""

import string
from typing import Any

import gymnasium
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from mancala_env import text
from mancala_env.envs.gym_env import METADATA, MancalaEnv
from mancala_env.envs.prompts import Prompts
from mancala_env.errors import IllegalMoveError, shown
from mancala_env.game.state import State

_LONGEST_TEXT = 8192


class MancalaTextEnv(gymnasium.Env[str, str]):
    """From `gymnasium.make("mancala_env:MancalaText-v0")`, with the options of "Mancala-v0".

    An observation is `text.prompt`, and an action is a reply of any length. One that holds no
    legal move pays 0, and the next observation says what was wrong. A second such reply in a row
    is an illegal move. Infos also hold "retry", which is true between the two.
    """

    metadata = METADATA

    def __init__(self, numeric: MancalaEnv) -> None:
        self._numeric = numeric
        self.render_mode = numeric.render_mode
        self.observation_space = Prompts(_LONGEST_TEXT, charset=string.printable)
        self.action_space = spaces.Text(_LONGEST_TEXT, min_length=0, charset=string.printable)
        self._info: dict[str, Any] = {}
        self._playing = False

    @property
    def game(self) -> State:
        """The current position."""
        return self._numeric.game

    @property
    def opponent(self) -> object:
        """As it was given. Set this to change it from its next move on."""
        return self._numeric.opponent

    @opponent.setter
    def opponent(self, given: object) -> None:
        self._numeric.opponent = given

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        super().reset(seed=seed)
        self._numeric.np_random = self.np_random
        _, info = self._numeric.reset(options=options)
        self._playing = True
        return self._shown(info)

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        if not self._playing:
            raise ResetNeeded("no game is in progress: call reset() before step()")
        if not isinstance(action, str):
            raise IllegalMoveError(f"an action is a reply in words, not {shown(action)}")
        state = self.game
        move = 0 if self._numeric.has_ended else text.parse(action, state)
        if move is None and not self._info["retry"]:
            self._info = self._info | {"retry": True}
            return text.second_prompt(action, state), 0.0, False, False, self._copy_of_info()
        if move is None:
            self._numeric.forfeit(f"the reply {shown(action)} holds no legal move in {state}")
            move = 0  # The game has ended, so the step ignores it.
        _, reward, terminated, truncated, info = self._numeric.step(move)
        self._playing = not (terminated or truncated)
        observation, info = self._shown(info)
        return observation, reward, terminated, truncated, info

    def render(self) -> Any:
        return self._numeric.render()

    def close(self) -> None:
        self._numeric.close()

    def _shown(self, info: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        """An ended game too is shown from the learner's side."""
        self._info = info | {"retry": False}
        if self._numeric.has_ended:
            words = text.ending(self.game, info["seat"])
        else:
            words = text.prompt(self.game)
        return words, self._copy_of_info()

    def _copy_of_info(self) -> dict[str, Any]:
        return self._info | {"action_mask": self._info["action_mask"].copy()}
