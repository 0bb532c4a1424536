"""What all players share that choose for many episodes at once: masks, sampling and torch's modes."""

import contextlib
import hashlib
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from bandit_agents.players.base import Player, Stepper
from bandit_envs.core.random import AGENT, GOLDEN, derived_seed, scramble, unit
from bandit_envs.drivers.unwrapping import copy_together, layers, problem_of
from bandit_envs.errors import InputError


class Turn(NamedTuple):
    """What a player chooses from. Each has a row for each lane of the batch."""

    observations: np.ndarray
    #: Whether the observation is an episode's first.
    starts: np.ndarray
    #: Whether the lane's action counts. The others only keep the batch at its size.
    live: np.ndarray
    masks: np.ndarray | None = None
    #: The numbers that pick the actions, for a player that samples.
    uniforms: np.ndarray | None = None


class BatchPlayer(Player):
    """Chooses for a whole batch at once."""

    #: What may hold weights, and be a torch module.
    policy: Any
    #: Whether actions are drawn from the policy's distribution, instead of the likeliest taken.
    sample = False
    takes_masks = False
    #: Whether its action is known to depend on the present observation alone.
    is_memoryless = False

    def actions(self, turn: Turn, state: Any) -> tuple[np.ndarray, Any]:
        """An action for each lane, and the state for the next turn. The first state is None."""
        raise NotImplementedError

    def start_sampling(self) -> None:
        """Draw actions from now on."""
        raise NotImplementedError

    @property
    def lanes(self) -> int:
        """The batch size. It is fixed, and episode e always has the same place in it."""
        problem = problem_of(self.env)
        return int(np.clip(2**16 // max(problem.n_actions, problem.features.size), 1, 256))

    @contextlib.contextmanager
    def playing(self) -> Iterator[None]:
        """Within this, torch keeps no gradients and the policy is in evaluation mode."""
        torch = sys.modules.get("torch")
        parts = list(self.policy.modules()) if is_torch_module(self.policy) else []
        modes = [part.training for part in parts]
        try:
            if parts:
                self.policy.eval()
            with torch.no_grad() if torch else contextlib.nullcontext():
                yield
        finally:
            for part, mode in zip(parts, modes, strict=True):
                part.training = mode

    def check(self, env: gym.Env, label: str) -> None:
        if env.observation_space.shape is None:
            raise InputError(f"{label} needs observations that are arrays, not a wrapper's dicts.")

    def stepper(self, env: gym.Env) -> tuple[gym.Env, Stepper]:
        (env,) = copy_together(env)
        return env, _BatchStepper(self, env)

    def weights_digest(self, *others: np.ndarray) -> str:
        """Of the policy's weights, and of these arrays."""
        weights = self.policy.state_dict().values() if hasattr(self.policy, "state_dict") else ()
        arrays = [*map(as_array, weights), *others]
        return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:20]


def is_torch_module(thing: Any) -> bool:
    """Without importing torch for those who have not."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(thing, torch.nn.Module)


def as_array(values: Any) -> np.ndarray:
    """A NumPy array, from a tensor on any device too."""
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(values, torch.Tensor):
        return np.asarray(values)
    return (values.float() if values.dtype is torch.bfloat16 else values).numpy(force=True)


def mask_source(env: gym.Env) -> Callable[[], Any] | None:
    """The outermost `action_masks`, unless a wrapper around it gives actions another meaning."""
    for layer in layers(env):
        if hasattr(layer, "action_masks"):
            return layer.action_masks
        if isinstance(layer, gym.ActionWrapper) or layer.action_space != layer.env.action_space:
            break
    return None


def step_uniforms(seed: int, episodes: np.ndarray, steps: np.ndarray) -> Any:
    """The number with which a sampling player chooses, at each episode's step."""
    keys = scramble(
        np.uint64(derived_seed(seed, AGENT, bits=64)) + episodes.astype(np.uint64) * GOLDEN
    )
    return unit(scramble(keys + steps.astype(np.uint64) * GOLDEN))


def drawn(weights: np.ndarray, uniforms: Any) -> np.ndarray:
    """The action that each uniform number picks from its row of weights."""
    running = weights.cumsum(1, dtype=float)
    return (running > uniforms[:, None] * running[:, -1:]).argmax(1)


class _BatchStepper:
    """Fills a whole batch with one observation, so that the player rounds as it does there."""

    def __init__(self, player: BatchPlayer, env: gym.Env) -> None:
        self.player, self.lanes = player, player.lanes
        self.masks = mask_source(env) if player.takes_masks else None

    def begin(self, seed: int, episode: int) -> None:
        self.seed, self.episode, self.step, self.state = seed, episode, 0, None

    def act(self, observation: np.ndarray) -> Any:
        episodes, steps = np.full(self.lanes, self.episode), np.full(self.lanes, self.step)
        masks = self._filled(self.masks()).astype(bool) if self.masks else None
        uniforms = step_uniforms(self.seed, episodes, steps)
        turn = Turn(self._filled(observation), steps == 0, self._filled(True), masks, uniforms)
        with self.player.playing():
            actions, self.state = self.player.actions(turn, self.state)
        self.step += 1
        return actions[self.episode % self.lanes]

    def _filled(self, row: Any) -> np.ndarray:
        return np.repeat(np.asarray(row)[None], self.lanes, 0)
