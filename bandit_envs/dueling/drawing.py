"""Who has played whom, regret growing, and the bracket of a search for the best dueler."""

from typing import Any

import numpy as np

from bandit_envs.rendering.figures import (
    BLUE,
    GREY,
    ORANGE,
    RED,
    arm_ticks,
    label_axes,
)
from bandit_envs.rendering.terminal import bar, shown_arms
from bandit_envs.rendering.text import plot_text, printable


def _standings(state: Any, reveal: bool) -> list[str]:
    wins, losses, names = state.seen.wins, state.seen.losses, state.arms.present_names()
    arms = shown_arms(wins - losses, state.best_arm if reveal else None)
    played, best_arms = wins + losses, state.best_arms() if reveal else []
    lines = [f"{'arm':<12} {'wins':>7} {'losses':>7}  duels played"]
    for arm in arms:
        row = f"{printable(names[arm], 12):<12} {wins[arm]:>7} {losses[arm]:>7}"
        mark = " best" if arm in best_arms else ""
        lines.append(f"{row}  {bar(played[arm] / max(played.max(), 1))}{mark}")
    if len(arms) < len(names):
        lines.append(f"and {len(names) - len(arms)} more arms")
    if state.steps and state.action < len(names) ** 2:
        winner, loser = (
            printable(names[state.seen.winner], 20),
            printable(names[state.seen.loser], 20),
        )
        lines.append(f"last: {winner} " + ("played itself" if winner == loser else f"beat {loser}"))
    return lines


def _regret_status(state: Any, reveal: bool) -> str:
    status = f"duel {state.steps} of {state.horizon}"
    return f"{status}, {state.known.regret} regret {state.cost:.4g}" if reveal else status


def _search_status(state: Any) -> str:
    status = f"{state.cost:.0f} duels"
    if not state.terminated:
        return status
    named = state.arms.present_names()[state.answer] if state.answer >= 0 else "nobody"
    return f"{status}; named {printable(named, 20)}: {'right' if state.correct else 'wrong'}"


def regret_text(state: Any, reveal: bool) -> str:
    """The standings, and the regret if it may be revealed."""
    return "\n".join([_regret_status(state, reveal), *_standings(state, reveal)])


def best_dueler_text(state: Any, reveal: bool) -> str:
    """The standings, and the answer once there is one."""
    return "\n".join([_search_status(state), *_standings(state, reveal)])


def draw_regret(state: Any, figure: Any, reveal: bool) -> None:
    """The results, with the regret if it may be revealed."""
    draw_results(state, figure, _regret_status(state, reveal), reveal)


def draw_results(state: Any, figure: Any, status: str, reveal: bool = False) -> None:
    """Who has beaten whom, beside the scores or, if it may be revealed, the regret."""
    from matplotlib.colors import LogNorm

    pairs, side = figure.subplots(1, 2)
    wins, names = state.seen.pair_wins, state.arms.present_names()
    scale = LogNorm(1, max(wins.max(), 10))
    image = pairs.imshow(np.ma.masked_equal(wins, 0), cmap="cividis_r", norm=scale, aspect="auto")
    if len(wins) <= 8:
        for (row, column), count in np.ndenumerate(wins):
            colour = "white" if count and scale(count) > 0.45 else "black"
            pairs.text(column, row, count or "", ha="center", va="center", color=colour, size=12)
    else:
        figure.colorbar(image, ax=pairs, label="wins")
    label_axes(pairs, "loser", "winner", "Who has beaten whom")
    best = state.best_arm if reveal else None
    for arm in state.best_arms()[1:] if reveal else []:  # the ticks star only one
        names[arm] = f"★ {names[arm]}"
    arm_ticks(pairs.xaxis, names, best)
    arm_ticks(pairs.yaxis, names, best)
    if reveal:  # regret betrays the best arm
        places = len(state.regret_so_far)
        count = (state.steps - 1) * places // state.horizon + 1
        steps = np.minimum(np.arange(count + 1) * state.horizon / places, state.steps)
        side.plot(steps, [0, *state.regret_so_far[:count]], color=RED, linewidth=3)
        side.set(xlim=(0, state.horizon), ylim=(0, max(1.1 * state.cost, state.horizon / 10)))
        label_axes(side, "duels", "regret so far", status.replace(", ", "\n"))
    else:
        side.bar(range(len(names)), state.seen.wins - state.seen.losses, color=BLUE)
        label_axes(side, "arm", "wins minus losses", status)
        arm_ticks(side.xaxis, names, None)


def draw_best_dueler(state: Any, figure: Any, reveal: bool) -> None:
    """Each arm's line runs until its last duel; a link joins two arms where they meet."""
    axes, names = figure.subplots(), state.arms.present_names()
    low, high, start, end = state.meetings.rows[: state.meetings.count].T
    # Rows follow the last meeting first, so that a knockout's lines never cross.
    rows: list[int] = []
    for pair in zip(low[::-1].tolist(), high[::-1].tolist(), strict=True):
        known = [arm for arm in pair if arm in rows]
        place = rows.index(known[0]) + 1 if known else len(rows)
        rows[place:place] = sorted(set(pair) - set(known))
    rows += sorted(set(range(len(names))) - set(rows))
    row_of = np.argsort(rows)
    last = np.zeros(len(names))
    for arms in (low, high):
        np.maximum.at(last, arms, end)
    width = 3 if len(names) <= 20 else 1
    axes.hlines(row_of, 0, last, color=GREY, linewidth=width / 3, linestyle=":")
    for arms in (low, high):
        axes.hlines(row_of[arms], start - 1, end, color=BLUE, linewidth=width)
    axes.vlines(end, row_of[low], row_of[high], color=ORANGE, linewidth=width / 2)
    axes.plot([], [], color=BLUE, linewidth=3, label="dueling")
    axes.plot([], [], color=ORANGE, label="joins opponents as they part")
    if state.answer >= 0:
        axes.plot(state.steps, row_of[state.answer], "D", color=RED, markersize=10, label="named")
    axes.set(xlim=(0, max(1.05 * state.steps, 20)), ylim=(len(names) - 0.5, -0.5))
    label_axes(axes, "duels", "arm", plot_text(_search_status(state), None))
    arm_ticks(axes.yaxis, [names[arm] for arm in rows], row_of[state.best_arm] if reveal else None)
    figure.legend(loc="outside lower center", ncols=3, fontsize=11, frameon=False)
