"""Results as sentences, with units, that say who won and by how much."""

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
    """Whichever of two players of a comparison costs less than luck can explain."""
    table = results.summary
    first, second = sorted((one, other), key=table.mean_cost.get)
    low, _ = results.differences(first).interval[second, first]
    # The true cost of a player with games cut off is higher than it looks, so it cannot win.
    return first if low > 0 and not table.is_lower_bound[first] else None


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
    if unfinished and is_won:
        return (
            f"**{_opening(first)} wins:** it averages {amount(least)} {unit}, while {unfinished}."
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
