"""Teaches a policy to imitate a rule, by DAgger (Ross et al. 2011).

The rule plays the first round and the policy the others, so that it also learns what the rule would
do after its own mistakes. Each round's examples join those before.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from bandit_agents.learned.layouts import layout_of, n_moves
from bandit_envs.core.problem import Problem
from bandit_envs.core.random import derived_seed
from bandit_envs.drivers.lanes import RESTART, Lanes

_ROUNDS = 8
_STEPS_PER_UPDATE = 200
_BATCH_SIZE = 256
_LEARNING_RATE = 0.01
_RULED_OUT = -1e6  # only a masked action has so low a log chance
_MOST_NUMBERS = 2**24  # in the examples from the middle of episodes, which are most of them


def imitate(
    policy: Any,
    teacher: Any,
    problem: Problem,
    steps: int,
    limit: int,
    seed: int,
    advance: Callable[[float], None],
) -> None:
    """Fit a policy to the teacher's choices over `steps` steps, in episodes of at most `limit`."""
    examples = _Examples(teacher, problem, steps, limit, seed)
    equivalent = _equivalent_actions(problem).to(policy.device)
    optimizer = torch.optim.Adam(
        policy.parameters(), _LEARNING_RATE, betas=(0.9, 0.99), foreach=True
    )
    updates = math.ceil(steps / _STEPS_PER_UPDATE / _ROUNDS)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, _ROUNDS * updates)
    for rounds_done in range(_ROUNDS):
        observations, labels = examples.after_round(policy if rounds_done else None)
        for _ in range(updates):
            chosen = torch.randint(len(labels), (_BATCH_SIZE,))
            shown, label = observations[chosen].to(policy.device), labels[chosen].to(policy.device)
            log_chances = policy.get_distribution(shown).distribution.logits
            either = log_chances.gather(1, torch.stack([label, equivalent[label]], 1))
            optimizer.zero_grad()
            # A teacher may answer before the policy is allowed to, and that teaches nothing.
            (-either.logsumexp(1).clamp(min=_RULED_OUT).mean()).backward()
            torch.nn.utils.clip_grad_norm_(policy.parameters(), 1.0)
            optimizer.step()
            schedule.step()
        advance(steps / _ROUNDS)


@torch.no_grad()
def _drawn_actions(policy: Any, observations: np.ndarray) -> np.ndarray:
    return policy(torch.as_tensor(observations, device=policy.device))[0].cpu().numpy()


def _equivalent_actions(problem: Problem) -> Tensor:
    """For each duel, the same with its arms exchanged; for any other action, itself."""
    actions, n = torch.arange(problem.n_actions), problem.features.n_rows
    if problem.known.arms_per_move == 2 and n > 1:
        actions[: n * n] = torch.arange(n * n).reshape(n, n).T.flatten()
    return actions


class _Examples:
    """A sample of observations, with the teacher's choice at each. Episodes outlast a round."""

    def __init__(self, teacher: Any, problem: Problem, steps: int, limit: int, seed: int) -> None:
        whole_episodes = steps / _ROUNDS / problem.typical_steps
        count = int(np.clip(whole_episodes, 64, 512))
        self._round_length = math.ceil(steps / _ROUNDS / count)
        self._share = min(0.075, _MOST_NUMBERS / steps / problem.features.size)
        self._n_arms, self._n_moves = problem.features.n_rows, n_moves(layout_of(problem))
        self._teacher, self._teachers_state = teacher, None
        first_seed = derived_seed(seed, "cloning", bits=62)
        self._rng = np.random.default_rng(first_seed)
        self._lanes = Lanes(problem, count, RESTART, limit)
        self._observations = self._lanes.reset([first_seed + lane for lane in range(count)])
        self._kept_observations: list[np.ndarray] = []
        self._kept_labels: list[np.ndarray] = []

    def after_round(self, policy: Any) -> tuple[Tensor, Tensor]:
        """All the examples, after a round that the policy plays, or without one the teacher."""
        for _ in range(self._round_length):
            self._step(policy)
        self._kept_observations = [np.concatenate(self._kept_observations)]
        self._kept_labels = [np.concatenate(self._kept_labels)]
        return torch.from_numpy(self._kept_observations[0]), torch.from_numpy(self._kept_labels[0])

    def _step(self, policy: Any) -> None:
        lanes, shown = self._lanes, self._observations
        labels, self._teachers_state = self._teacher.predict(shown, self._teachers_state)
        actions = labels if policy is None else _drawn_actions(policy, shown)
        # The first steps and the answer are few, and decide much of an episode's cost.
        weights = 1 + 12 / (3 + lanes.steps / self._n_arms)
        is_allowed = lanes.action_masks()[np.arange(lanes.count), labels]
        self._observations, _, terminated, truncated, _, ended = lanes.step(actions)
        weights[terminated | (labels >= self._n_moves)] = 15
        is_kept = self._rng.random(lanes.count) < self._share * weights
        self._kept_observations.append(shown[is_kept & is_allowed])
        self._kept_labels.append(labels[is_kept & is_allowed])
        if ended:
            lanes.restart(terminated | truncated, self._observations)
