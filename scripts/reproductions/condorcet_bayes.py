"""`condorcet-bayes` beside the best of the published rules."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bandit_envs.dueling.instances import implied_preferences
from bandit_envs.dueling.known import REGRETS
from reproductions.page import Page, estimate
from reproductions.rivals import best_of, costs, published, ratio

OURS = "condorcet-bayes"
#: At 1000 arms the samplers take a minute or more an episode.
_TOO_SLOW = ("bt-thompson", "self-sparring", "dts", "dts+")


def narrow_winner(n_arms: int, margin: float) -> np.ndarray:
    """Each arm is twice as strong as the next, but the last beats them all by a little."""
    matrix = implied_preferences(0.5 ** np.arange(n_arms))
    matrix[-1, :-1], matrix[:-1, -1] = 0.5 + margin, 0.5 - margin
    return matrix


def _cases() -> Iterator[tuple[str, str, int, int, dict[str, Any]]]:
    """The title, id, horizon, episodes and other settings of each. A star marks the held-out."""
    for n_arms, horizon, runs in (
        (5, 200, 10_000),
        (10, 1000, 4000),
        (20, 10**4, 600),
        (40, 4 * 10**4, 200),
        (100, 10**5, 60),
    ):
        star = " *" if n_arms in (10, 40) else ""
        yield f"Condorcet, {n_arms} arms{star}", "CondorcetDuel", horizon, runs, {"n_arms": n_arms}
    yield "Condorcet, 1000 arms *", "CondorcetDuel", 10**6, 60, {"n_arms": 1000, "margin": 0.05}
    for n_arms, prior, horizon, runs in (
        (5, "expon", 200, 10_000),
        (8, "uniform", 1000, 4000),
        (20, "expon", 20_000, 400),
        (30, "lognorm(1)", 5000, 600),
        (50, "expon", 20_000, 200),
    ):
        title = f"Bradley-Terry, {n_arms} arms, `{prior}`{'' if n_arms in (5, 20) else ' *'}"
        yield title, "BradleyTerryDuel", horizon, runs, {"n_arms": n_arms, "prior": prior}
    for name, runs in (("arxiv", 4000), ("cyclic", 1000), ("arithmetic", 1000)):
        yield f"`{name}`", "CondorcetDuel", 10**4, runs, {"preferences": name}
    yield "A narrow winner", "CondorcetDuel", 20_000, 400, {"preferences": narrow_winner(12, 0.07)}


def _row(id: str, runs: int, settings: dict[str, Any]) -> list[str]:
    left_out = _TOO_SLOW if settings.get("n_arms") == 1000 else ()
    best = best_of(id, [name for name in published(id) if name not in left_out], runs, settings)
    ours = costs(id, [OURS], runs, settings)[OURS]
    places = 1 if ours.mean() < 100 else 0
    return [
        f"{ours.mean():,.{places}f} ({ours.quantile(0.99):,.0f})",
        f"`{best.name}` {best.mean():,.{places}f} ({best.quantile(0.99):,.0f})",
        ratio(ours, best),
    ]


def against_published(page: Page) -> None:
    """`condorcet-bayes` and the best published rule: mean regret (99th percentile)"""
    rows = []
    for title, id, horizon, runs, settings in _cases():
        if page.quick and settings.get("n_arms", 0) > 20:
            continue
        for regret in ["weak"] if settings.get("n_arms") == 1000 else REGRETS:
            if title == "`cyclic`" and regret == "top_two":
                continue  # it has no second best
            given = settings | {"regret": regret, "horizon": page.horizon(horizon)}
            case = f"{title}; {horizon:,}; {runs:,}" if regret == "weak" else ""
            rows.append([case, regret, *_row(id, page.runs(runs), given)])
    page.table(["instance; horizon; episodes", "regret", "ours", "best published", "ratio"], rows)


def growth(page: Page) -> None:
    """The regret of `condorcet-bayes` as the horizon grows"""
    horizons = [10**power for power in range(3, 6 if page.quick else 8)]
    cases: dict[str, dict[str, Any]] = {
        "Condorcet, 20 arms, margin 0.05": {"n_arms": 20, "margin": 0.05},
        "`arxiv`": {"preferences": "arxiv"},
    }
    rows = []
    for regret in ("weak", "strong"):
        for title, settings in cases.items():
            row = [title, regret]
            for horizon in horizons:
                given = settings | {"regret": regret, "horizon": horizon}
                regrets = costs("CondorcetDuel", [OURS], page.runs(200), given)[OURS]
                row.append(estimate(regrets.mean(), regrets.sem(), 0))
            rows.append(row)
    page.table(["instance", "regret", *(f"{horizon:,}" for horizon in horizons)], rows)
