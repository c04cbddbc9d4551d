"""A run's kind of network, built-in or a user's, as a module that learns and as one that plays."""

from copy import deepcopy

import numpy as np
import torch
from llvmlite.binding import get_host_cpu_features
from torch import Tensor, nn

from mancala_agents.network import user_network
from mancala_agents.network.checkpoint import SavedNetwork
from mancala_agents.network.estimator_network import EstimatorArchitecture, EstimatorNetwork
from mancala_agents.network.forward import Network
from mancala_agents.network.user_network import UserNetwork, Weights
from mancala_env.errors import InputError
from mancala_training.config.inputs import Inputs
from mancala_training.config.schema import Config
from mancala_training.learners.estimator.first_weights import first_weights
from mancala_training.learners.estimator_module import EstimatorModule
from mancala_training.learners.parallel import in_shards
from mancala_training.learners.torch_network import Model


class Networks:
    def __init__(self, config: Config, inputs: Inputs) -> None:
        self._config = config
        self._inputs = inputs

    def new_module(self, *, for_search: bool = False, bfloat16: bool = False) -> nn.Module:
        """With the weights of `start_from`, if any. The options are for the residual network."""
        factory = self._config.network.factory
        architecture = self._inputs.architecture
        if factory:
            module = user_network.new_module(factory, self._config.rules)
        elif isinstance(architecture, EstimatorArchitecture):
            module = EstimatorModule(architecture, self._config.rules)
            rng = np.random.default_rng(int(torch.randint(1 << 62, ())))
            user_network.load_weights(module, first_weights(architecture, rng))
        else:
            module = Model(architecture, bfloat16=bfloat16)
            if for_search:
                module.soften_heads()
        if self._inputs.start:
            user_network.load_weights(module, self._inputs.start.weights)
        if for_search and isinstance(module, Model):
            module.add_action_values()
        return module

    def average_of(self, module: nn.Module) -> nn.Module:
        """A second module that starts with the same weights, and only plays."""
        if isinstance(module, Model | EstimatorModule):
            copy: nn.Module = deepcopy(module)
        else:  # Not every module can be copied, but each can be built again.
            copy = self.new_module()
            user_network.load_weights(copy, user_network.weights_of(module))
        return copy.eval().requires_grad_(False)

    def frozen(self, module: object) -> SavedNetwork:
        """A copy that plays, and that later learning does not change."""
        if isinstance(module, EstimatorNetwork):
            return module
        if not isinstance(module, nn.Module):
            raise InputError(f"network() must return a torch module, not {type(module).__name__}")
        return self.of_weights(user_network.weights_of(module))

    def of_weights(self, weights: Weights) -> SavedNetwork:
        """The run's kind of network, to play with these weights."""
        config = self._config
        architecture = self._inputs.architecture
        if config.network.factory:
            return UserNetwork(config.network.factory, config.rules, config.reward, weights)
        shapes = architecture.shapes().items()
        if any(name not in weights or weights[name].shape != shape for name, shape in shapes):
            raise InputError(
                "the weights are not those of the built-in network that the config describes. "
                "For a module of your own, set network.factory, and make it by setup.new_network()"
            )
        if isinstance(architecture, EstimatorArchitecture):
            variants = config.settings.all_variants(config.rules)
            return EstimatorNetwork(weights, variants, config.rules)
        return Network(architecture, weights)


def use_bfloat16(config: Config, device: str) -> bool:
    """It doubles the speed on a processor that has it, and is far slower where it is emulated."""
    is_residual = config.network.kind == "residual" and not config.network.factory
    if not is_residual or config.precision != "auto" or device != "cpu":
        return False
    return bool(get_host_cpu_features().get("avx512bf16"))


def run_module(module: nn.Module, boards: Tensor) -> tuple[Tensor, ...]:
    """The logits and the value, then any action values, for a batch that may be learned from.

    Only the built-in networks are known to treat each board by itself, so only they are sharded.
    """
    if isinstance(module, EstimatorModule):
        outputs = in_shards(
            lambda some: torch.column_stack(module(some)), boards, list(module.parameters())
        )
        return outputs[:, :-1], outputs[:, -1]
    if not isinstance(module, Model):
        logits, value = module(boards.float())
        return logits.float(), value.float()
    return module.split(in_shards(module.outputs, boards, list(module.parameters())))
