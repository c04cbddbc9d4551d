"""The Gymnasium environment: one learner against an opponent."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from mancala_env.compiled.dispatchers import bind
from mancala_env.envs import episode
from mancala_env.envs.actions import Actions
from mancala_env.envs.manual import with_manual
from mancala_env.envs.observations import encode, observation_space
from mancala_env.envs.one_seat import NOBODY, Cost, Versus, report_one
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
        self._spec: EnvSpec | None = None
        self._playing = False
        self._action = np.zeros(1, np.int64)
        games = self._versus.games
        self._report = bind(
            report_one,
            (games.table, games.rules, self._versus.seats, games.pay_margin),
            (True, *self._new_arrays()),
        )
        self.render_mode = options.render_mode
        self.observation_space: gymnasium.Space[Any] = observation_space(options)
        self.action_space = Actions.of(options.rules, "regret" if cost else options.reward)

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

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        """Wrappers copy the spec. So in the place of a model, it holds the agent made from that."""
        if spec and "opponent" in spec.kwargs:
            spec.kwargs["opponent"] = self.opponent
        self._spec = spec

    @property
    def opponent_moves(self) -> int:
        """How many moves its opponents have made, in all its games so far."""
        return self._versus.opponent_moves

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        position = self._versus.games.options.start(options)
        super().reset(seed=seed)
        self._versus.begin(self._versus.all_rows, self.np_random, position)
        self._playing = True
        observation, mask = self._new_arrays()
        _, _, seat, _ = self._report(False, observation, mask)
        return self._shown(observation), _info(mask, seat, False, NOBODY)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if not self._playing:
            raise ResetNeeded("no game is in progress: call reset() before step()")
        versus = self._versus
        self._action[0] = checked_action(action, versus.games.pits)
        if versus.games.options.on_illegal == "raise":
            versus.games.checked(self._action)
        costs = versus.play(self._action, self.np_random)
        observation, mask = self._new_arrays()
        reward, status, seat, winner = self._report(True, observation, mask)
        self._playing = status == episode.PLAYING
        forfeited = status == episode.FORFEITED
        if costs:
            cost = versus.forfeit_costs()[0] if forfeited else costs[0]
            reward = float(0 - cost)  # Plain negation would give -0.0.
        terminated = forfeited or status == episode.FINISHED
        info = _info(mask, seat, forfeited, winner)
        return self._shown(observation), reward, terminated, status == episode.TRUNCATED, info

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
        observation, mask = self._new_arrays()
        self._report(False, observation, mask)
        return mask.view(np.bool_)

    def render(self) -> Any:
        return self._versus.games.render(0)

    def close(self) -> None:
        self._opponents.close()

    def _new_arrays(self) -> tuple[Observation, NDArray[np.int8]]:
        """For the counts and the mask."""
        pits = self._versus.games.pits
        return np.empty(2 * pits + 2, np.float32), np.empty(pits, np.int8)

    def _shown(self, counts: Observation) -> Observation:
        if self.render_mode == "human":
            self.render()
        return encode(counts, self._versus.games.options)


def _info(mask: NDArray[np.int8], seat: int, illegal_move: bool, winner: int) -> dict[str, Any]:
    return {
        "action_mask": mask,
        "seat": seat,
        "illegal_move": illegal_move,
        "winner": winner,
        "is_success": winner == seat,
    }
