"""A stable-baselines3 model, or anything else with its `predict`, as a player."""

import contextlib
import inspect
from typing import Any

import gymnasium as gym
import numpy as np

from bandit_agents.players.batches import BatchPlayer, Turn, as_array, drawn, mask_source
from bandit_agents.players.normalization import Normalizer, saw_changed_observations
from bandit_agents.players.sight import Sight
from bandit_envs.core.problem import Problem, problem_class
from bandit_envs.core.views import VIEWS
from bandit_envs.drivers.unwrapping import observation_changer, problem_of
from bandit_envs.errors import InputError, listed
from bandit_envs.registry import PROBLEMS, full_id

#: The parts of an interface that the spaces show too, and that resizing changes.
_SIZES = ("actions", "observation size")


class ModelPlayer(BatchPlayer):
    """It keeps only the model's policy, so it is cheap to send to a worker.

    Parameters
    ----------
    model : object
        With `predict`.
    sample : bool, default False
        Whether actions are drawn from the policy's distribution, instead of the likeliest taken.
    """

    def __init__(self, model: Any, sample: bool = False) -> None:
        self.trained_on = getattr(model, "trained_on", {})
        sight = Sight.declared_by(model)
        if self.trained_on:
            sight = Sight(self.trained_on["settings"].get("observation", "summary"))
        super().__init__(type(model).__name__, {}, sight)
        self.policy = getattr(model, "policy", model)
        self.normalizer = Normalizer.of_model(model)
        self.was_normalized = saw_changed_observations(model)
        self.has_lstm = hasattr(self.policy, "lstm_actor")
        self.is_recurrent = self.has_lstm or getattr(self.policy, "is_recurrent", False)
        self.is_memoryless = hasattr(self.policy, "state_dict") and not self.is_recurrent
        self.takes_masks = "action_masks" in inspect.signature(self.policy.predict).parameters
        if sample or getattr(self.policy, "always_sample", False):
            self.start_sampling()

    def start_sampling(self) -> None:
        if not (hasattr(self.policy, "get_distribution") or hasattr(self.policy, "step_logits")):
            raise InputError(f"{self.name} has no distribution of actions to sample from.")
        self.sample = True

    def take_seat(self, env: gym.Env) -> None:
        """In the view that it names; or else the env's own if that fits, or the one view that does."""
        super().take_seat(env)
        if self.sight.observation is None and self._misfit(self.env):
            fitting = self._fitting_views(env)
            if len(fitting) > 1:
                raise InputError(
                    f"The model {self.name} fits the {listed(list(fitting))} observations alike. "
                    f"Say which it was trained on, as in viewing(model, {min(fitting)!r})."
                )
            self.env = next(iter(fitting.values()), self.env)
        with contextlib.suppress(InputError):  # `check` says what is wrong, under the model's label
            self.policy = self._resized(self.env)

    def check(self, env: gym.Env, label: str) -> None:
        super().check(env, label)
        if misfit := self._misfit(env):
            raise InputError(f"The model {label} {misfit}")
        if not self._is_for(problem_of(env)):
            raise InputError(f"The model {label} does not fit this env{self._origin()}.")
        if self.takes_masks and mask_source(env) is None:
            raise InputError(
                f"The model {label} plays with action masks, but a wrapper changes this env's "
                "actions and gives no masks for them. Put an ActionMasker around it."
            )
        if self.was_normalized and not self.normalizer and not observation_changer(env):
            raise InputError(
                f"The model {label} was trained behind a wrapper such as VecNormalize, "
                "whose statistics its file does not hold. Give normalized(model, 'statistics.pkl'), "
                "or model.zip:normalize=statistics.pkl; if only rewards were normalised, give the file."
            )

    def digest(self) -> str:
        statistics = (self.normalizer.mean, self.normalizer.spread) if self.normalizer else ()
        return self.weights_digest(*statistics)

    def chances(self, observations: np.ndarray) -> np.ndarray:
        """Each action's probability, for a model with no memory."""
        every = np.ones(len(observations), bool)
        turn = Turn(observations, every, every)
        with self.playing():
            if self.sample:
                return self._distribution(turn, None)[0].astype(float)
            return np.eye(self.policy.action_space.n)[self.actions(turn, None)[0]]

    def actions(self, turn: Turn, state: Any) -> tuple[np.ndarray, Any]:
        if self.sample:
            chances, state = self._distribution(turn, state)
            return drawn(chances, turn.uniforms), state
        return self.policy.predict(
            self._inputs(turn), state, turn.starts, deterministic=True, **_masking(turn)
        )

    def _inputs(self, turn: Turn) -> np.ndarray:
        return self.normalizer(turn.observations) if self.normalizer else turn.observations

    def _distribution(self, turn: Turn, state: Any) -> tuple[np.ndarray, Any]:
        tensor = self.policy.obs_to_tensor(self._inputs(turn))[0]
        if hasattr(self.policy, "step_logits"):  # it sees for itself where episodes start
            log_chances, state = self.policy.step_logits(tensor, state)
            return as_array(log_chances.exp()), state
        if self.has_lstm:
            layers, _, size = self.policy.lstm_hidden_state_shape
            state = state or (tensor.new_zeros(layers, len(tensor), size),) * 2
            starts = tensor.new_tensor(turn.starts)
            distribution, state = self.policy.get_distribution(tensor, state, starts)
        else:
            distribution = self.policy.get_distribution(tensor, **_masking(turn))
        return as_array(distribution.distribution.probs), state

    def _fitting_views(self, env: gym.Env) -> dict[str, gym.Env]:
        """The env in each view that the policy can read."""
        fitting = {}
        for view in VIEWS:
            with contextlib.suppress(InputError):  # not every env can show every view
                own_env = Sight(view, self.sight.wrapper).env_from(env)
                if self._misfit(own_env) is None:
                    fitting[view] = own_env
        return fitting

    def _resized(self, env: gym.Env) -> Any:
        """The policy at this env's size, if it can change its own."""
        reads_plainly = not (self.normalizer or observation_changer(env))
        has_own_actions = env.action_space == env.unwrapped.action_space
        if hasattr(self.policy, "resized") and reads_plainly and has_own_actions:
            return self.policy.resized(problem_of(env))
        return self.policy

    def _misfit(self, env: gym.Env) -> str | None:
        """Why the policy cannot read this env or act in it, if it cannot."""
        try:
            policy = self._resized(env)
        except InputError as error:
            return f"does not fit this env{self._origin()}. {error}"
        for kind in ("observation", "action"):
            own, wanted = getattr(policy, f"{kind}_space", None), getattr(env, f"{kind}_space")
            if own is None or own == wanted:
                continue
            # Libraries stack frames alike, but not their bounds.
            if not (kind == "observation" and self.sight.wrapper and own.shape == wanted.shape):
                return (
                    f"was trained with another {kind} space ({_size(own)}) than this env's "
                    f"({_size(wanted)}){self._origin()}."
                )
        return None

    def _is_for(self, problem: Problem) -> bool:
        """Whether `train` made it for this view, family and kind of problem, if it made it at all."""
        if not self.trained_on:
            return True
        then, now = self.trained_on.get("interface", problem.interface), problem.interface
        if any(then.get(name) != now.get(name) for name in {*then, *now} if name not in _SIZES):
            return False
        if self.trained_on["settings"].get("observation", "summary") != problem.view_name:
            return False
        for name, entry in PROBLEMS.items():
            if full_id(name) == self.trained_on["id"]:
                trained_for = problem_class(entry.problem)
                return isinstance(problem, trained_for) or trained_for.offers() is problem.offers()
        return True

    def _origin(self) -> str:
        if not self.trained_on:
            return ""
        return (
            f": it is for {self.trained_on['id']} with the settings {self.trained_on['settings']}"
        )


def _masking(turn: Turn) -> dict[str, np.ndarray]:
    return {} if turn.masks is None else {"action_masks": turn.masks}


def _size(space: Any) -> str:
    return (
        f"{space.n} actions" if isinstance(space, gym.spaces.Discrete) else f"shape {space.shape}"
    )
