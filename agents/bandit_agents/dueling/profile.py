"""The profiles of the problems of dueling with little regret."""

import math
from collections.abc import Mapping
from os import PathLike
from typing import Any

import numpy as np

from bandit_agents.profile import Profile, arm_numbers, shipped
from bandit_envs.dueling.bound import regret_constant
from bandit_envs.dueling.instances import implied_preferences
from bandit_envs.dueling.known import WINNERS
lazy from bandit_agents.bradley_terry.instances import as_preferences, as_strengths, read_duels
lazy from bandit_agents.learned.presets import Preset

#: About what a random duel costs on five drawn arms, where that is far from 1.
_BLIND_REGRETS = {"copeland": 0.3, "borda": 0.1}


class DuelProfile(Profile):
    """For any problem whose `known` is a `KnownDuels`, and that has no data reader."""

    def line_up(self, problem: Any) -> list[str]:
        return [*self.rules(problem), *shipped(problem), "random"]

    def rules(self, problem: Any) -> list[str]:
        """The hand-crafted part of the line-up."""
        regret, n_arms = problem.known.regret, problem.known.n_arms
        ours = ["condorcet-bayes"] if n_arms <= 1000 else []
        if regret == "weak":
            sampling = ["bt-thompson"] if n_arms <= 30 else []
            return [*ours, "btw", "mbtw", "ws-w", *sampling]
        if regret == "borda":
            return ["borda-elimination"]
        if regret == "copeland":
            sampling = ["dts", "dts+"] if n_arms <= 100 else []
            return [*sampling, "ccb", "savage"]
        if regret == "top_two":
            return [*ours, "bt-thompson", "mbtw", "ws-w"]
        tuned = ["ws-s"] if problem.known.horizon else []
        sampling = ["bt-thompson", "self-sparring", "dts", "dts+"] if n_arms <= 100 else []
        return [*ours, *tuned, *sampling, "rucb", "rcs", "rmed1", "rmed2"]

    def preset(self, problem: Any) -> Preset:
        regret = problem.known.regret
        if regret == "weak":
            steps, scale, gamma, gae_lambda = 8_000_000, 0.1, 0.97, 0.6
        else:
            steps, scale, gamma, gae_lambda = 10_000_000, 6 / problem.typical_steps, 1.0, 0.9
        return Preset(
            steps=steps,
            scale=scale / _BLIND_REGRETS.get(regret, 1.0),
            gamma=gamma,
            gae_lambda=gae_lambda,
            policy_options={"always_sample": True},
            teacher="self-sparring" if regret in WINNERS else "condorcet-bayes",
            steps_after_cloning=0.06,
            pays_at_once=True,
        )

    def instructions(self, problem: Any) -> str:
        return f"Type two arms to duel, as in: 0 {problem.known.n_arms - 1}."

    def read_move(self, problem: Any, typed: str) -> int | None:
        numbers = arm_numbers(problem)
        pair = [part.strip() for part in typed.split("," if "," in typed else None)]
        if len(pair) != 2 or not set(pair) <= numbers.keys():
            return None
        return numbers[pair[0]] * problem.known.n_arms + numbers[pair[1]]


class GeneralProfile(DuelProfile):
    """Reads a file as a preference matrix."""

    def read_instance(
        self, path: str | PathLike[str], columns: Mapping[str, str] | None, encoding: str
    ) -> dict[str, Any]:
        return {"preferences": as_preferences(read_duels(path, columns, encoding))}


class CondorcetProfile(GeneralProfile):
    """Knows the bound on a given matrix."""

    def facts(self, problem: Any) -> dict[str, Any]:
        facts = super().facts(problem)
        if _has_bound(problem):
            facts |= _bound(problem.instance.matrix)
        return facts


class BradleyTerryProfile(DuelProfile):
    """Reads a file as strengths, and knows the bound on given ones."""

    def facts(self, problem: Any) -> dict[str, Any]:
        facts = super().facts(problem)
        if _has_bound(problem):
            facts |= _bound(implied_preferences(problem.instance.given))
        return facts

    def read_instance(
        self, path: str | PathLike[str], columns: Mapping[str, str] | None, encoding: str
    ) -> dict[str, Any]:
        return {"strengths": as_strengths(read_duels(path, columns, encoding))}


def _has_bound(problem: Any) -> bool:
    return problem.arms.given and problem.known.regret == "average"


def _bound(matrix: np.ndarray) -> dict[str, float]:
    """Komiyama's constant, unless the best two are so close that their chance rounds to 1/2."""
    constant = regret_constant(matrix)
    return {"asymptotic_bound": constant} if math.isfinite(constant) else {}
