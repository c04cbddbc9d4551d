"""The Gymnasium environment: one learner against an opponent."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from mancala_env.encoding import observation_space
from mancala_env.envs import episode
from mancala_env.envs.actions import Actions
from mancala_env.envs.manual import with_manual
from mancala_env.envs.one_seat import NOBODY, Cost, Versus
from mancala_env.envs.opponents import ChosenOpponents
from mancala_env.envs.options import RENDER_MODES, Options, Seat
from mancala_env.errors import IllegalMoveError
from mancala_env.game.state import State, checked_action
from mancala_env.render.frames import FRAMES_PER_SECOND

Observation = NDArray[np.float32]
METADATA: dict[str, Any] = {"render_modes": list(RENDER_MODES), "render_fps": FRAMES_PER_SECOND}


@with_manual
class MancalaEnv(gymnasium.Env[Observation, np.int64]):
    """Mancala for one learner, from `gymnasium.make("mancala_env:Mancala-v0")`.

    `opponent` is "random", any other agent spec, or an object with `act`. It makes its moves inside
    `reset` and `step`. `seat` is the learner's: "random" for each game, 0 or 1. Infos hold
    "action_mask", "seat", "illegal_move", "winner" (a seat, or -1) and "is_success". Beside the
    rewards below, "regret" pays minus the stones that a move gives away against perfect play.
    """

    metadata = METADATA

    def __init__(
        self, opponents: ChosenOpponents, seat: Seat, options: Options, cost: Cost | None = None
    ) -> None:
        self._versus = Versus(1, opponents, seat, options, cost)
        self._opponents = opponents
        self._playing = False
        self.render_mode = options.render_mode
        self.observation_space: gymnasium.Space[Any] = observation_space(options)
        self.action_space = Actions.of(options.rules)

    @property
    def game(self) -> State:
        """The current position."""
        return self._versus.games.state(0)

    @property
    def opponent(self) -> object:
        """The opponent, as it was given. Set this to change it from its next move on."""
        return self._opponents.given(0)

    @opponent.setter
    def opponent(self, given: object) -> None:
        self._opponents.seat([0], [given])

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        position = self._versus.games.options.start(options)
        super().reset(seed=seed)
        self._versus.begin(self._versus.all_rows, self.np_random, position)
        self._playing = True
        return self._show(illegal_move=False)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if not self._playing:
            raise ResetNeeded("no game is in progress: call reset() before step()")
        actions = [checked_action(action, self._versus.games.pits)]
        rewards, *flags = self._versus.step(actions, self.np_random)
        terminated, truncated, illegal_move = (flag.item() for flag in flags)
        self._playing = not (terminated or truncated)
        observation, info = self._show(illegal_move)
        return observation, rewards.item(), terminated, truncated, info

    @property
    def has_ended(self) -> bool:
        """Whether the game is over, which on a tiny board it can be before the first step."""
        return bool(self._versus.games.records["status"][0] != episode.PLAYING)

    def forfeit(self, cause: str) -> None:
        """Make an illegal move that no action stands for. The next step reports it."""
        if self._versus.games.options.on_illegal == "raise":
            raise IllegalMoveError(cause)
        self._versus.games.records["status"][0] = episode.FORFEITED

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal actions, where MaskablePPO looks for them."""
        mask: NDArray[np.bool_] = self._versus.observe()[1][0].astype(np.bool_)
        return mask

    def render(self) -> Any:
        return self._versus.games.render(0)

    def close(self) -> None:
        self._opponents.close()

    def _show(self, illegal_move: bool) -> tuple[Observation, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        observation, mask = self._versus.observe()
        seat = self._versus.seats.item()
        winner = NOBODY if self._playing else self._versus.winners().item()
        return observation[0], {
            "action_mask": mask[0],
            "seat": seat,
            "illegal_move": illegal_move,
            "winner": winner,
            "is_success": winner == seat,
        }
