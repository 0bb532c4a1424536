"""A stable-baselines3 model, or anything else with its `predict`, as a player."""

import hashlib
import inspect
from typing import Any

import gymnasium as gym
import numpy as np

from bandit_agents.players.base import Player, Stepper
from bandit_agents.players.normalization import Normalizer, saw_changed_observations
from bandit_envs.core.problem import Problem
from bandit_envs.core.random import AGENT, GOLDEN, derived_seed, scramble, unit
from bandit_envs.drivers.unwrapping import copy_together, observation_changer, problem_of
from bandit_envs.errors import InputError


class ModelPlayer(Player):
    """Chooses for a whole batch at once. It keeps only the policy, so it is cheap to send to a worker.

    Parameters
    ----------
    model : object
        With `predict`.
    sample : bool, default False
        Whether actions are drawn from the policy's distribution, instead of the likeliest taken.
    """

    def __init__(self, model: Any, sample: bool = False) -> None:
        super().__init__(type(model).__name__, {})
        self.policy = getattr(model, "policy", model)
        self.trained_on = getattr(model, "trained_on", {})
        self.normalizer = Normalizer.of_model(model)
        self.was_normalized = saw_changed_observations(model)
        self.is_recurrent = hasattr(self.policy, "lstm_actor")
        self.takes_masks = "action_masks" in inspect.signature(self.policy.predict).parameters
        self.sample = False
        if sample or getattr(self.policy, "always_sample", False):
            self.start_sampling()

    def start_sampling(self) -> None:
        """Draw actions from now on."""
        if not hasattr(self.policy, "get_distribution"):
            raise InputError(f"{self.name} has no distribution of actions to sample from.")
        self.sample = True

    def check(self, env: gym.Env, label: str) -> None:
        self._check_space(label, "observation", env.observation_space)
        self._check_space(label, "action", env.action_space)
        if self.trained_on.get("interface", problem_of(env).interface) != problem_of(env).interface:
            raise InputError(f"The model {label} does not fit this env{self._origin()}.")
        if self.takes_masks and not env.has_wrapper_attr("action_masks"):
            raise InputError(
                f"The model {label} plays with action masks, which this env lacks. Wrap the env as "
                "in training, with an ActionMasker or an action_masks method."
            )
        if self.was_normalized and not self.normalizer and not observation_changer(env):
            raise InputError(
                f"The model {label} was trained behind a wrapper such as VecNormalize, "
                "whose statistics its file does not hold. Give normalized(model, 'statistics.pkl'), "
                "or model.zip:normalize=statistics.pkl; if only rewards were normalised, give the file."
            )

    def stepper(self, env: gym.Env) -> tuple[gym.Env, Stepper]:
        (env,) = copy_together(env)
        return env, _ModelStepper(self, env)

    def digest(self) -> str:
        weights = self.policy.state_dict().values() if hasattr(self.policy, "state_dict") else ()
        parts = [tensor.cpu().numpy().tobytes() for tensor in weights]
        if self.normalizer:
            parts += [self.normalizer.mean.tobytes(), self.normalizer.spread.tobytes()]
        return hashlib.sha256(b"".join(parts)).hexdigest()[:20]

    def chances(self, observations: np.ndarray) -> np.ndarray:
        """Each action's probability, for a model with no memory."""
        if self.sample:
            return self._distribution(observations, None, None, {})[0]
        return np.eye(self.policy.action_space.n)[self.actions(observations, None, None, None)[0]]

    def actions(
        self, observations: np.ndarray, state: Any, starts: Any, uniforms: Any, masks: Any = None
    ) -> tuple[np.ndarray, Any]:
        """Greedy actions or, for a model that samples, those that `uniforms` pick; and its state."""
        masking = {} if masks is None else {"action_masks": masks}
        if self.sample:
            chances, state = self._distribution(observations, state, starts, masking)
            running = chances.cumsum(1)
            return (running[:, :-1] <= uniforms[:, None] * running[:, -1:]).sum(1), state
        observations = self.normalizer(observations) if self.normalizer else observations
        return self.policy.predict(observations, state, starts, deterministic=True, **masking)

    def _distribution(
        self, observations: np.ndarray, state: Any, starts: Any, masking: dict[str, Any]
    ) -> tuple[np.ndarray, Any]:
        import torch

        self.policy.set_training_mode(False)
        observations = self.normalizer(observations) if self.normalizer else observations
        tensor = self.policy.obs_to_tensor(observations)[0]
        with torch.no_grad():
            if self.is_recurrent:
                layers, _, size = self.policy.lstm_hidden_state_shape
                state = state or (tensor.new_zeros(layers, len(tensor), size),) * 2
                distribution, state = self.policy.get_distribution(
                    tensor, state, tensor.new_tensor(starts)
                )
            else:
                distribution = self.policy.get_distribution(tensor, **masking)
        return distribution.distribution.probs.cpu().numpy().astype(float), state

    def _check_space(self, label: str, kind: str, wanted: gym.Space) -> None:
        own = getattr(self.policy, f"{kind}_space", None)
        if own is not None and own != wanted:
            raise InputError(
                f"The model {label} was trained with another {kind} space "
                f"({_size(own)}) than this env's ({_size(wanted)}){self._origin()}."
            )

    def _origin(self) -> str:
        if not self.trained_on:
            return ""
        return (
            f": it is for {self.trained_on['id']} with the settings {self.trained_on['settings']}"
        )


def model_lanes(problem: Problem) -> int:
    """The batch size for models. It is fixed, and episode e always has the same place in it."""
    return int(np.clip(2**16 // max(problem.n_actions, problem.features.size), 1, 256))


def step_uniforms(seed: int, episodes: np.ndarray, steps: np.ndarray) -> Any:
    """The number with which a sampling model chooses, at each episode's step."""
    keys = scramble(
        np.uint64(derived_seed(seed, AGENT, bits=64)) + episodes.astype(np.uint64) * GOLDEN
    )
    return unit(scramble(keys + steps.astype(np.uint64) * GOLDEN))


class _ModelStepper:
    """Fills a whole batch with one observation, so that the model rounds as it does there."""

    def __init__(self, player: ModelPlayer, env: gym.Env) -> None:
        self.player, self.env, self.lanes = player, env, model_lanes(problem_of(env))

    def begin(self, seed: int, episode: int) -> None:
        self.seed, self.episode, self.step, self.state = seed, episode, 0, None

    def act(self, observation: np.ndarray) -> Any:
        episodes, steps = np.full(self.lanes, self.episode), np.full(self.lanes, self.step)
        masks = None
        if self.player.takes_masks:
            masks = self._filled(self.env.get_wrapper_attr("action_masks")())
        uniforms = step_uniforms(self.seed, episodes, steps)
        actions, self.state = self.player.actions(
            self._filled(observation), self.state, steps == 0, uniforms, masks
        )
        self.step += 1
        return actions[self.episode % self.lanes]

    def _filled(self, row: Any) -> np.ndarray:
        return np.repeat(np.asarray(row)[None], self.lanes, 0)


def _size(space: Any) -> str:
    return (
        f"{space.n} actions" if isinstance(space, gym.spaces.Discrete) else f"shape {space.shape}"
    )
