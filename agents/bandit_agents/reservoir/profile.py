"""The profile of the two problems of finding a good arm in a reservoir."""

import math
from typing import Any

import gymnasium as gym

from bandit_agents.catalog import make_agent
from bandit_agents.players.base import Player
from bandit_agents.players.models import ModelPlayer
from bandit_agents.reports.text import Lines, span, table
from bandit_agents.reservoir.base import POLICY, RULES, OneArmProfile, inherits
from bandit_agents.reservoir.lattice import fits
from bandit_agents.reservoir.models import exact_plays
from bandit_agents.reservoir.optimum import optimum_for, solve_reservoir
from bandit_agents.reservoir.thresholds import Threshold, expected_plays
from bandit_envs.core import checks
from bandit_envs.drivers.unwrapping import is_plain, problem_of
from bandit_envs.reservoir.rules import Reservoir, ReservoirStreak
lazy from bandit_agents.learned.policies import SortedArmsPolicy
lazy from bandit_agents.learned.presets import Preset


class ReservoirProfile(OneArmProfile):
    """Every threshold policy has an exact value, and so has the optimum."""

    def line_up(self, problem: Any) -> list[str]:
        names = ["zero-failure", "one-chance", "lookahead", "optimal"]
        if fits(problem.belief, 4):
            names += ["n-failure", "improved-n-failure"]
        plays = {name: make_agent(name, problem.known).expected_plays for name in names}
        return [*(name for name in names if plays[name] <= 100 * plays["optimal"]), "learned"]

    def preset(self, problem: Any) -> Preset:
        return Preset(
            steps=3_000_000 if problem.by_streak else 5_000_000,
            scale=5 / problem.typical_steps,
            gamma=1.0,
            gae_lambda=0.8,
            potential=("p_good", 0.8 * problem.typical_steps),
            policy=SortedArmsPolicy,
            patience=3,
            first_gamma=0.97,
            learning_rate=1e-3,
            ppo={"batch_size": 1024, "ent_coef": 0.003},
        )

    def facts(self, problem: Any) -> dict[str, Any]:
        facts = super().facts(problem)
        if _has_usual_rules(problem):
            optimum = optimum_for(problem.belief)
            facts["optimum_bounds"] = [optimum.lower, optimum.upper]
            if optimum.is_exact:
                facts["optimum"] = optimum.upper
        return facts

    def exact_cost(self, env: gym.Env, player: Player) -> float | None:
        problem: Any = problem_of(env)
        if not (is_plain(env) and _has_usual_rules(problem)):
            return None
        agent, cost = player.kernel, math.nan
        if isinstance(agent, Threshold) and inherits(agent, Threshold, *POLICY):
            cost = expected_plays(problem.belief, tuple(agent.keep_at[1:-1].tolist()))
        elif isinstance(player, ModelPlayer):
            is_network = hasattr(player.policy, "state_dict")
            if is_network and not player.is_recurrent:
                cost = exact_plays(player, env)
        return float(cost) if math.isfinite(cost) else None

    def solve(self, settings: dict[str, Any]) -> dict[str, Any]:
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

    def show_solution(self, solution: dict[str, Any], top: int) -> Lines:
        if solution["upper_bound"] == 0:
            yield "An unplayed arm is already accepted: the optimum is 0 plays."
            return
        accept_at, settled = solution["accept_at"][:top], solution["settled"]
        keep_from = [""]
        for place, threshold in enumerate(solution["keep_at"][: len(accept_at) - 1]):
            keep_from.append(f"{threshold:,}" if place < settled else f"{threshold:,}*")
        columns = {
            "failures": [str(failures) for failures in range(len(accept_at))],
            "accept at": [f"{successes:,}" for successes in accept_at],
            "keep from": keep_from,
        }
        yield from table(columns, left=0)
        yield "\nThresholds count successes; --top shows more, and --json has them all."
        if settled < len(accept_at) - 1:
            yield "* of the best policy found, but not proved optimal."
        bounds = solution["lower_bound"], solution["upper_bound"]
        yield f"Bounds on the least expected plays: {span(bounds, 6)}"
        if solution["optimum"]:
            yield f"Optimum: {solution['optimum']:.6f}"
        else:
            yield "They have not met, so no optimum is claimed."

    def mark_player(self, problem: Any, player: Player) -> None:
        if isinstance(player.kernel, Threshold):
            problem.discard_line = tuple(player.kernel.keep_at.tolist())


def _has_usual_rules(problem: Reservoir) -> bool:
    """Exact values do not hold for a subclass that plays differently."""
    usual = ReservoirStreak if problem.by_streak else Reservoir
    return inherits(problem, usual, *RULES, "accept_if_due")
