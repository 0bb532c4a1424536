"""The shipped networks beside the best rules, on sizes and seeds that they were not trained on."""

from typing import Any

import pandas as pd

from bandit_agents import compare
from bandit_envs.dueling.known import REGRETS, WINNERS
from bandit_envs.rendering.figures import new_figure
from reproductions.page import Page, cost
from reproductions.rivals import best_of, costs, published, ratio

_TOP_TWO = ["eb-tci", "eb-tci:beta=adaptive", "ttts", "ttts:beta=adaptive"]
_SEARCHES = {
    "BestArm": [*_TOP_TWO, "track-and-stop", "kl-lucb"],
    "BayesianBestArm": [*_TOP_TWO, "ttps", "ttvs"],
    "FixedBudget": [*_TOP_TWO, "ttvs", "ucb-e", "sequential-halving", "successive-rejects"],
}


def _mean(column: pd.Series) -> str:
    return f"{column.mean():,.0f}" if column.mean() >= 100 else f"{column.mean():.3g}"


def _cells(ours: pd.Series, theirs: pd.Series, places: int = 2) -> list[str]:
    return [f"`{theirs.name}` {_mean(theirs)}", ratio(ours, theirs, places)]


def _duel_sizes(id: str, kind: str) -> list[tuple[int, int, int, int]]:
    """Arms, horizon, episodes, and the fewer episodes of the published rules, which are slow."""
    sizes = [(5, 200, 20_000, 10_000), (20, 2000, 2000, 400)]
    if kind != "weak":
        return [*sizes, (100, 20_000, 160, 24)]
    # Weak regret is over sooner, and varies more.
    between = [(50, 5000, 600, 100)] if id == "CondorcetDuel" else []
    return [*sizes, *between, (100, 10_000, 1000, 120)]


def duels(page: Page) -> None:
    """`learned` in duels: mean regret"""
    cases = [
        (id, "regret", regret) for id in ("CondorcetDuel", "BradleyTerryDuel") for regret in REGRETS
    ]
    cases += [("GeneralDuel", "winner", winner) for winner in WINNERS]
    rows = []
    for id, name, kind in cases:
        for n_arms, horizon, runs, fewer in _duel_sizes(id, kind)[: 1 if page.quick else None]:
            settings = {name: kind, "n_arms": n_arms, "horizon": horizon}
            ours = costs(id, ["learned"], page.runs(runs), settings)["learned"]
            rule = best_of(id, ["condorcet-bayes"], page.runs(runs), settings)
            best = best_of(id, published(id), page.runs(fewer), settings)
            case = [f"{id}, {kind}" if n_arms == 5 else "", f"{n_arms}; {horizon:,}"]
            rows.append([*case, _mean(ours), ratio(ours, rule), *_cells(ours, best)])
    header = ["problem", "arms; horizon", "`learned`", "over `condorcet-bayes`", "best published"]
    page.table([*header, "over that"], rows)


def headline(page: Page) -> None:
    """Strong regret on 100 drawn Condorcet arms"""
    ours = {"learned (ours)": "learned", "condorcet-bayes (ours)": "condorcet-bayes"}
    agents = ours | {name: name for name in ("self-sparring", "ws-s", "dts")}
    settings = {"n_arms": 100, "regret": "strong", "horizon": page.horizon(20_000)}
    results = compare("CondorcetDuel", agents, page.runs(200), **settings)
    page.table(
        ["agent", "regret"], [(name, cost(row, 0)) for name, row in results.summary.iterrows()]
    )
    figure = new_figure(9.6, 4.4)
    axes = figure.add_subplot()
    results.plot(ax=axes, logy=False)
    axes.legend(axes.lines, results.summary.index, handlelength=3.5, frameon=False)
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.set(title="Dueling bandits with 100 arms: strong regret, with 95% bands", xlabel="duels")
    page.picture(figure, "Regret over time")


def _other_cases() -> list[tuple[str, dict[str, Any], int, list[str]]]:
    """The id, settings, episodes and rivals of each."""
    bandits = [(5, 10, 100_000), (5, 100, 50_000), (5, 500, 20_000), (20, 200, 10_000)]
    bandits += [(50, 10, 50_000), (50, 100, 20_000), (50, 500, 4000)]
    cases: list[tuple[str, dict[str, Any], int, list[str]]] = [
        ("Bandit", {"n_arms": n_arms, "horizon": horizon}, runs, ["gittins"])
        for n_arms, horizon, runs in bandits
    ]
    for id, sizes in {
        "BestArm": [(5, 10_000), (20, 500), (50, 1000)],
        "BayesianBestArm": [(5, 10_000), (20, 1000), (50, 400)],
        "FixedBudget": [(5, 40_000), (20, 10_000), (50, 4000)],
    }.items():
        cases += [(id, {"n_arms": n_arms}, runs, _SEARCHES[id]) for n_arms, runs in sizes]
    for n_arms, runs in [(5, 10_000), (20, 2000), (100, 300)]:
        cases.append(("BestDueler", {"n_arms": n_arms}, runs, ["betting"]))
    for alpha in (0.02, 0.05, 0.1, 0.2):
        cases.append(("ReservoirStreak", {"alpha": alpha}, 200_000, ["optimal"]))
    cases.append(("Reservoir", {"alpha": 0.05}, 100_000, ["optimal"]))
    for horizon in (100, 500, 1000, 2000):
        cases.append(("ReservoirRegret", {"horizon": horizon}, 40_000, ["optimal"]))
    return cases


def others(page: Page) -> None:
    """`learned` on the other problems: mean cost"""
    rows = []
    for id, settings, runs, rivals in _other_cases():
        if page.quick and settings.get("n_arms", 0) > 5:
            continue
        ours = costs(id, ["learned"], page.runs(runs), settings)["learned"]
        best = best_of(id, rivals, page.runs(runs), settings)
        shown = ", ".join(f"{name}={value}" for name, value in settings.items())
        rows.append([id, shown, f"{runs:,}", _mean(ours), *_cells(ours, best, 3)])
    page.table(["problem", "settings", "episodes", "`learned`", "best rule", "ratio"], rows)
