"""The profile of `FixedBudget-v0`."""

from typing import Any

from bandit_agents.best_arm.profile import PullProfile
from bandit_agents.profile import shipped
lazy from bandit_agents.learned.presets import Preset


class FixedBudgetProfile(PullProfile):
    """Every agent takes as many pulls, and its cost is how good its answer is."""

    def line_up(self, problem: Any) -> list[str]:
        for_one = ["ucb-e", "ttts"] if problem.known.top == 1 else []
        rules = ["sequential-halving", "successive-rejects", *for_one, "eb-tci", "round-robin"]
        return [*rules, *shipped(problem)]

    def facts(self, problem: Any) -> dict[str, Any]:
        return super().facts(problem) | {"cost_scores_answer": True}

    def preset(self, problem: Any) -> Preset:
        known = problem.known
        # Gaps between means are a fraction of an outcome's spread.
        unit = 1.0 if known.loss == "error" else known.family.unit / 8
        return Preset(
            steps=4_000_000,
            scale=2 / unit,
            gamma=1.0,
            gae_lambda=0.93,
            potential=("progress", 0.4 * unit),
            policy_options={"always_sample": True},
            teacher="eb-tci",
            steps_after_cloning=0.15,
            # At a higher rate the shaping, with a new critic, teaches the clone to neglect the runner-up.
            rate_after_cloning=0.001,
        )

    def instructions(self, problem: Any) -> str:
        known = problem.known
        best = "best arm" if known.top == 1 else f"{known.top} best arms, one at a time"
        return f"{super().instructions(problem)} After {known.budget:,} pulls, type the {best}."
