"""The copies of an agent with which `predict` plays many envs at once."""

from typing import Any

import numpy as np

from bandit_envs.core.kernels import Batch, Kernel


class Crowd:
    """The `copies`, and `act`, the compiled function that chooses for them all."""

    def __init__(self, seed: int) -> None:
        self.restart(seed)

    def restart(self, seed: int) -> None:
        """Forget the copies, and begin this seed's episodes."""
        self.seed, self.episodes_used = seed, 0
        self.copies: Batch[Kernel] | None = None
        self.act: Any = None

    def new_episodes(self, count: int) -> np.ndarray:
        """Far-apart episode numbers that no earlier copies have had."""
        numbers = self.episodes_used + np.arange(count, dtype=np.int64)
        self.episodes_used += count
        return numbers % 2**30 << 32

    def prepare(self, agent: Kernel, act_all: Any, observations: np.ndarray, state: Any) -> None:
        """Make `copies` and `act` those that go on from `state`, or from the last call."""
        copies, count = self.copies if state is None else state, len(observations)
        if (
            copies is None
            or copies.count != count
            or (state is None and not observations[:, -2].any())
        ):
            copies = Batch(agent, count)
            copies.field("bookkeeping.seed")[:] = self.seed
            copies.field("bookkeeping.episode")[:] = self.new_episodes(count) - 1
            copies.field("bookkeeping.started")[:] = False
        elif copies.is_outgrown:
            copies = copies.renewed()
        if copies is not self.copies or self.act is None:
            self.copies = copies
            self.act = copies.bind(act_all, observations, np.empty(0, np.int64))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"act": None}
