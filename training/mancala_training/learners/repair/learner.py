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
from mancala_agents.network.user_network import load_weights, weights_of
from mancala_agents.solver.bounds import Bounds, Unproved
from mancala_agents.storage.positions import Pits, pits_of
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
_FIRST_WIDTH, _FEW_HOLES = 4096, 100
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
    goal: int
    width: int = _FIRST_WIDTH  # Narrow walks find the first holes far more cheaply.
    effort: int = _FIRST_EFFORT


class Repair:
    def __init__(self, config: Config, inputs: Inputs, device: str, stopwatch: Stopwatch) -> None:
        self._settings, self._rules = RepairConfig.of(config), config.rules
        self._inputs, self._device, self._stopwatch = inputs, device, stopwatch
        self._networks, self._rng = Networks(config, inputs), np.random.default_rng(config.seed)
        self._model = self._networks.new_module().eval()
        self._playing = self._networks.average_of(self._model)
        self._original = self._networks.average_of(self._model).to(device)
        self._learning = _chosen(self._model.to(device), self._settings.layers)
        self._games = {each.stones: each for each in self._settings.all_rules(config.rules)}
        self._tasks: list[_Task] = []
        self._labels: Labels = {}
        self.labelled: frozenset[Pits] = frozenset()
        self.steps, self.proved = 0, False
        self._publish()
        self._earlier = self._networks.frozen(self._playing)

    def advance(self) -> Mapping[str, float]:
        network, before = self._networks.frozen(self._playing), self.steps
        self._judge.forget()
        self._tasks = self._tasks or self._new_tasks()
        walks = [self._walk(task, network) for task in self._tasks]
        holes = sum(len(each.found) for each, _ in walks)
        self.proved = all(each.proved for each, _ in walks)
        figures = {"proved": int(self.proved), "holes": holes, "labels": len(self._labels)}
        figures["positions"] = self.steps - before
        if not holes:
            return figures
        self._earlier = network
        with self._stopwatch("learning"):
            usual = [self._noisy_games(rules, network) for rules in self._games.values()]
            return figures | self._learn(np.concatenate([*usual, *(each for _, each in walks)]))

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
        return [_Task(stones, starts, *rest) for (stones, *rest), starts in groups.items()]

    def _outcomes(self) -> list[int]:
        """For the mover of each start."""
        known = [verdicts.published_value(start) for start in self._starts]
        prove = self._judge.prover(_EFFORT_FOR_STARTS, stop := threads.new_flag())

        def solve() -> None:
            positions = pack(np.array(list(map(mover_view, self._starts))), self._rules)
            with suppress(Unproved):
                for at, position in enumerate(positions.tolist()):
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
        rules = self._games[task.stones]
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
            task.effort = min(task.effort * (4 if holes.unsolved else 1), _MOST_EFFORT)
        return holes, tree.boards(self._worth_holding(tree)).astype(np.int64)

    def _add(self, labels: Labels) -> None:
        self._labels = merged(self._labels, labels)
        self.labelled |= {pits_of(list(board)) for board in labels}

    def _worth_holding(self, tree: Tree) -> Integers:
        """Early and close choices. If one of them tips over, new games bring new holes."""
        decisions, chosen = tree.decisions(), []
        for some in (decisions, decisions[tree.nodes["gap"][decisions] < CLOSE_CHOICE]):
            if len(some):
                places = (len(some) * self._rng.random(_ANCHORS_A_TREE) ** 2).astype(np.int64)
                chosen.append(some[places])
        return np.concatenate(chosen) if chosen else decisions

    def _noisy_games(self, rules: Rules, network: SavedNetwork) -> Integers:
        """Boards from outside the proof, so that it plays no worse there."""
        lines = Lines.start([State.initial(rules)] * _NOISY_GAMES, 0)
        met: list[Integers] = []
        while len(lines := lines[~lines.over]) and len(met) < _NOISY_MOVES:
            met.append(boards := lines.boards())
            logits = policy.masked_logits(network, rules, boards)
            by_chance = self._rng.random((len(lines), 1)) < _NOISE
            lines = lines.after(
                (logits + 1e6 * by_chance * self._rng.random(logits.shape)).argmax(axis=1)
            )
        return np.concatenate(met)

    def _learn(self, usual: Integers) -> dict[str, float]:
        passed_over = self.labelled | self._inputs.held_out
        anchors = usual[[pits_of(board) not in passed_over for board in usual.tolist()]]
        boards = np.array(list(map(list, self._labels)), np.int64)
        figures = fit(
            self._model,
            list(self._learning.values()),
            Batch.of(self._rules, boards, self._device),
            np.array(list(self._labels.values())),
            Batch.of(self._rules, anchors, self._device),
            self._original,
            self._rng,
            learning_rate=self._settings.learning_rate,
            updates=self._settings.updates,
        )
        self._publish()
        return figures

    def _publish(self) -> None:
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
        self._publish()
        self._earlier = self._networks.of_weights(snapshot["earlier"])
        self._tasks = [_Task(**each) for each in snapshot["tasks"]]
        self._add(dict(zip(map(bytes, snapshot["boards"]), snapshot["labels"], strict=True)))
        self._rng.bit_generator.state = snapshot["rng"]
        self.steps, self.proved = snapshot["steps"], snapshot["proved"]


def _chosen(module: nn.Module, layers: list[str]) -> dict[str, Tensor]:
    """The parameters that may change. The others are frozen."""
    named = {
        name.replace("_orig_mod.", ""): each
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
