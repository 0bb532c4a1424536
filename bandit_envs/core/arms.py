"""How many arms a problem has, what they are called, and how a given instance is shuffled."""

import copy
from collections import Counter
from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from bandit_envs.core import checks
from bandit_envs.core.kernels import Kernel
from bandit_envs.core.random import Stream
from bandit_envs.errors import InputError


class Arms(Kernel):
    """The arms' names, and `order`: the user's number for each arm of the present episode.

    Parameters
    ----------
    n_arms : int or None
        The user's setting. It must agree with `given` and `names`.
    given : sized or None
        The given instance, with an entry or a row for each arm. A pandas index names the arms.
    names : iterable or None
        The user's `arm_names`.
    shuffle : bool or None
        Whether a given instance is renumbered each episode. None leaves that to `for_comparison`.
    default, limit : int
        The number of arms if nothing else says, and the most allowed.
    is_example : bool, default False
        Whether `given` is one of many instances. Their numbering may mean something, so they are
        shuffled only on request.
    """

    def __init__(
        self,
        n_arms: int | None,
        given: Any,
        names: Iterable[object] | None,
        shuffle: bool | None,
        *,
        default: int,
        limit: int,
        is_example: bool = False,
    ) -> None:
        if isinstance(names, str) or not isinstance(names, Iterable | None):
            raise InputError(f"arm_names must be a list of names, not {names!r}.")
        labels = labels_of(given) if names is None else [str(name) for name in names]
        if given is None:
            count = n_arms if n_arms is not None else len(labels) if labels else default
        elif isinstance(given, str) or not hasattr(given, "__len__") or np.isscalar(given):
            raise InputError(f"A given instance must be a list or table of numbers, not {given!r}.")
        else:
            count = len(given)
        self.count = checks.integer("The number of arms (n_arms)", count, 2, limit)
        if n_arms is not None and n_arms != self.count:
            raise InputError(f"n_arms is {n_arms}, but the given instance has {count} arms.")
        self.names = tuple(map(str, range(self.count)) if labels is None else labels)
        if len(self.names) != self.count:
            raise InputError(f"arm_names has {len(self.names)} names for {self.count} arms.")
        name, uses = Counter(self.names).most_common(1)[0]
        if uses > 1:
            raise InputError(f"arm_names must differ, but {name!r} appears {uses} times.")

        self.given = given is not None and not is_example
        self.can_shuffle = given is not None  # for arms drawn from a prior, it would change nothing
        self.shuffle_is_set = shuffle is not None
        self.shuffle = shuffle is not None and checks.flag("shuffle", shuffle) and self.can_shuffle
        self.order = np.arange(self.count, dtype=np.int64)

    def start(self, stream: Stream) -> None:
        """Number the arms for an episode."""
        if self.shuffle:
            stream.permute(self.order)

    def for_comparison(self, shuffle: bool | None) -> Self:
        """A copy that shuffles a given instance, unless `shuffle` or the setting says not to."""
        twin = copy.copy(self)
        if shuffle is not None:
            twin.shuffle = self.can_shuffle and shuffle
        elif not self.shuffle_is_set:
            twin.shuffle = self.given
        return twin

    def present_names(self) -> list[str]:
        """The names, by the present episode's numbers."""
        return [self.names[arm] for arm in self.order]

    def mention(self, arm: int) -> str:
        """An arm, by the user's number, as error messages call it."""
        return f"arm {arm}" if self.names[arm] == str(arm) else f"arm {self.names[arm]!r}"


def labels_of(given: Any) -> list[str] | None:
    """The index of a pandas Series or DataFrame, or the columns where only they have names."""
    axes = [[str(label) for label in axis] for axis in getattr(given, "axes", [])]
    return next((axis for axis in axes if axis != list(map(str, range(len(axis))))), None)
