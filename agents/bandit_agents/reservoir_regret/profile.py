"""The profile of `ReservoirRegret-v0`."""

from typing import Any

import gymnasium as gym

from bandit_agents.players.base import Player
from bandit_agents.reports.text import Lines, table
from bandit_agents.reservoir.base import POLICY, RULES, OneArmProfile, inherits
from bandit_agents.reservoir_regret.optimum import MAX_EXACT_HORIZON, LeastFailures, optimum_for
from bandit_agents.reservoir_regret.rules import Targets, expected_failures
from bandit_envs.core import checks
from bandit_envs.drivers.unwrapping import is_plain, problem_of
from bandit_envs.reservoir.known import KnownReservoirRegret
from bandit_envs.reservoir.regret import ReservoirRegret
lazy from bandit_agents.learned.policies import SortedArmsPolicy
lazy from bandit_agents.learned.presets import Preset


class ReservoirRegretProfile(OneArmProfile):
    """Up to `MAX_EXACT_HORIZON`, the optimum and every built-in rule have an exact value."""

    def line_up(self, problem: Any) -> list[str]:
        optimal = ["optimal"] if problem.horizon <= MAX_EXACT_HORIZON else []
        return [*optimal, "two-target", "m-run", "k-failure", "learned", "random"]

    def preset(self, problem: Any) -> Preset:
        good_cost = problem.horizon**0.5  # roughly, under a uniform prior
        return Preset(
            steps=4_000_000,
            scale=1 / good_cost,
            gamma=1.0,
            gae_lambda=0.9,
            potential=("posterior_mean", good_cost),
            policy=SortedArmsPolicy,
            learning_rate=2e-3,
            ppo={"batch_size": 1024},
            staggered=True,
        )

    def facts(self, problem: Any) -> dict[str, Any]:
        facts = super().facts(problem)
        if _has_exact_values(problem):
            facts["optimum"] = optimum_for(problem.known.posterior, problem.horizon).failures
        return facts

    def exact_cost(self, env: gym.Env, player: Player) -> float | None:
        problem: Any = problem_of(env)
        agent: Any = player.kernel
        if not (is_plain(env) and _has_exact_values(problem)):
            return None
        if inherits(agent, LeastFailures, *POLICY):
            return agent.expected_failures
        if inherits(agent, Targets, *POLICY):
            return expected_failures(agent, problem.known)
        return None

    def solve(self, settings: dict[str, Any]) -> dict[str, Any]:
        checks.keywords("setting", ReservoirRegret, settings)
        known = KnownReservoirRegret(**settings)
        optimum = optimum_for(known.posterior, known.horizon)
        return {
            "horizon": known.horizon,
            "optimum": optimum.failures,
            "keep_at": optimum.first_thresholds,
        }

    def show_solution(self, solution: dict[str, Any], top: int) -> Lines:
        if keep_at := solution["keep_at"][:top]:
            columns = {
                "failures": [str(place + 1) for place in range(len(keep_at))],
                "keep from": [f"{successes:,}" for successes in keep_at],
            }
            yield from table(columns, left=0)
            yield "\nThresholds count successes; --top shows more, and --json has them all."
            yield "They are the first arm's. A later arm's depend on the plays that are left."
        else:
            yield "The first arm is dropped at its first failure."
        yield f"Optimum: {solution['optimum']:.6f} failures in {solution['horizon']:,} plays"


def _has_exact_values(problem: ReservoirRegret) -> bool:
    """They do not hold for a subclass that plays differently."""
    return problem.horizon <= MAX_EXACT_HORIZON and inherits(problem, ReservoirRegret, *RULES)
