"""A round of games on all cores, in every variant, without the positions that are graded."""

from dataclasses import replace
from functools import partial

import numpy as np

from mancala_agents.network.estimator import Estimator, rounded
from mancala_agents.network.tensor_files import Arrays
from mancala_agents.search.selective import ONE_PLY
from mancala_agents.search.selective_state import new_shared_state, new_stack
from mancala_agents.solver import endgame
from mancala_agents.solver.limits import unsolvable
from mancala_agents.tasks.metric_rows import MoveCounts
from mancala_env.arrays import Flags
from mancala_env.compiled import chance, threads
from mancala_env.compiled.hashing import position_keys
from mancala_env.compiled.sides import count_in_play, pack_sides
from mancala_env.game.rules import Rules, packed, side_type, total_stones
from mancala_env.game.state import State, sides
from mancala_training.config.inputs import Inputs
from mancala_training.config.schema import Config
from mancala_training.learners.estimator import games
from mancala_training.learners.estimator.config import EstimatorConfig
from mancala_training.learners.estimator.games import Steps

_ROUND = 1 << 16  # Steps.
_PARTS = 16  # Of a round, whatever the number of threads, so that they do not change its games.
_ENDGAME_POSITIONS, _TRANSPOSITION_BITS = 20_000, 14


class SelfPlay:
    def __init__(self, config: Config, inputs: Inputs) -> None:
        self._config = settings = EstimatorConfig.of(config)
        rules = config.rules
        self._variants = settings.all_variants(rules)
        # Each count of stones gets an equal share of the games, and `starts` has the first's.
        starts = list(inputs.starts or [State.initial(rules)])
        others = [State.initial(replace(rules, stones=count)) for count in settings.other_stones]
        self._starts = np.array([sides(each) for each in starts + others * len(starts)])
        self._most_at_a_start = max(count_in_play(*sides(each)) for each in starts + others)
        empty_board = (0,) * 2 * rules.pits  # No step is there. It keeps the list from being empty.
        held_out = [pack_sides(pits, side_type(rules)) for pits in (*inputs.held_out, empty_board)]
        self._held_out = np.sort(position_keys(*np.array(held_out).T))

    def play(self, weights: Arrays, rng: np.random.Generator) -> tuple[MoveCounts, Steps]:
        """The round's moves, and the steps that may be learned from."""
        variants = len(self._variants)
        parts = variants * -(-_PARTS // variants)
        estimators = [rounded(weights, variant) for variant in range(variants)]
        streams, stop = chance.seeds(rng, parts), threads.new_flag()
        played = [0] * parts
        tried = [0] * parts
        kept = [games.new_steps(self._variants[0], 0)] * parts

        def play_part(part: int) -> None:
            variant = part % variants
            steps = games.new_steps(self._variants[variant], _ROUND // parts + games.LONGEST_GAME)
            steps["variant"] = variant
            rules, estimator = self._variants[variant], estimators[variant]
            played[part], tried[part] = self._fill(steps, rules, estimator, streams[part], stop)
            steps = steps[: played[part]]
            kept[part] = np.compress(~self._is_held_out(steps), steps)

        threads.run([partial(play_part, part) for part in range(parts)], stop)
        return MoveCounts(sum(played), sum(played) + sum(tried)), np.concatenate(kept)

    def _fill(
        self, steps: Steps, rules: Rules, estimator: Estimator, stream: int, stop: threads.Flag
    ) -> tuple[int, int]:
        """Returns how many moves were played, and how many were tried in order to choose them."""
        config, endgame_stones, search = self._config, self._endgame_stones(rules), None
        if endgame_stones or config.depth > 1:
            search = games.DeepSearch(
                new_shared_state(
                    rules, estimator, endgame_stones=endgame_stones, table_bits=_TRANSPOSITION_BITS
                ),
                new_stack(rules, games.LONGEST_GAME),
                round(config.depth * ONE_PLY),
            )
        settings = games.Settings(
            self._starts, float(config.random_moves), float(config.return_share), endgame_stones
        )
        played = games.play(packed(rules), estimator, search, settings, stream, steps, stop)
        tried = search.stack.visited[0] if search else steps["legal_moves"].sum()
        return played, int(tried)

    def _endgame_stones(self, rules: Rules) -> int:
        """A game must begin outside the table, or it would have no step."""
        if not self._config.endgames or unsolvable(rules):
            return 0
        quickly_built = endgame.stones_within(rules.pits, _ENDGAME_POSITIONS)
        return min(quickly_built, total_stones(rules) // 4, self._most_at_a_start - 1)

    def _is_held_out(self, steps: Steps) -> Flags:
        keys = position_keys(steps["own"], steps["other"])
        nearest = self._held_out.take(np.searchsorted(self._held_out, keys), mode="clip")
        return np.asarray(nearest == keys)
