"""A Stable-Baselines3 policy as a model: its logits and its critic's value, or its Q-values."""

from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from mancala_agents.network.model_inputs import Inputs
from mancala_agents.network.torch_model import TorchModel, as_array
from mancala_env.errors import InputError

_WHOLE_POLICY = "policy"
_Q_NETWORKS = ("q_net", "quantile_net")  # DQN's and QR-DQN's. Each has a target network too.


class SB3Policy(TorchModel):
    def __init__(self, policy: Any, name: str, key: str | None, reward_scale: float) -> None:
        """`reward_scale` is what a `VecNormalize` divided the rewards by."""
        self._policy: Any = _network_under(key or _WHOLE_POLICY, policy, name)
        super().__init__(self._policy)
        self._reward_scale = reward_scale

    @property
    def description(self) -> str:
        return f"It observes {self._policy.observation_space}."

    @property
    def is_recurrent(self) -> bool:
        return hasattr(self._policy, "lstm_actor")

    @property
    def gives_q(self) -> bool:
        return not (
            hasattr(self._policy, "get_distribution") or hasattr(self._policy, "action_net")
        )

    def _outputs(self, inputs: Inputs) -> list[Tensor]:
        policy = self._policy
        observations, _ = policy.obs_to_tensor(inputs)
        if self.is_recurrent:
            return [self._recurrent_logits(observations, memory=None)[0]]
        if self.gives_q:
            q = policy(observations)
            has_quantiles = q.ndim == 3
            return [self._reward_scale * (q.mean(dim=1) if has_quantiles else q)]
        if hasattr(policy, "get_distribution"):
            logits, values = _actor_and_critic(policy, observations)
            return [logits, self._reward_scale * values]
        features = policy.extract_features(observations, policy.features_extractor)  # ARS
        return [policy.action_net(features)]

    def step(self, inputs: Inputs, memory: Any) -> tuple[NDArray[Any], Any]:
        """A recurrent policy's logits, and its memory after these inputs. None is a blank one."""
        with self._running():
            observations, _ = self._policy.obs_to_tensor(inputs)
            logits, memory = self._recurrent_logits(observations, memory)
        return as_array(logits), memory

    def _recurrent_logits(self, observations: Any, memory: Any) -> tuple[Tensor, Any]:
        policy = self._policy
        is_a_dictionary = isinstance(observations, dict)
        count = len(next(iter(observations.values())) if is_a_dictionary else observations)
        if memory is None:
            layers, _, width = policy.lstm_hidden_state_shape
            blank = torch.zeros(layers, count, width, device=policy.device)
            memory = blank, blank  # The LSTM's hidden state and cell state.
        episode_starts = torch.zeros(count, device=policy.device)
        distribution, memory = policy.get_distribution(observations, memory, episode_starts)
        return distribution.distribution.logits, memory


def _actor_and_critic(policy: Any, observations: Any) -> tuple[Tensor, Tensor]:
    is_the_librarys_own = type(policy).__module__.startswith(("stable_baselines3.", "sb3_contrib."))
    if is_the_librarys_own and policy.share_features_extractor:
        # The same as below, without making a distribution, which takes as long as all the layers.
        for_actor, for_critic = policy.mlp_extractor(policy.extract_features(observations))
        return policy.action_net(for_actor).log_softmax(dim=1), policy.value_net(for_critic)
    logits = policy.get_distribution(observations).distribution.logits
    return logits, policy.predict_values(observations)


def _network_under(key: str, policy: Any, name: str) -> Any:
    networks = {_WHOLE_POLICY: policy}
    for online in _Q_NETWORKS:
        target = f"{online}_target"
        if hasattr(policy, target):
            networks[_WHOLE_POLICY] = networks[online] = getattr(policy, online)
            networks[target] = getattr(policy, target)
    if key not in networks:
        raise InputError(f"{name} has no network under key={key}. It holds {', '.join(networks)}")
    return networks[key]
