"""What the profiles of all reservoirs share."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

from bandit_agents.profile import Profile
from bandit_envs.errors import InputError
from bandit_envs.reservoir.known import NEW_ARM, STAY
lazy from bandit_agents.data.means import read_means

#: The methods that make up a reservoir's rules, and those that make up a policy.
RULES = ("start", "play", "draw_first_arm", "replace_arm", "play_once")
POLICY = ("start", "choose", "learn")

_KEYS = {"s": STAY, "stay": STAY, "0": STAY, "n": NEW_ARM, "new": NEW_ARM, "1": NEW_ARM}


class OneArmProfile(Profile):
    """Takes the two moves from the keyboard, and a file of means as the prior."""

    def read_instance(
        self, path: str | PathLike[str], columns: Mapping[str, str] | None, encoding: str
    ) -> dict[str, Any]:
        means = read_means(path, columns, encoding)
        outside = means[~means.between(0, 1)]
        if len(outside):
            raise InputError(
                f"{path}: a reservoir's means lie in [0, 1], unlike {outside.iloc[0]}."
            )
        return {"prior": f"discrete({means.tolist()})"}

    def instructions(self, problem: Any) -> str:
        return "Type s to stay with this arm, or n to play a new one."

    def read_move(self, problem: Any, typed: str) -> int | None:
        return _KEYS.get(typed)


def inherits(kernel: object, base: type, *methods: str) -> bool:
    """Whether a kernel is a `base` that overrides none of these methods."""
    return isinstance(kernel, base) and all(
        getattr(type(kernel), method) is getattr(base, method) for method in methods
    )
