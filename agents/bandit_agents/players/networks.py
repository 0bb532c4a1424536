"""A torch module, or any function of a batch of observations, as a player."""

import inspect
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from bandit_agents.players.batches import BatchPlayer, Turn, as_array, drawn, is_torch_module
from bandit_agents.players.sight import Sight
from bandit_envs.core import checks
from bandit_envs.errors import InputError


class NetworkPlayer(BatchPlayer):
    """What `batched` returns; its docstring has the parameters."""

    takes_masks = True

    def __init__(
        self,
        network: Callable[..., Any],
        name: str,
        sight: Sight,
        state: Any,
        sample: bool | None,
        tensors: bool | None,
    ) -> None:
        super().__init__(name, {} if sample is None else {"sampled": sample}, sight)
        self.network, self.policy = network, getattr(network, "__self__", network)
        self.sample = sample is None or checks.flag("sample", sample)
        self.must_sample = bool(sample)
        is_torch = is_torch_module(self.policy)
        self.takes_tensors = is_torch if tensors is None else checks.flag("tensors", tensors)
        self.wants_masks = _has_parameter(getattr(network, "forward", network), "action_masks")
        self.is_memoryless, self.state_is_tuple = state is None, isinstance(state, tuple)
        self.first_state = [] if state is None else self._parts(state)
        if any(part.dtype.kind not in "biuf" for part in self.first_state):
            raise InputError(f"state must be an array, a tensor or a tuple of them, not {state!r}.")

    def start_sampling(self) -> None:
        self.sample = self.must_sample = True

    def take_seat(self, env: gym.Env) -> None:
        super().take_seat(env)
        if not isinstance(self.env.action_space, gym.spaces.Discrete):
            raise InputError(f"{self.name} needs numbered actions, not {self.env.action_space}.")
        self.n_actions = int(self.env.action_space.n)
        weights = self.policy.parameters() if is_torch_module(self.policy) else ()
        self._weight = next((each for each in weights if each.is_floating_point()), None)

    def digest(self) -> str | None:
        return self.weights_digest(*self.first_state) if is_torch_module(self.policy) else None

    def actions(self, turn: Turn, state: Any) -> tuple[np.ndarray, Any]:
        if self.is_memoryless:
            output = self._call(turn)
        else:
            output, state = self._call_with_state(turn, self._restarted(state, turn.starts))
        if isinstance(output, tuple | dict) or output is None:
            raise InputError(
                f"{self.name} must return logits or actions alone, not {_kind(output)}. Leave out "
                "any value, and give batched a state if it has one."
            )
        output, count = as_array(output), len(turn.live)
        if output.shape == (count, self.n_actions) and output.dtype.kind in "iuf":
            return self._from_logits(output, turn), state
        if output.shape == (count,) and output.dtype.kind in "biu":
            return self._checked_actions(output, turn.live), state
        raise InputError(
            f"{self.name} must return logits of shape {count, self.n_actions} or whole-number "
            f"actions of shape ({count},), not {output.dtype} values of shape {output.shape}."
        )

    def _call(self, turn: Turn, *state: Any) -> Any:
        masking = {}
        if self.wants_masks:
            shape = len(turn.live), self.n_actions
            masks = np.ones(shape, bool) if turn.masks is None else turn.masks.copy()
            masking["action_masks"] = self._as_input(masks)
        try:
            return self.network(self._as_input(turn.observations), *state, **masking)
        except Exception as error:
            given = "a tensor" if self.takes_tensors else "a NumPy array (see tensors=True)"
            view = self.env.unwrapped.problem.view_name  # type: ignore[attr-defined]
            error.add_note(
                f"{self.name} was given the {view} observations, as {given} of shape "
                f"{turn.observations.shape}, and {'a' if state else 'no'} state."
            )
            raise

    def _call_with_state(self, turn: Turn, state: list[np.ndarray]) -> tuple[Any, list[np.ndarray]]:
        inputs = tuple(map(self._as_input, state))
        result = self._call(turn, inputs if self.state_is_tuple else inputs[0])
        if not isinstance(result, tuple) or len(result) != 2:
            raise InputError(
                f"{self.name} has a state, so it must return (output, state), not {_kind(result)}."
            )
        after = self._parts(result[1])
        wanted, found = ([part.shape for part in parts] for parts in (state, after))
        if found != wanted:
            raise InputError(
                f"{self.name} got a state of shapes {wanted}, but returned one of shapes {found}."
            )
        return result[0], after

    def _restarted(self, state: list[np.ndarray] | None, starts: np.ndarray) -> list[np.ndarray]:
        """The state, with the first state in the lanes whose episodes begin."""
        if state is None:
            return [np.repeat(first[None], len(starts), 0) for first in self.first_state]
        if not starts.any():
            return state
        state = [part.copy() for part in state]  # the network may still hold them
        for part, first in zip(state, self.first_state, strict=True):
            part[starts] = first
        return state

    def _parts(self, state: Any) -> list[np.ndarray]:
        return [as_array(part) for part in (state if isinstance(state, tuple) else [state])]

    def _as_input(self, array: np.ndarray) -> Any:
        if not self.takes_tensors:
            return array
        import torch

        like = torch.empty(0) if self._weight is None else self._weight
        dtype = like.dtype if array.dtype.kind == "f" else None
        return torch.as_tensor(array, dtype=dtype, device=like.device)

    def _from_logits(self, logits: np.ndarray, turn: Turn) -> np.ndarray:
        allowed = logits.astype(np.result_type(logits, np.float32))
        if turn.masks is not None:
            allowed[~turn.masks] = -np.inf
        allowed[~turn.live] = 0
        best = allowed.argmax(1)  # or the first NaN
        top = allowed[np.arange(len(best)), best]
        if not np.isfinite(top).all():
            raise self._bad_logits(top[~np.isfinite(top)][0])
        if not self.sample:
            return best
        allowed -= top[:, None]
        return drawn(np.exp(allowed, out=allowed), turn.uniforms)

    def _bad_logits(self, top: float) -> InputError:
        if top == -np.inf:
            return InputError(f"{self.name} has no action left: each is masked, or its logit -inf.")
        return InputError(f"{self.name} returned a logit that is {'+inf' if top > 0 else 'NaN'}.")

    def _checked_actions(self, actions: np.ndarray, live: np.ndarray) -> np.ndarray:
        if self.must_sample:
            raise InputError(f"{self.name} returns actions, so it has no logits to sample from.")
        actions = np.where(live, actions, 0).astype(np.int64)
        wrong = (actions < 0) | (actions >= self.n_actions)
        if wrong.any():
            raise InputError(
                f"{self.name} returned the action {actions[wrong][0]}, but actions are 0 to "
                f"{self.n_actions - 1}."
            )
        return actions


def _has_parameter(function: Callable[..., Any], name: str) -> bool:
    try:
        return name in inspect.signature(function).parameters
    except ValueError:  # compiled functions may have no signature
        return False


def _kind(result: Any) -> str:
    return f"a tuple of {len(result)}" if isinstance(result, tuple) else type(result).__name__
