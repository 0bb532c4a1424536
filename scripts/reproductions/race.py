"""`race` beside the other rules whose error is proven."""

from typing import Any

import numpy as np

from bandit_agents import compare
from bandit_agents.dueling.pairs import divergence_from_half
from bandit_envs.dueling.instances import implied_preferences
from bandit_envs.dueling.named import looked_up
from reproductions.page import Page, cost

DELTA = 0.05
PROVEN = ["eb-tci:beta=adaptive", "eb-tci", "track-and-stop"]
GAUSSIAN = {"family": "gaussian"}
#: A label, the episodes, and the settings. A star marks those that the constants were chosen on.
ARMS: list[tuple[str, int, dict[str, Any]]] = [
    ("5 drawn *", 20_000, {}),
    ("5 drawn, Gaussian *", 3000, GAUSSIAN),
    ("0.1, 0.2, 0.3, 0.4, 0.5 *", 2000, {"means": [0.1, 0.2, 0.3, 0.4, 0.5]}),
    ("0.5 and 19 at 0.4 *", 400, {"means": [0.5] + [0.4] * 19}),
    ("0.05, 0.04, 0.04 *", 300, {"means": [0.05, 0.04, 0.04]}),
    ("0.5, 0.48 *", 300, {"means": [0.5, 0.48]}),
    ("20 drawn", 200, {"n_arms": 20}),
    ("0.95, 0.9, 0.9, 0.8", 1000, {"means": [0.95, 0.9, 0.9, 0.8]}),
    ("Gaussian 0, 0.25, 0.5, 0.75, 1", 1000, GAUSSIAN | {"means": [0, 0.25, 0.5, 0.75, 1]}),
    (
        "Gaussian 1, 0.7, 0; sigma 1, 2, 0.5",
        500,
        GAUSSIAN | {"means": [1, 0.7, 0], "sigma": [1, 2, 0.5]},
    ),
    ("5 drawn, Poisson", 500, {"family": "poisson"}),
    ("5 at 0.5; tolerance 0.05 *", 200, {"means": [0.5] * 5, "tolerance": 0.05}),
    ("50 drawn; tolerance 0.05 *", 200, {"n_arms": 50, "min_gap": 0, "tolerance": 0.05}),
]
DUELS: list[tuple[str, int, dict[str, Any]]] = [
    ("Table 4.1: strengths 2 and 7 at 1 *", 10_000, {"strengths": [2] + [1] * 7}),
    ("Strengths 2 and 63 at 1 *", 500, {"strengths": [2] + [1] * 63}),
    ("20 strengths, each 0.8 of the last *", 1000, {"strengths": 0.8 ** np.arange(20)}),
    ("8 drawn", 5000, {}),
    ("1000 drawn", 50, {"n_arms": 1000}),
    ("`arxiv`", 1000, {"preferences": "arxiv"}),
    ("`cyclic`", 2000, {"preferences": "cyclic"}),
    ("`arithmetic`", 1000, {"preferences": "arithmetic"}),
]


def _arms_row(label: str, episodes: int, settings: dict[str, Any]) -> list[str]:
    agents = ["race", *PROVEN]
    results = compare("BestArm", agents, episodes, stopping="agent", delta=DELTA, **settings)
    summary, bound = results.summary, results.facts.get("lower_bound")
    share = summary.mean_cost["race"] / summary.mean_cost[PROVEN].min()
    return [
        label,
        *(cost(summary.loc[agent], 0) for agent in agents),
        f"{bound:,.0f}" if bound else "",
        f"{share:.2f}",
        f"{1 - summary.accuracy['race']:.4f}",
    ]


def _duel_bound(settings: dict[str, Any]) -> str:
    """Any rule must show each loser to be beaten, at best by the arm that beats it most surely."""
    if "strengths" in settings:
        preferences = implied_preferences(np.array(settings["strengths"], float))
    elif "preferences" in settings:
        preferences = np.array(looked_up(settings["preferences"]))
    else:
        return ""
    worst = np.sort(preferences.min(1))[:-1]
    needed = (1 - 2 * DELTA) * np.log((1 - DELTA) / DELTA)
    return f"{sum(needed / divergence_from_half(chance) for chance in worst):,.0f}"


def _duels_row(label: str, episodes: int, settings: dict[str, Any]) -> list[str]:
    settings = settings | {"delta": DELTA}
    ours = compare("BestDueler", ["race"], episodes, margin_known=False, **settings).summary.iloc[0]
    told = compare("BestDueler", ["betting", "mgrr"], episodes, **settings).summary
    theirs = (cost(told.loc[agent], 0) for agent in ("betting", "mgrr"))
    return [label, cost(ours, 0), _duel_bound(settings), f"{1 - ours.accuracy:.4f}", *theirs]


def tables(page: Page) -> None:
    """Race: pulls and duels at delta 0.05"""
    agents = [f"`{agent}`" for agent in ("race", *PROVEN)]
    page.table(
        ["arms", *agents, "lower bound", "`race` over the best", "its error"],
        (_arms_row(label, page.runs(runs), settings) for label, runs, settings in ARMS),
    )
    page.table(
        ["duelers", "`race`", "lower bound", "its error", "`betting`, told", "`mgrr`, told"],
        (_duels_row(label, page.runs(runs), settings) for label, runs, settings in DUELS),
    )
