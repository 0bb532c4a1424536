"""Results as sentences, with units, that say who won and by how much."""

import math
from collections.abc import Mapping

from bandit_agents.reports.results import Results


def amount(value: float) -> str:
    """A cost with no more digits than a student can use."""
    return f"{value:,.0f}" if abs(value) >= 10 else f"{value:.1f}"


def exact_verdict(costs: Mapping[str, float], unit: str) -> str:
    """Which of two players has the lower of these exact costs, in Markdown."""
    (first, least), (second, most) = sorted(costs.items(), key=lambda item: item[1])
    if most - least < 0.05:
        return f"**A tie:** {first} and {second} both average {amount(least)} {unit}."
    return f"{_win(first, least, second, most, unit)}."


def winner(results: Results, one: str, other: str) -> str | None:
    """Whichever of two players of a comparison does better by more than luck can explain."""
    table = results.summary
    first, second = sorted((one, other), key=table.mean_cost.get)
    if table.is_lower_bound[first]:
        # Its true cost is unknown, so it can win only by finishing far more of its games.
        lead = table.truncated[second] - table.truncated[first]
        return first if lead > 2 / math.sqrt(results.run["episodes"]) else None
    low, _ = results.differences(first).interval[second, first]
    return first if low > 0 else None


def verdict(results: Results, one: str, other: str, unit: str) -> str:
    """Which of two players of a comparison won, and by how much, in Markdown."""
    table, games = results.summary, results.run["episodes"]
    first, second = sorted((one, other), key=table.mean_cost.get)
    least, most = table.mean_cost[first], table.mean_cost[second]
    is_won = winner(results, one, other) is not None
    unfinished = " and ".join(
        f"{name} did not finish {round(table.truncated[name] * games):,} of {games:,} games"
        for name in (first, second)
        if table.is_lower_bound[name]
    )
    if is_won and table.is_lower_bound[first]:
        return f"**{_opening(first)} wins, by finishing more games:** {unfinished}."
    if is_won and unfinished:
        return (
            f"**{_opening(first)} wins by at least {amount(most - least)} {unit}:** it averages "
            f"{amount(least)}, while {unfinished}."
        )
    if unfinished:
        return f"**No score:** {unfinished}."
    if not is_won:
        return (
            f"**Too close to call:** {first} averages {amount(least)} {unit} and {second} "
            f"{amount(most)}, a gap that luck could explain in {games:,} games."
        )
    return f"{_win(first, least, second, most, unit)}, over {games:,} games."


def _win(first: str, least: float, second: str, most: float, unit: str) -> str:
    places = 0 if most - least >= 10 else 1
    least, most = round(least, places), round(most, places)  # so that the three figures add up
    return (
        f"**{_opening(first)} wins by {most - least:,.{places}f} {unit}:** it averages {least:,.{places}f}, "
        f"against {most:,.{places}f} for {second}"
    )


def _opening(name: str) -> str:
    return name[:1].upper() + name[1:]


def mark_guess(guess: str | None, answer: str) -> str:
    """What to tell a student who guessed this, or nothing, in Markdown."""
    if guess is None:
        return f"The answer to the guess: **{answer}**."
    if guess == answer:
        return f"You guessed right: **{answer}**."
    return f"You guessed *{guess}*. The answer is **{answer}**."
