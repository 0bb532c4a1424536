"""What a policy is told of a problem: where its features are, and what its actions mean."""

import re
from typing import Any

from bandit_envs.core.problem import Problem
from bandit_envs.errors import InputError

#: Plain values, since model files hold them. Older files lack the keys that came later.
Layout = dict[str, Any]

# These name arms by number, which a policy that treats all arms alike must not see.
_NUMBERED = re.compile(r"_over_\d+$")


def layout_of(problem: Problem) -> Layout:
    """The layout of a problem's observations and actions."""
    features = problem.features
    return {
        "n_arms": features.n_rows,
        "row_width": len(features.per_arm),
        "row_features": [name for name in features.per_arm if not _NUMBERED.search(name)],
        "n_overall": len(features.overall) - 2,
        "overall_features": list(features.overall[:-2]),
        "duels": problem.known.arms_per_move == 2,
        "margin": getattr(problem.known, "epsilon", None),
        "delta": problem.delta,
        "masks": {
            "self_duels": getattr(problem, "masks_self_duels", False),
            "repeated_answers": "named" in features.per_arm,
        },
    }


def n_moves(layout: Layout) -> int:
    """The number of pulls or duels. Any further actions are answers."""
    return layout["n_arms"] ** (2 if layout["duels"] else 1)


def check_same_kind(layout: Layout, n_actions: int, problem: Problem) -> None:
    """Refuse a problem that differs from a policy's in more than its size."""
    other = layout_of(problem)
    own_actions, actions = _actions(layout, n_actions), _actions(other, problem.n_actions)
    if own_actions != actions:
        raise InputError(f"The model's actions are {own_actions}, but this env's are {actions}.")
    for key in ("row_features", "overall_features", "n_overall"):
        if layout.get(key, other[key]) != other[key]:
            raise InputError(
                f"The model reads the features {_features(layout)}, but this env shows "
                f"{_features(other)}."
            )


def _actions(layout: Layout, n_actions: int) -> str:
    moves, n_answers = "duels" if layout["duels"] else "pulls", n_actions - n_moves(layout)
    if layout["n_arms"] == 1 or n_answers not in (0, layout["n_arms"] + layout["duels"]):
        return f"{n_actions} that name no arm"
    return f"{moves} and answers" if n_answers else moves


def _features(layout: Layout) -> str:
    overall = layout.get("overall_features", [f"and {layout['n_overall']} overall"])
    return ", ".join([*layout["row_features"], *overall])
