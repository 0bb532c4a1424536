"""A policy with a memory, for raw observations, that plain PPO can train on whole episodes."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.type_aliases import RolloutBufferSamples
from torch import Tensor, nn

from bandit_agents.learned.policies import ScoringPolicy
from bandit_envs.errors import InputError

_GAIN = 3.0  # a step must leave its mark on units that change slowly


class WholeEpisodes(RolloutBuffer):
    """Holds one episode of each env. A batch's observations have the axes step, episode, feature."""

    def get(self, batch_size: int | None = None) -> Iterator[RolloutBufferSamples]:  # type: ignore[override]
        if self.episode_starts[1:].any() or not self.episode_starts[0].all():
            raise InputError(
                f"RecurrentArmsPolicy learns from episodes of exactly {self.buffer_size} steps, but "
                "one of this env's had another length. Try algorithm=sb3_contrib.RecurrentPPO."
            )
        count = max(batch_size // self.buffer_size, 1) if batch_size else self.n_envs
        order = np.random.permutation(self.n_envs)  # noqa: NPY002  # the generator that SB3 seeds
        columns = self.actions, self.values, self.log_probs, self.advantages, self.returns
        for first in range(0, self.n_envs, count):
            chosen = order[first : first + count]
            flat = (self.to_torch(column[:, chosen].ravel()) for column in columns)
            yield RolloutBufferSamples(self.to_torch(self.observations[:, chosen]), *flat)


class RecurrentArmsPolicy(ScoringPolicy):
    """One small GRU follows every arm, and one network scores it beside the others.

    Its state has the axes env, arm, unit. It starts afresh where an observation shows no last action.
    Train it with `rollout_buffer_class=WholeEpisodes`, and the episodes' length as `n_steps`.

    Parameters
    ----------
    memory : int, default 16
        The GRU's units.
    layout, width, net_arch, activation_fn, always_sample
        As for `SharedArmsPolicy`.
    """

    is_recurrent = True
    critic_factor = 2

    def __init__(self, *args: Any, memory: int = 16, **kwargs: Any) -> None:
        self.memory = memory
        self._rollout_state: Tensor | None = None
        super().__init__(*args, **kwargs)

    def build(self) -> None:
        self.gru = nn.GRU(2 * self.n_features, self.memory)
        _, update_gate, _ = self.gru.get_parameter("bias_hh_l0").data.chunk(3)
        update_gate.copy_(torch.linspace(0, 5, self.memory))  # memories of 2 to 150 steps at first
        n_summary = 2 * self.memory + self.layout["n_overall"]
        n_scores = 5 if self.n_arms > 1 else self.n_actions
        self.actor = self.network("pi", self.memory + n_summary, n_scores)
        self.critic = self.network("vf", n_summary, 1)

    def step_logits(self, observations: Tensor, state: Any = None) -> tuple[Tensor, Tensor]:
        """Take one step of many episodes.

        Parameters
        ----------
        observations : torch.Tensor
            A row for each episode.
        state : optional
            What the last call for these episodes returned.

        Returns
        -------
        log_chances, state : torch.Tensor
        """
        log_chances, _, state = self._unroll(observations[None], state)
        return log_chances, state

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: np.ndarray | None = None,
        deterministic: bool = False,
    ) -> tuple[np.ndarray, Any]:
        """As in stable-baselines3. Pass each call the state that the last one returned."""
        observations: Any
        observations, is_batch = self.obs_to_tensor(observation)
        if state is None and observations[:, -2].any():
            raise InputError(
                "This model has a memory. Within an episode, pass predict the state that it "
                "returned: action, state = model.predict(observation, state)."
            )
        with torch.no_grad():
            log_chances, state = self.step_logits(observations, state)
            actions = self._choose(log_chances, deterministic).cpu().numpy()
        return actions if is_batch else actions.squeeze(0), state.cpu().numpy()

    def forward(self, obs: Tensor, deterministic: bool = False) -> tuple[Tensor, Tensor, Tensor]:
        # PPO's rollouts pass no state, so theirs is kept here. Each begins with new episodes.
        state = self._rollout_state if obs[:, -2].any() else None
        log_chances, values, self._rollout_state = self._unroll(obs[None], state)
        return self._act(log_chances, values, deterministic)

    def predict_values(self, obs: Any) -> Tensor:
        # PPO asks only at the end of a rollout or at a time limit, and there nothing is to come.
        return obs.new_zeros(len(obs), 1)

    def _evaluate(self, observations: Any) -> tuple[Tensor, Tensor]:
        if observations.ndim != 3:
            raise InputError(
                "RecurrentArmsPolicy cannot judge an observation by itself. Play it with predict "
                "or step_logits, and train it with rollout_buffer_class=WholeEpisodes."
            )
        return self._unroll(observations, None)[:2]

    def _unroll(self, observations: Tensor, state: Any) -> tuple[Tensor, Tensor, Tensor]:
        """The log chances and values of successive steps, flattened, and the state after them."""
        length, count, _ = observations.shape
        if state is not None:
            goes_on = observations[0, :, -2] > 0
            state = torch.as_tensor(state, device=goes_on.device) * goes_on[:, None, None]
            state = state.reshape(1, -1, self.memory)
        flat = observations.flatten(0, 1).float()
        rows, overall = self._split(flat)
        inputs = torch.cat([rows, rows * (2 * flat[:, -1, None, None] - 1)], 2)
        arms, state = self.gru(_GAIN * inputs.reshape(length, count * self.n_arms, -1), state)
        arms = arms.reshape(length * count, self.n_arms, -1)
        summary = torch.cat([arms.amax(1), arms.mean(1), overall], 1)
        scores = self.actor(torch.cat([arms, summary[:, None].expand(-1, self.n_arms, -1)], 2))
        logits = self._logits(scores) if self.n_arms > 1 else scores[:, 0]
        log_chances = self._masked(logits, rows).log_softmax(1)
        return log_chances, self.critic(summary), state.reshape(count, self.n_arms, -1)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {"memory": self.memory}
