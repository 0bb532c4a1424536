"""The profile of `BestDueler`."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

from bandit_agents.dueling.profile import DuelProfile
from bandit_agents.profile import arm_numbers, shipped
lazy from bandit_agents.bradley_terry.instances import read_duels
lazy from bandit_agents.learned.presets import Preset


class BestDuelerProfile(DuelProfile):
    """Duels are typed as for regret, and end with an answer."""

    def line_up(self, problem: Any) -> list[str]:
        if problem.known.epsilon is None:
            return ["race", "random"]
        return ["betting", "race", "grr", "mgrr", "knockout", "select", *shipped(problem), "random"]

    def preset(self, problem: Any) -> Preset:
        typical = problem.typical_steps
        if problem.known.epsilon:
            return Preset(
                steps=4_000_000,
                scale=5 / typical,
                gamma=1.0,
                gae_lambda=0.8,
                potential=("belief", typical / 2),
                policy_options={"always_sample": True, "waits_for_test": True},
                patience=4,
                teacher="learned",
                steps_after_cloning=0.15,
            )
        # With no margin there is no test to wait for, so only the penalty keeps errors down.
        penalty = min(problem.penalty, 0.4 * typical / problem.delta)
        return Preset(
            steps=4_000_000,
            scale=5 / max(penalty, typical),
            gamma=1.0,
            gae_lambda=0.8,
            potential=("belief", penalty),
            policy_options={"always_sample": True},
            penalty=penalty,
            patience=2,
            ppo={"batch_size": 1024},
        )

    def read_instance(
        self, path: str | PathLike[str], columns: Mapping[str, str] | None, encoding: str
    ) -> dict[str, Any]:
        instance = read_duels(path, columns, encoding)
        return {"preferences" if instance.ndim == 2 else "strengths": instance}

    def instructions(self, problem: Any) -> str:
        return f"{super().instructions(problem)} To answer, type: name 0."

    def read_move(self, problem: Any, typed: str) -> int | None:
        if not typed.startswith("name "):
            return super().read_move(problem, typed)
        n = problem.known.n_arms
        answer = (arm_numbers(problem) | {"nobody": n}).get(typed.removeprefix("name ").strip())
        return None if answer is None else n * n + answer
