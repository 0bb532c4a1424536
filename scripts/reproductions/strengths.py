"""The thesis's chapter 5: eight players, and four games for each pair, under its Exp(1) prior."""

import contextlib
import math
from collections.abc import Callable

import numpy as np
from scipy import stats

from bandit_agents.bradley_terry import fit
from bandit_envs import InputError
from reproductions.page import Page, estimate

DRAWS = {"stratified": math.factorial(8), "importance": 5000, "mm": None, "gibbs": 2000}


def _league(strengths: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    wins = np.triu(rng.binomial(4, strengths[:, None] / np.add.outer(strengths, strengths)), 1)
    return wins + np.triu(4 - wins, 1).T


def _errors(page: Page, draw: Callable[..., np.ndarray], printed: list[object]) -> None:
    rng = np.random.default_rng(0)
    errors: dict[str, list[float]] = {method: [] for method in DRAWS}
    for seed in range(page.runs(1000)):
        strengths = draw(rng, size=8)
        wins = _league(strengths, rng)
        for method, draws in DRAWS.items():
            with contextlib.suppress(InputError):  # the likelihood has no maximum
                prior = None if method == "mm" else "exponential"
                shares = fit(wins, method, seed, prior=prior, draws=draws).strengths
                errors[method].append(np.sum((shares - strengths / strengths.sum()) ** 2))
    rows = (
        (f"`{method}`", value, estimate(np.mean(own), stats.sem(own), 5), len(own))
        for (method, own), value in zip(errors.items(), printed, strict=True)
    )
    page.table(["method", "printed squared error", "ours", "data sets"], rows)


def table_5_1(page: Page) -> None:
    """Table 5.1: estimating exponential strengths"""
    _errors(page, np.random.Generator.exponential, [0.02178, 0.02107, 0.03378, ""])


def table_5_2(page: Page) -> None:
    """Table 5.2: estimating uniform strengths"""
    _errors(page, np.random.Generator.uniform, [0.01449, "0.01560", 0.02498, ""])


def table_5_3(page: Page) -> None:
    """Table 5.3: the mean probability of being strongest"""
    rng, strengths = np.random.default_rng(0), np.array([12, 8, 7, 5, 4, 4, 2, 1])
    leagues = [_league(strengths, rng) for _ in range(page.runs(1000))]
    columns = []
    for method in ("raw", "gibbs"):
        chances = [
            fit(wins, method, seed, prior="exponential", draws=10_000).table.p_best.sort_index()
            for seed, wins in enumerate(leagues)
        ]
        columns.append(
            [
                estimate(*pair, 5)
                for pair in zip(np.mean(chances, 0), stats.sem(chances), strict=True)
            ]
        )
    printed = "0.5207", "0.2182", "0.1558", "0.0554", "0.0245", "0.0240", "0.0010", "0.00002"
    page.table(
        ["strength", "printed", "`raw`", "`gibbs`"], zip(strengths, printed, *columns, strict=True)
    )
