"""What a comparison found, as tables with their uncertainty."""

import functools
import itertools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy
lazy import pandas as pd
lazy from matplotlib.figure import Figure

from bandit_agents.reports.blocks import COUNT, PER_EPISODE, Block, joined
from bandit_agents.reports.intervals import Sample, accuracy_interval
from bandit_agents.reports.printing import as_latex, as_markdown
from bandit_agents.reports.tables import (
    comparison_for_print,
    comparison_lines,
    comparison_report,
    ranks_by_accuracy,
)
from bandit_agents.reports.text import assignments, title
from bandit_envs.errors import InputError, unknown
lazy from bandit_agents.reports.plots import plot_results

#: An agent exceeds delta when so many errors would otherwise have less than this chance.
SURPRISE = 0.001


class Results:
    """What `compare` and `load_results` return.

    Attributes
    ----------
    agents : list of str
        The labels, in the order given.
    facts : dict
        What is known exactly, such as the `optimum` or the `lower_bound`.
    run : dict
        The id, settings, seed and versions, as in a folder's run.json.
    """

    def __init__(self, run: dict[str, Any], blocks: Mapping[tuple[int, int], Block]) -> None:
        self.run, self.facts = run, run["facts"]
        self.agents: list[str] = run["agents"]
        self._blocks = {
            label: joined([blocks[key] for key in sorted(blocks) if key[0] == index])
            for index, label in enumerate(self.agents)
        }

    @property
    def title(self) -> str:
        """The problem, its settings, the number of episodes and the seed."""
        run = self.run
        return title(run["id"], run["shown_settings"], run["episodes"], run["seed"])

    @functools.cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each agent, best first.

        Agents that err more than they may come last, the most accurate first. Before them come
        those with episodes cut off, whose true cost is unknown. Otherwise the least cost wins.
        """
        rows = {label: self._row(index) for index, label in enumerate(self.agents)}
        ranked = self._ranked(rows)
        return pd.DataFrame([rows[label] for label in ranked], pd.Index(ranked, name="agent"))

    @functools.cached_property
    def episodes(self) -> pd.DataFrame:
        """A row for each agent and episode. `correct` is missing where no answer is due."""
        count, blocks = self.run["episodes"], self._blocks.values()
        columns = {
            name: np.concatenate([getattr(block, name) for block in blocks]) for name in PER_EPISODE
        }
        if not self.facts["has_answer"]:
            columns["correct"] = np.full(len(blocks) * count, math.nan)
        agents = np.repeat(np.array(self.agents, object), count)
        return pd.DataFrame(
            {"agent": agents, "episode": np.tile(np.arange(count), len(blocks)), **columns}
        )

    @functools.cached_property
    def curves(self) -> pd.DataFrame:
        """Mean regret so far at a bounded number of steps, with its 95% band. Empty without a horizon."""
        rows = []
        for label, block in self._blocks.items():
            for step, sums in zip(self.run["checkpoints"], block.curve, strict=True):
                if sums[COUNT]:
                    costs = Sample.of_sums(sums)
                    rows.append((label, step, costs.mean, costs.std_error, *costs.cost_interval()))
        return pd.DataFrame(
            rows, columns=["agent", "step", "mean_cost", "std_error", "low", "high"]
        )

    @functools.cached_property
    def shares(self) -> pd.DataFrame:
        """Each arm's mean share of an episode's pulls, beside the optimal one where that is known."""
        if "arms" not in self.facts:
            raise InputError("Shares of pulls are kept only for the problems that pull arms.")
        columns = {label: block.shares / len(block.cost) for label, block in self._blocks.items()}
        if "optimal_shares" in self.facts:
            columns["optimal share"] = self.facts["optimal_shares"]
        return pd.DataFrame(columns, index=pd.Index(self.facts["arms"], name="arm"))

    def differences(self, baseline: str | None = None) -> pd.DataFrame:
        """Paired differences in cost, agent less baseline, with 95% intervals.

        Parameters
        ----------
        baseline : str, optional
            The agent that all others are set against. By default, every pair is shown.

        Returns
        -------
        pandas.DataFrame
            Indexed by agent and baseline.
        """
        ranked = list(self.summary.index)
        if baseline is None:
            pairs = list(itertools.combinations(ranked, 2))
        elif baseline in ranked:
            pairs = [(baseline, other) for other in ranked if other != baseline]
        else:
            raise unknown("agent", baseline, self.agents)
        rows = []
        for base, other in pairs:
            first, second = self._blocks[other], self._blocks[base]
            gaps = Sample.of(first.cost - second.cost)
            cut_off = bool(first.truncated.any() or second.truncated.any())
            too_few = gaps.is_too_small(self.run["enough_episodes"])
            rows.append((other, base, gaps.mean, gaps.std_error, gaps.interval(), cut_off, too_few))
        index = ["agent", "baseline"]
        names = [*index, "difference", "std_error", "interval", "any_truncated", "too_few_episodes"]
        return pd.DataFrame(rows, columns=names).set_index(index)

    def plot(
        self,
        kind: str | None = None,
        bound: bool = False,
        *,
        ax: Any = None,
        logx: bool | None = None,
        logy: bool | None = None,
    ) -> Figure:
        """Draw the results.

        Parameters
        ----------
        kind : {"costs", "regret", "stopping", "shares"}, optional
            By default, all that suit the problem; on one `ax`, the regret or else the costs.
        bound : bool, default False
            Whether to draw the `asymptotic_bound` of `facts` with the regret.
        ax : matplotlib.axes.Axes, or one for each kind, optional
            Your own, to draw on.
        logx, logy : bool, optional
            Whether the axes that measure something are logarithmic. By default a cost's axis is,
            where one agent would flatten the rest.

        Returns
        -------
        matplotlib.figure.Figure
        """
        return plot_results(self, kind, bound, ax, logx, logy)

    def to_latex(self, caption: str | None = None, label: str | None = None) -> str:
        """The summary as a LaTeX table, which needs the package booktabs.

        It has only the columns that apply, rounded to their uncertainty, with labels escaped.

        Parameters
        ----------
        caption, label : str, optional
            LaTeX, used as it is. The default caption is the `title`.

        Returns
        -------
        str
        """
        return as_latex(comparison_for_print(comparison_report(self)), caption, label)

    def to_markdown(self) -> str:
        """The table of `to_latex`, in Markdown."""
        return as_markdown(comparison_for_print(comparison_report(self)))

    def __repr__(self) -> str:
        return "\n".join(comparison_lines(comparison_report(self)))

    def _row(self, index: int) -> dict[str, Any]:
        block, facts, nan = self._blocks[self.agents[index]], self.facts, math.nan
        costs, count = Sample.of(block.cost), len(block.cost)
        right, cut_off = int(block.correct.sum()), int(block.truncated.sum())
        has_answer = facts["has_answer"]
        wrong = count - right - cut_off if has_answer else 0
        exact = self.run["exact"][index]
        exact = nan if exact is None or cut_off else exact
        optimum = nan if cut_off else facts.get("optimum", nan)
        median, q90, q99 = np.quantile(block.cost, [0.5, 0.9, 0.99])
        return {
            "mean_cost": costs.mean,
            "std_error": costs.std_error,
            "interval": costs.cost_interval(),
            "accuracy": right / count if has_answer else nan,
            "truncated": cut_off / count,
            "is_lower_bound": cut_off > 0,
            "accuracy_interval": accuracy_interval(right, count) if has_answer else (nan, nan),
            "exceeds_delta": is_too_many(wrong, count, facts.get("delta", 1)),
            "median": median,
            "q90": q90,
            "q99": q99,
            "exact": exact,
            "gap": (costs.mean if math.isnan(exact) else exact) - optimum,
            "mean_penalty": facts.get("penalty", nan) * wrong / count,
            "too_few_episodes": costs.is_too_small(self.run["enough_episodes"]),
            "options": assignments(self.run["options"][index]),
        }

    def _ranked(self, rows: dict[str, dict[str, Any]]) -> list[str]:
        errors = {label: 1 - row["accuracy"] for label, row in rows.items()}
        if not ranks_by_accuracy(self.facts):
            erring = {label for label, row in rows.items() if row["exceeds_delta"]}
        else:
            allowed = max(
                self.facts.get("aim", 0), _tied_error(min(errors.values()), self.run["episodes"])
            )
            erring = {label for label in rows if errors[label] > allowed + 1e-12}

        def rank(label: str) -> tuple[float, bool, float]:
            row = rows[label]
            return (
                errors[label] if label in erring else 0.0,
                row["is_lower_bound"],
                row["mean_cost"],
            )

        return sorted(rows, key=rank)


def is_too_many(errors: int, episodes: int, delta: float) -> bool:
    """Whether so many errors are clearly more than the rate `delta` allows."""
    return bool(scipy.special.bdtrc(errors - 1, episodes, delta) < SURPRISE)


def _tied_error(least: float, episodes: int) -> float:
    """The error rate that still ties with the least one: two standard errors more, at most 0.02."""
    return least + min(2 * math.sqrt(2 * least * (1 - least) / episodes), 0.02)
