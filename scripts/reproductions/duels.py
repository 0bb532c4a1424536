"""The thesis's chapter 4."""

from typing import Any

from bandit_agents import compare
from reproductions.page import STYLES, Page, cost, estimate, panels


def _curves(axes: Any, results: Any) -> None:
    for (agent, curve), style in zip(
        results.curves.groupby("agent", sort=False), STYLES, strict=False
    ):
        axes.plot(curve.step, curve.mean_cost, label=agent, **style)
        axes.fill_between(
            curve.step, curve.low, curve.high, color=style["color"], alpha=0.15, linewidth=0
        )
    axes.set(xlabel="duels", ylabel="mean regret, with its 95% band")
    axes.legend()


def _weak_regret(page: Page, runs: int, horizon: int, printed: str, **settings: Any) -> None:
    results = compare(
        "CondorcetDuel",
        ["btw", "mbtw", "ws-w"],
        page.runs(runs),
        horizon=page.horizon(horizon),
        **settings,
    )
    costs = results.episodes.groupby("agent").cost
    saving = 1 - costs.mean() / costs.mean()["ws-w"]
    rows = (
        (
            f"`{agent}`",
            cost(row, 0),
            f"{costs.std()[agent]:,.0f}",
            f"{saving[agent]:.0%}",
            printed if agent == "mbtw" else "",
        )
        for agent, row in results.summary.iterrows()
    )
    page.table(["agent", "weak regret", "standard deviation", "below `ws-w`", "printed"], rows)
    figure, (left, right) = panels(2)
    _curves(left, results)
    right.bar(costs.std().index, costs.std(), color=[style["color"] for style in STYLES])
    right.set(ylabel="standard deviation of the final regret")
    page.picture(figure, "Weak regret over time, and its spread at the end")


def figure_4_1(page: Page) -> None:
    """Figure 4.1: weak regret with 100 arms"""
    _weak_regret(page, 2000, 10**5, "51% below", n_arms=100)


def figure_4_2(page: Page) -> None:
    """Figure 4.2: weak regret with 1000 arms"""
    _weak_regret(page, 100, 10**6, "a larger lead than with 100 arms", n_arms=1000, margin=0.05)


def _strong_regret(page: Page, prior: str) -> None:
    agents = {
        "Thompson, Metropolis": "bt-thompson:sampler=metropolis",
        "Thompson, Gibbs": "bt-thompson",
    }
    agents |= {"ws-s, b = 1.1": "ws-s:b=1.1", "ws-s, tuned": "ws-s"} | {
        name: name for name in ("rucb", "rcs", "dts", "dts+")
    }
    results = compare(
        "BradleyTerryDuel",
        agents,
        page.runs(200),
        regret="strong",
        prior=prior,
        horizon=page.horizon(10**5),
    )
    paired = results.differences("Thompson, Metropolis").droplevel("baseline")
    rows = (
        (
            agent,
            cost(row, 0),
            estimate(*paired.loc[agent, ["difference", "std_error"]], 0)
            if agent in paired.index
            else "",
        )
        for agent, row in results.summary.iterrows()
    )
    page.table(["agent", "strong regret", "less the thesis's Thompson (paired)"], rows)
    figure, axes = panels(1)
    _curves(axes, results)
    axes.set(xscale="log", xlim=(100, None), ylim=(0, None))
    page.picture(figure, "Strong regret over time")


def figure_4_3(page: Page) -> None:
    """Figure 4.3: strong regret with exponential strengths"""
    _strong_regret(page, "expon")


def figure_4_4(page: Page) -> None:
    """Figure 4.4: strong regret with uniform strengths"""
    _strong_regret(page, "uniform")


def table_4_1(page: Page) -> None:
    """Table 4.1: naming the best of eight duelers"""
    printed = {
        "mgrr:tight=true": (0.967, "208 ± 1.6"),
        "knockout": (0.995, "446 ± 0.4"),
        "select": (0.997, "9,797 ± 4.3"),
    }
    names, runs = [*printed, "mgrr", "grr", "betting"], page.runs(100_000)
    summary = compare("BestDueler", names, runs, strengths=[0.2] * 7 + [0.4], epsilon=1 / 6).summary
    rows = []
    for name in names:
        right, (accuracy, games) = summary.accuracy[name], printed.get(name, ("", ""))
        rows.append(
            (
                f"`{name}`",
                accuracy,
                estimate(right, (right * (1 - right) / runs) ** 0.5, 4),
                games,
                cost(summary.loc[name]),
            )
        )
    page.table(["agent", "printed accuracy", "ours", "printed games", "ours"], rows)
