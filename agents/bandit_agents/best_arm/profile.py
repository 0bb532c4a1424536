"""The profiles of the two best-arm problems, and what all problems of pulling arms share."""

import dataclasses
from collections.abc import Mapping
from os import PathLike
from typing import Any

import numpy as np

from bandit_agents.profile import Profile, arm_numbers, shipped
from bandit_agents.reports.text import Lines, table
from bandit_envs.best_arm import Complexity, complexity
from bandit_envs.core import checks
from bandit_envs.core.arms import Arms
from bandit_envs.rendering.text import printable
lazy from bandit_agents.best_arm.race import ArmRace
lazy from bandit_agents.data.means import read_means
lazy from bandit_agents.learned.presets import Preset

#: Solved when no means are given.
RUSSO_MEANS = [0.1, 0.2, 0.3, 0.4, 0.5]


class PullProfile(Profile):
    """For any problem whose actions pull arms: it reads means, and reports shares of pulls."""

    def facts(self, problem: Any) -> dict[str, Any]:
        ranks = [f"rank {rank + 1}" for rank in range(problem.arms.count)]
        arms = list(problem.arms.names) if problem.arms.given else ranks
        return super().facts(problem) | {"arms": arms}

    def read_instance(
        self, path: str | PathLike[str], columns: Mapping[str, str] | None, encoding: str
    ) -> dict[str, Any]:
        return {"means": read_means(path, columns, encoding)}

    def instructions(self, problem: Any) -> str:
        return f"Type an arm to pull, 0 to {problem.known.n_arms - 1}."

    def read_move(self, problem: Any, typed: str) -> int | None:
        return arm_numbers(problem).get(typed)


class ArmProfile(PullProfile):
    """What the problems of fixed confidence share."""

    #: Whether the error is at most delta on every instance, so that the lower bound on pulls applies.
    keeps_delta_everywhere = False

    def line_up(self, problem: Any) -> list[str]:
        known, family = problem.known, problem.known.family
        if known.top > 1:
            names = ["eb-tci", "kl-lucb", "round-robin", *shipped(problem)]
            return names if known.agent_stops else [*names, "random"]
        names = ["ttts", "ttts:beta=adaptive", "eb-tci", "eb-tci:beta=adaptive"]
        names += ["track-and-stop", "kl-lucb", "round-robin"]
        if known.n_arms <= 100:
            names.append("ttps")
            if family.has_finite_mean:
                names.append("ttvs")
        if problem.budget:
            names.append("thompson")
        names += shipped(problem)
        return names if known.agent_stops else [*names, "random"]

    def facts(self, problem: Any) -> dict[str, Any]:
        facts = super().facts(problem)
        if hardness := _hardness(problem):
            facts["optimal_shares"] = hardness.allocation.tolist()
            if self.keeps_delta_everywhere:
                facts["lower_bound"] = hardness.lower_bound
        return facts

    def solve(self, settings: dict[str, Any]) -> dict[str, Any]:
        settings = {"means": RUSSO_MEANS} | settings
        names = settings.pop("arm_names", None)
        checks.keywords("setting", complexity, settings)
        hardness, means = complexity(**settings), settings["means"]
        arms = Arms(None, means, names, None, default=0, limit=len(hardness.allocation))
        return {"arms": arms.names, "means": list(means), **dataclasses.asdict(hardness)}

    def show_solution(self, solution: dict[str, Any], top: int) -> Lines:
        beta, n_arms = solution["beta"], len(solution["arms"])
        shown = sorted(np.argsort(-np.array(solution["means"]), kind="stable")[:top])
        yield from table(
            {
                "arm": [printable(solution["arms"][arm], 40) for arm in shown],
                "mean": [f"{solution['means'][arm]:.6g}" for arm in shown],
                "optimal share": [f"{solution['allocation'][arm]:.5f}" for arm in shown],
                f"at beta={beta:g}": [f"{solution['allocation_beta'][arm]:.5f}" for arm in shown],
            }
        )
        if len(shown) < n_arms:
            yield f"\nShowing the best {len(shown):,} of {n_arms:,} arms; --json has them all."
        yield f"\nGamma*: {solution['gamma']:.6g}"
        yield f"Gamma*_beta at beta={beta:g}: {solution['gamma_beta']:.6g}"
        yield f"With equal shares: {solution['gamma_uniform']:.6g}"
        yield f"Lower bound on expected pulls: {solution['lower_bound']:,.1f}"

    def instructions(self, problem: Any) -> str:
        pulling, top = super().instructions(problem), problem.known.top
        if not problem.known.agent_stops:
            return pulling
        return f"{pulling} To {'answer' if top == 1 else f'name each of {top}'}, type: name 0."

    def read_move(self, problem: Any, typed: str) -> int | None:
        if not typed.startswith("name "):
            return super().read_move(problem, typed)
        answer = super().read_move(problem, typed.removeprefix("name ").strip())
        return None if answer is None else problem.known.n_arms + answer


class BestArmProfile(ArmProfile):
    """Its test has a proven error rate."""

    keeps_delta_everywhere = True

    def line_up(self, problem: Any) -> list[str]:
        racing = [] if ArmRace.objection_to(problem.known) else ["race"]
        return [*racing, *super().line_up(problem)]

    def preset(self, problem: Any) -> Preset:
        # A slight chance of answering at every step adds up to more errors than delta.
        waits = problem.agent_stops and not problem.tolerance
        return Preset(
            steps=5_000_000,
            scale=20 / problem.typical_steps,
            gamma=0.97,
            gae_lambda=0.8,
            potential=("progress", problem.typical_steps),
            policy_options={"always_sample": True, "waits_for_test": waits},
            n_envs=128,  # fewer envs get further into long episodes
            ppo={"n_steps": 128},
            teacher="eb-tci",
            steps_after_cloning=0.15,
        )


class BayesianProfile(ArmProfile):
    """Under a budget, its delta is only an aim: a guess at the budget promises nothing."""

    def preset(self, problem: Any) -> Preset:
        return Preset(
            steps=1_500_000,
            scale=5 / problem.typical_steps,
            gamma=1.0,
            gae_lambda=0.8,
            potential=("p_best", problem.typical_steps),
            policy_options={"always_sample": True},
            ppo={"n_epochs": 4},
        )

    def facts(self, problem: Any) -> dict[str, Any]:
        facts = super().facts(problem)
        if problem.budget:
            facts["aim"] = facts.pop("delta")
        return facts


def _hardness(problem: Any) -> Complexity | None:
    """Of given means with one best arm, which must be named exactly."""
    if not problem.arms.given or problem.tolerance or problem.known.top > 1:
        return None
    (means,), settings = problem.instance.examples(), problem.known.settings
    if (means == means.max()).sum() > 1:
        return None
    return complexity(means, settings["family"], problem.delta, sigma=settings["sigma"])
