"""The settings that all problems of pulling arms share, made into arms and a family."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from bandit_envs.best_arm.families import FAMILIES, Gaussian, UnequalGaussian
from bandit_envs.best_arm.family import Family
from bandit_envs.core import checks
from bandit_envs.core.arms import Arms, labels_of
from bandit_envs.core.kernels import shared
from bandit_envs.core.priors import spelling
from bandit_envs.core.random import Stream
from bandit_envs.errors import InputError
from bandit_envs.registry import import_users_module

MAX_ARMS = 10_000
_MOST_SIGMA_RATIO = 1e4  # past it, float32 outcomes lose the quietest arm's noise


class UnequalArms(Arms):
    """Arms whose `sigma` differ. Players know each place's, so only equals are shuffled together."""

    def group_by(self, sigmas: np.ndarray) -> None:
        """Say which arms may change places."""
        self.members = shared(np.argsort(sigmas, kind="stable"), np.int64)
        in_order = sigmas[self.members]
        self.group_starts = shared(np.searchsorted(in_order, in_order), np.int64)

    def start(self, stream: Stream) -> None:
        for place in range(self.count if self.shuffle else 0):
            first, arm = self.group_starts[place], self.members[place]
            other = self.members[first + stream.below(place - first + 1)]
            self.order[arm] = self.order[other]
            self.order[other] = arm


def make_arms(
    n_arms: int | None,
    means: Any,
    instances: Any,
    sigma: Any,
    names: Iterable[object] | None,
    shuffle: bool | None,
) -> Arms:
    """The arms that a user's settings describe."""
    if instances is not None:
        checks.absent("with instances", means=means)
        means = _first_of(instances)
    sigmas = _sigmas(sigma)
    cls, count = (Arms, 5) if sigmas is None else (UnequalArms, len(sigmas))
    is_example = instances is not None
    arms = cls(n_arms, means, names, shuffle, default=count, limit=MAX_ARMS, is_example=is_example)
    if isinstance(arms, UnequalArms):
        assert sigmas is not None
        if labels_of(sigma) not in (None, list(arms.names)):
            raise InputError("The labels of sigma must be the arms' names, in the same order.")
        arms.group_by(sigmas)
    return arms


def prior_for(arms: Arms, family: str, prior: Any) -> Any:
    """The user's prior, or the default that arms are drawn from. The user's own means need none."""
    return prior if arms.can_shuffle else prior_or_default(family, prior)


def prior_or_default(name: str, prior: Any) -> Any:
    """The user's prior, or else the default one of the family with this name."""
    cls = FAMILIES[checks.choice("family", name, FAMILIES)]
    return cls.default_prior if prior is None else prior


def make_family(name: str, n_arms: int, prior: Any = None, sigma: Any = None) -> Family:
    """The family for a user's settings. With no prior, its beliefs are vague."""
    cls = FAMILIES[checks.choice("family", name, FAMILIES)]
    if cls is not Gaussian:
        checks.absent(f"for {cls.name} arms, only for gaussian ones", sigma=sigma)
    sigmas = _sigmas(sigma)
    if sigmas is None:
        family = cls(prior, _checked_sigma(1 if sigma is None else sigma))
    elif len(sigmas) != n_arms:
        raise InputError(f"sigma has {len(sigmas)} values for {n_arms} arms.")
    else:
        family = UnequalGaussian(prior, sigmas)
    if prior is not None:
        low, high = family.prior.support()
        if low < family.low or high > family.high:
            raise InputError(
                f"The prior {spelling(family.prior)} goes outside {family.low:g} to "
                f"{family.high:g}, the range for {family.name} arms."
            )
    return family


def drawing_function(instances: Any) -> Callable[[np.random.Generator], Any] | None:
    """The function that `instances` is, or names as "module:function". None for a table."""
    if not isinstance(instances, str):
        return instances if callable(instances) else None
    module, _, name = instances.partition(":")
    function = getattr(import_users_module(module), name, None) if module and name else None
    if not callable(function):
        raise InputError(
            f"instances must be a table, a function, or its module:name, not {instances!r}."
        )
    return function


def _first_of(instances: Any) -> Any:
    """One instance, with the arms' names if it has any."""
    if function := drawing_function(instances):
        try:
            inspect.signature(function).bind(None)
        except TypeError:
            raise InputError(
                "The function of instances must take one argument, a numpy.random.Generator."
            ) from None
        first = function(np.random.default_rng(0))
        checks.floats("What the function of instances returns", first, 1)
        return first
    table = checks.floats("instances", instances, 2)
    if not len(table):
        raise InputError("instances has no rows.")
    return instances.iloc[0] if hasattr(instances, "iloc") else table[0]


def _sigmas(sigma: Any) -> np.ndarray | None:
    """Each arm's noise, if the setting is a list."""
    if isinstance(sigma, str) or not isinstance(sigma, Iterable):
        return None
    sigmas = np.array(
        [_checked_sigma(value) for value in checks.floats("sigma", sigma, 1).tolist()]
    )
    if not len(sigmas) or sigmas.max() > _MOST_SIGMA_RATIO * sigmas.min():
        raise InputError(
            f"sigma needs a value for each arm, within a factor of {_MOST_SIGMA_RATIO:,.0f}."
        )
    return sigmas


def _checked_sigma(sigma: Any) -> float:
    return checks.number("sigma", sigma, 1e-12, 1e12, "[]")
