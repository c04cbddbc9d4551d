"""A round of repair: walk the network's games, label its holes, and teach it those moves."""

import re
import warnings
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property, partial

import numpy as np
from torch import Tensor, nn

from mancala_agents.evaluation.exploit import policy, verdicts
from mancala_agents.evaluation.exploit.lines import Lines
from mancala_agents.evaluation.exploit.tree import LOSS, MOST_POSITIONS, WIN, Tree
from mancala_agents.network.checkpoint import SavedNetwork
from mancala_agents.network.user_network import load_weights, uncompiled_name, weights_of
from mancala_agents.solver.bounds import Bounds, Unproved
from mancala_agents.storage.positions import Pits, pits_of
from mancala_agents.tasks.metric_rows import MoveCounts
from mancala_env.arrays import Integers
from mancala_env.compiled import threads
from mancala_env.errors import InputError
from mancala_env.game.boards import pack
from mancala_env.game.rules import Rules
from mancala_env.game.state import State, mover_view
from mancala_training.config.inputs import Inputs
from mancala_training.config.schema import Config
from mancala_training.learners.interface import Snapshot
from mancala_training.learners.networks import Networks
from mancala_training.learners.repair.config import RepairConfig
from mancala_training.learners.repair.fitting import Batch, fit
from mancala_training.learners.repair.holes import CLOSE_CHOICE, Holes, Judge, Labels, merged
from mancala_training.learners.stopwatch import Stopwatch

_NEAR_TIE = 4 * policy.NEAR_TIE  # So that the proof holds with room to spare.
_FIRST_WIDTH = 4096  # The most positions on each level of a walk.
_FEW_HOLES = 100  # After a walk that finds fewer, the next is wider.
_FIRST_EFFORT, _MOST_EFFORT, _EFFORT_FOR_STARTS = 1_000_000, 256_000_000, 300_000_000  # Nodes.
_ANCHORS_A_TREE = 8000
_MOST_LAYERS_NAMED = 12
_NOISY_GAMES, _NOISY_MOVES, _NOISE = 512, 100, 0.2


@dataclass
class _Task:
    """To get a result in every game from one seat, whatever the opponent does."""

    stones: int
    starts: list[str]
    seat: int
    goal: int  # A win or a draw.
    width: int = _FIRST_WIDTH  # Narrow walks find the first holes far more cheaply.
    effort: int = _FIRST_EFFORT  # The solver's nodes for each move.


class Repair:
    def __init__(self, config: Config, inputs: Inputs, device: str, stopwatch: Stopwatch) -> None:
        self._settings = RepairConfig.of(config)
        self._rules = config.rules
        self._inputs = inputs
        self._device = device
        self._stopwatch = stopwatch
        self._networks = Networks(config, inputs)
        self._rng = np.random.default_rng(config.seed)
        self._model = self._networks.new_module().eval()
        self._playing = self._networks.average_of(self._model)  # The model as it will be saved.
        self._original = self._networks.average_of(self._model).to(device)
        self._learning = _freeze_all_but(self._model.to(device), self._settings.layers)
        self._rules_by_stones = {
            each.stones: each for each in self._settings.all_rules(config.rules)
        }
        self._tasks: list[_Task] = []
        self._labels: Labels = {}
        self.labelled: frozenset[Pits] = frozenset()
        self.steps = 0
        self._moves_in_noisy_games = 0
        self.proved = False
        self._update_playing()
        self._earlier = self._networks.frozen(self._playing)  # From before the latest change.

    def move_counts(self) -> MoveCounts:
        """A walk plays one move for each of its positions. The solver's work is not counted."""
        moves = self.steps + self._moves_in_noisy_games
        return MoveCounts(moves, simulated_moves=moves)

    def advance(self) -> Mapping[str, float]:
        network = self._networks.frozen(self._playing)
        steps_before = self.steps
        self._judge.forget()
        if not self._tasks:
            self._tasks = self._new_tasks()
        walks = [self._walk(task, network) for task in self._tasks]
        self.proved = all(holes.proved for holes, _ in walks)
        figures = {
            "proved": int(self.proved),
            "holes": sum(len(holes.found) for holes, _ in walks),
            "labels": len(self._labels),
            "positions": self.steps - steps_before,
        }
        if not figures["holes"]:
            return figures
        self._earlier = network
        with self._stopwatch("learning"):
            anchors = [self._noisy_games(each, network) for each in self._rules_by_stones.values()]
            anchors += [walked for _, walked in walks]
            return figures | self._learn(np.concatenate(anchors))

    @cached_property
    def _starts(self) -> list[State]:
        initial = map(State.initial, self._settings.to_prove(self._rules))
        return list(dict.fromkeys(self._inputs.starts or initial))

    @cached_property
    def _judge(self) -> Judge:
        in_play = (sum(each.board) - sum(each.scores) for each in self._starts)
        return Judge(self._rules, max(in_play))

    def _new_tasks(self) -> list[_Task]:
        """A seat that loses under perfect play has nothing to prove."""
        groups = defaultdict(list)
        for start, outcome in zip(self._starts, self._outcomes(), strict=True):
            for seat, goal in ((start.player, outcome), (1 - start.player, -outcome)):
                if goal != LOSS:
                    groups[start.rules.stones, seat, goal].append(str(start))
        return [
            _Task(stones, starts, seat, goal) for (stones, seat, goal), starts in groups.items()
        ]

    def _outcomes(self) -> list[int]:
        """The result of perfect play, for the mover of each start."""
        known = [verdicts.published_value(start) for start in self._starts]
        stop = threads.new_flag()
        prove = self._judge.prover(_EFFORT_FOR_STARTS, stop)

        def solve() -> None:
            positions = pack(np.array(list(map(mover_view, self._starts))), self._rules)
            with suppress(Unproved):
                for at, position in enumerate(positions[["own", "other", "lead"]].tolist()):
                    if known[at] is None:
                        known[at] = Bounds.of(*position).outcome(prove)

        with self._stopwatch("solving"):
            threads.run([solve], stop)
        if None in known:
            warnings.warn(
                "the solver cannot tell who wins from the start, so repair aims at a win for the "
                "first player. It closes the holes within reach, and may never end in a proof",
                stacklevel=1,
            )
        return [WIN if value is None else int(np.sign(value)) for value in known]

    def _walk(self, task: _Task, network: SavedNetwork) -> tuple[Holes, Integers]:
        """The holes, and boards on which the network should go on playing as it does."""
        rules = self._rules_by_stones[task.stones]
        tree = Tree(Lines.start([State.parse(each, rules) for each in task.starts], 1 - task.seat))
        with self._stopwatch("walking"):
            tree.walk(
                lambda boards: policy.options_of(
                    policy.masked_logits(network, rules, boards), _NEAR_TIE
                ),
                task.width,
                to_loss=False,
            )
        earlier = partial(policy.masked_logits, self._earlier, rules)
        with self._stopwatch("solving"):
            holes = Holes(tree, task.goal, self._judge, self._labels, task.effort, earlier)
        self._add(holes.found)
        self.steps += len(tree)
        if len(holes.found) < _FEW_HOLES:
            task.width = min(4 * task.width, MOST_POSITIONS)
            if holes.unsolved:
                task.effort = min(4 * task.effort, _MOST_EFFORT)
        return holes, tree.boards(self._worth_holding(tree)).astype(np.int64)

    def _add(self, labels: Labels) -> None:
        self._labels = merged(self._labels, labels)
        self.labelled |= {pits_of(list(board)) for board in labels}

    def _worth_holding(self, tree: Tree) -> Integers:
        """A sample of early and of close choices. If one changes, new games bring new holes."""
        decisions = tree.decisions()
        close = decisions[tree.nodes["gap"][decisions] < CLOSE_CHOICE]
        chosen = []
        for nodes in (decisions, close):
            if len(nodes):
                mostly_small = self._rng.random(_ANCHORS_A_TREE) ** 2  # Early nodes come first.
                chosen.append(nodes[(len(nodes) * mostly_small).astype(np.int64)])
        return np.concatenate(chosen) if chosen else decisions

    def _noisy_games(self, rules: Rules, network: SavedNetwork) -> Integers:
        """Boards from outside the proof, so that it plays no worse there."""
        lines = Lines.start([State.initial(rules)] * _NOISY_GAMES, 0)
        met: list[Integers] = []
        for _ in range(_NOISY_MOVES):
            lines = lines[~lines.over]
            if len(lines) == 0:
                break
            boards = lines.boards()
            met.append(boards)
            self._moves_in_noisy_games += len(boards)
            logits = policy.masked_logits(network, rules, boards)
            at_random = self._rng.random((len(lines), 1)) < _NOISE
            noise = np.where(at_random, 1e6 * self._rng.random(logits.shape), 0)  # Drowns them.
            lines = lines.after((logits + noise).argmax(axis=1))
        return np.concatenate(met)

    def _learn(self, anchors: Integers) -> dict[str, float]:
        left_out = self.labelled | self._inputs.held_out
        anchors = anchors[[pits_of(board) not in left_out for board in anchors.tolist()]]
        boards = np.array(list(map(list, self._labels)), np.int64)
        figures = fit(
            self._model,
            list(self._learning.values()),
            labelled=Batch.of(self._rules, boards, self._device),
            preferred=np.array(list(self._labels.values())),
            anchors=Batch.of(self._rules, anchors, self._device),
            original=self._original,
            rng=self._rng,
            learning_rate=self._settings.learning_rate,
            updates=self._settings.updates,
        )
        self._update_playing()
        return figures

    def _update_playing(self) -> None:
        """What is walked must be what is saved, to the last bit."""
        weights = weights_of(self._model)
        if self._settings.float16:
            weights |= {name: weights[name].astype(np.float16) for name in self._learning}
        load_weights(self._playing, weights)

    def network(self) -> nn.Module:
        return self._playing

    def snapshot(self) -> Snapshot:
        return {
            "model": weights_of(self._model),
            "original": weights_of(self._original),
            "earlier": self._earlier.weights,
            "tasks": list(map(asdict, self._tasks)),
            "boards": np.array(list(map(list, self._labels)), np.uint8),
            "labels": np.array(list(self._labels.values()), np.bool_),
            "rng": self._rng.bit_generator.state,
            "steps": self.steps,
            "proved": self.proved,
        }

    def restore(self, snapshot: Snapshot) -> None:
        load_weights(self._model, snapshot["model"])
        load_weights(self._original, snapshot["original"])
        self._update_playing()
        self._earlier = self._networks.of_weights(snapshot["earlier"])
        self._tasks = [_Task(**each) for each in snapshot["tasks"]]
        self._add(dict(zip(map(bytes, snapshot["boards"]), snapshot["labels"], strict=True)))
        self._rng.bit_generator.state = snapshot["rng"]
        self.steps = snapshot["steps"]
        self.proved = snapshot["proved"]


def _freeze_all_but(module: nn.Module, layers: list[str]) -> dict[str, Tensor]:
    """Returns the parameters that may still change. With no `layers`, that is all of them."""
    named = {
        uncompiled_name(name): each
        for name, each in module.named_parameters()
        if each.requires_grad
    }
    for layer in layers:
        if not any(_is_in_layer(name, layer) for name in named):
            known = dict.fromkeys(re.sub(r"\.(weight|bias)$", "", name) for name in named)
            some = ", ".join(list(known)[:_MOST_LAYERS_NAMED])
            raise InputError(f"repair.layers: the network has no layer {layer!r}. It has {some}")
    for name, each in named.items():
        each.requires_grad_(not layers or any(_is_in_layer(name, layer) for layer in layers))
    return {name: each for name, each in named.items() if each.requires_grad}


def _is_in_layer(parameter: str, layer: str) -> bool:
    """`inner.2` holds `inner.2.bias` and `stages.0.inner.2.weight`."""
    return f".{layer}." in f".{parameter}."
