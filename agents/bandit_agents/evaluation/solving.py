"""What `bandit-envs solve` reports: the exact answers that a problem has."""

import dataclasses
from typing import Any

from bandit_agents.catalog import BEST_ARMS, RESERVOIRS
from bandit_envs.core import checks
from bandit_envs.errors import InputError
from bandit_envs.registry import full_id, short_name

#: Solved when no means are given.
RUSSO_MEANS = [0.1, 0.2, 0.3, 0.4, 0.5]


def solve(id: str, settings: dict[str, Any]) -> dict[str, Any]:
    problem = short_name(full_id(id))
    if problem in RESERVOIRS:
        from bandit_agents.reservoir.optimum import solve_reservoir

        checks.keywords("setting", solve_reservoir, settings)
        optimum = solve_reservoir(**settings)
        return {
            "optimum": optimum.upper if optimum.is_exact else None,
            "lower_bound": optimum.lower,
            "upper_bound": optimum.upper,
            "accept_at": optimum.accept_at,
            "keep_at": optimum.thresholds,
            "settled": optimum.settled,
        }
    if problem not in BEST_ARMS:
        raise InputError(f"{problem} has no exact solution. Solve Reservoir or BestArm.")
    from bandit_envs.best_arm import complexity
    from bandit_envs.core.arms import Arms

    settings = {"means": RUSSO_MEANS} | settings
    names = settings.pop("arm_names", None)
    checks.keywords("setting", complexity, settings)
    hardness = complexity(**settings)
    arms = Arms(None, settings["means"], names, None, default=0, limit=len(hardness.allocation))
    return {"arms": arms.names, "means": list(settings["means"]), **dataclasses.asdict(hardness)}
