"""What is known exactly about a problem, to set beside what was measured."""

import math
from typing import Any

import gymnasium as gym

from bandit_agents.evaluation.loops import is_compiled
from bandit_agents.learned.exact import exact_plays
from bandit_agents.learned.models import ModelPlayer
from bandit_agents.reservoir.optimum import optimum_for
from bandit_agents.reservoir.thresholds import Threshold, expected_plays
from bandit_envs.best_arm import complexity
from bandit_envs.best_arm.rules import ArmProblem, BestArm
from bandit_envs.drivers.unwrapping import is_plain, problem_of
from bandit_envs.reservoir.rules import Reservoir


def problem_facts(env: gym.Env) -> dict[str, Any]:
    """What reports need to know of a problem, as JSON can carry it."""
    problem = problem_of(env)
    facts: dict[str, Any] = {"cost_name": problem.cost_name, "has_answer": problem.has_answer}
    facts |= {
        name: getattr(problem, name) for name in ("delta", "penalty") if getattr(problem, name, 0)
    }
    if getattr(problem, "budget", 0):  # a guess at the budget makes no promise
        del facts["delta"]
    if isinstance(problem, Reservoir):
        optimum = optimum_for(problem.belief)
        facts["optimum_bounds"] = [optimum.lower, optimum.upper]
        if optimum.is_exact:
            facts["optimum"] = optimum.upper
    if isinstance(problem, ArmProblem):
        arms, means, family = problem.arms, problem.means.given, problem.evidence.family
        ranks = [f"rank {rank + 1}" for rank in range(arms.count)]
        facts["arms"] = list(arms.names) if arms.given else ranks
        if arms.given and (means == means.max()).sum() == 1 and not problem.tolerance:
            sigma = family.unit if family.name == "gaussian" else None
            hardness = complexity(means, family.name, problem.delta, sigma=sigma)
            facts["optimal_shares"] = hardness.allocation.tolist()
            if isinstance(problem, BestArm):
                facts["lower_bound"] = hardness.lower_bound
    return facts


def exact_cost(env: gym.Env, player: Any) -> float | None:
    """A player's expected cost, where it can be computed."""
    problem = problem_of(env)
    if not (isinstance(problem, Reservoir) and is_plain(env)):
        return None
    cost = math.nan
    rules = ("start", "choose", "learn")
    if is_compiled(env, player) and all(
        getattr(type(player), rule) is getattr(Threshold, rule) for rule in rules
    ):
        cost = expected_plays(problem.belief, player.thresholds)
    elif (
        isinstance(player, ModelPlayer)
        and hasattr(player.policy, "state_dict")
        and not player.is_recurrent
    ):
        cost = exact_plays(player, env)
    return float(cost) if math.isfinite(cost) else None
