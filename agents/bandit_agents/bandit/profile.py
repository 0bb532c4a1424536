"""The profile of `Bandit-v0`."""

from typing import Any

lazy import gymnasium as gym

from bandit_agents.bandit import gittins, optimum
from bandit_agents.best_arm.profile import PullProfile
from bandit_agents.profile import shipped
from bandit_agents.reports.text import Lines
from bandit_envs.best_arm.allocation import least_regret_rate
from bandit_envs.best_arm.families import Bernoulli
from bandit_envs.best_arm.regret import Bandit
from bandit_envs.core.problem import build_problem
from bandit_envs.drivers.unwrapping import is_plain, problem_of, time_limit
from bandit_envs.errors import InputError
lazy from bandit_agents.learned.presets import Preset
lazy from bandit_agents.players.base import Player

_QUICK_PLANS = 200  # up to this horizon, the rules that plan take seconds


class BanditProfile(PullProfile):
    """It knows the optimum for two drawn Bernoulli arms, and Lai and Robbins's bound for given ones."""

    def line_up(self, problem: Any) -> list[str]:
        known, names = problem.known, ["thompson", "kl-ucb", "ucb1", "epsilon-greedy", "greedy"]
        if isinstance(known.family, Bernoulli) and known.horizon <= _QUICK_PLANS:
            names = ["gittins", *names]
        exact = ["optimal"] if _has_optimum(problem) else []
        return [*exact, *names, *shipped(problem), "random"]

    def facts(self, problem: Any) -> dict[str, Any]:
        facts = super().facts(problem)
        if _has_optimum(problem):
            facts["optimum"] = optimum.two_arm_optimum(problem.known).regret
        if problem.arms.given:
            (means,) = problem.instance.examples()
            facts["asymptotic_bound"] = least_regret_rate(problem.known.family, means)
        return facts

    def exact_cost(self, env: gym.Env, player: Player) -> float | None:
        problem: Any = problem_of(env)
        is_whole = is_plain(env) and time_limit(env) is None
        if is_whole and _has_optimum(problem) and type(player.kernel) is optimum.TwoArmOptimal:
            return optimum.two_arm_optimum(problem.known).regret
        return None

    def solve(self, settings: dict[str, Any]) -> dict[str, Any]:
        counted = {"means", "instances", "arm_names"} & settings.keys()
        problem: Any = build_problem(Bandit, settings if counted else {"n_arms": 2} | settings)
        if problem.arms.given:
            return {"asymptotic_bound": self.facts(problem)["asymptotic_bound"]}
        if problem.arms.can_shuffle:
            raise InputError("The exact optimum is for arms drawn from a prior, not for instances.")
        problem.known.family.require_conjugate("for the exact optimum")
        best = optimum.two_arm_optimum(problem.known)
        return {"horizon": problem.horizon, "successes": best.successes, "regret": best.regret}

    def show_solution(self, solution: dict[str, Any], top: int) -> Lines:
        if "asymptotic_bound" in solution:
            yield f"In the long run, regret is at least {solution['asymptotic_bound']:.6g} ln t."
        else:
            yield f"The best policy for two arms and {solution['horizon']} pulls expects:"
            yield f"{solution['successes']:.6f} successes, and a regret of {solution['regret']:.6f}"

    def preset(self, problem: Any) -> Preset:
        lookahead = min(max(problem.horizon / 3, 10), 100)  # in pulls
        is_bernoulli = isinstance(problem.known.family, Bernoulli)
        can_plan = is_bernoulli and problem.horizon <= gittins.MAX_HORIZON
        return Preset(
            steps=4_000_000,
            scale=1.5 * problem.last_step.outcome_unit / lookahead,
            gamma=1 - 1 / lookahead,
            gae_lambda=0.6,
            policy_options={"always_sample": True},
            teacher="gittins" if can_plan else "thompson",
            rate_after_cloning=0.01,  # at more, a new critic teaches the clone to explore too little
        )


def _has_optimum(problem: Any) -> bool:
    """Whether two Bernoulli arms are drawn from a Beta prior, for a horizon within reach."""
    family = problem.known.family
    is_drawn = type(problem) is Bandit and not problem.arms.can_shuffle and family.is_conjugate
    is_small = problem.arms.count == 2 and problem.horizon <= optimum.MAX_HORIZON
    return is_drawn and is_small and isinstance(family, Bernoulli)
