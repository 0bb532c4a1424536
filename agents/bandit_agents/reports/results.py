"""What a comparison found, as tables with their uncertainty."""

import functools
import itertools
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from bandit_agents.evaluation.recorder import Block
from bandit_envs.errors import InputError, unknown

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

#: An agent exceeds delta when so many errors would otherwise have less than this chance.
SURPRISE = 0.001


class Results:
    """`run` holds the id, settings, seed and versions, and `facts` what is known exactly."""

    def __init__(self, run: dict[str, Any], blocks: Mapping[tuple[int, int], Block]) -> None:
        self.run, self.facts = run, run["facts"]
        self.agents: list[str] = run["agents"]
        self._blocks = {
            label: _joined([blocks[key] for key in sorted(blocks) if key[0] == index])
            for index, label in enumerate(self.agents)
        }

    @functools.cached_property
    def summary(self) -> "pd.DataFrame":
        """A row for each agent, best first. Those whose error is clearly above delta come last."""
        rows = [
            self._row(label, exact)
            for label, exact in zip(self.agents, self.run["exact"], strict=True)
        ]
        table = _pandas().DataFrame(rows, index=_pandas().Index(self.agents, name="agent"))
        return table.sort_values(["exceeds_delta", "mean_cost"], kind="stable")

    @functools.cached_property
    def episodes(self) -> "pd.DataFrame":
        """A row for each agent and episode. `correct` is missing where no answer is due."""
        count, blocks = self.run["episodes"], self._blocks.values()
        columns = {
            name: np.concatenate([getattr(b, name) for b in blocks]) for name in Block._fields[:4]
        }
        if not self.facts["has_answer"]:
            columns["correct"] = np.full(len(blocks) * count, math.nan)
        agents = np.repeat(np.array(self.agents, object), count)
        return _pandas().DataFrame(
            {"agent": agents, "episode": np.tile(np.arange(count), len(blocks)), **columns}
        )

    @functools.cached_property
    def curves(self) -> "pd.DataFrame":
        """Mean regret so far at a bounded number of steps, with its 95% band. Empty without a horizon."""
        rows = []
        for label, block in self._blocks.items():
            for step, (count, total, squares) in zip(
                self.run["checkpoints"], block.curve, strict=True
            ):
                if count:
                    scatter = max(squares - total**2 / count, 0)
                    error = math.sqrt(scatter / count / (count - 1)) if count > 1 else math.nan
                    rows.append(
                        (label, step, total / count, error, *_interval(total / count, error, count))
                    )
        return _pandas().DataFrame(
            rows, columns=["agent", "step", "mean_cost", "std_error", "low", "high"]
        )

    @functools.cached_property
    def shares(self) -> "pd.DataFrame":
        """Each arm's mean share of an episode's pulls, beside the optimal one where that is known."""
        if "arms" not in self.facts:
            raise InputError("Shares of pulls are kept for the best-arm problems only.")
        columns = {label: block.shares / len(block.cost) for label, block in self._blocks.items()}
        if "optimal_shares" in self.facts:
            columns["optimal share"] = self.facts["optimal_shares"]
        return _pandas().DataFrame(columns, index=_pandas().Index(self.facts["arms"], name="arm"))

    def differences(self, baseline: str | None = None) -> "pd.DataFrame":
        """Paired differences in cost, agent less baseline, for every pair or against one agent."""
        if baseline is not None and baseline not in self.agents:
            raise unknown("agent", baseline, self.agents)
        ranked, rows = list(self.summary.index), []
        pairs = [(baseline, other) for other in ranked if other != baseline]
        for base, other in itertools.combinations(ranked, 2) if baseline is None else pairs:
            first, second = self._blocks[other], self._blocks[str(base)]
            cut_off = bool(first.truncated.any() or second.truncated.any())
            rows.append((other, base, *_estimate(first.cost - second.cost), cut_off))
        names = ["agent", "baseline", "difference", "std_error", "interval", "any_truncated"]
        return _pandas().DataFrame(rows, columns=names).set_index(names[:2])

    def plot(self, kind: str | None = None) -> "Figure":
        """ "costs", "regret", "stopping" or "shares"; by default, all that suit the problem."""
        from bandit_agents.reports.plots import plot_results

        return plot_results(self, kind)

    def __repr__(self) -> str:
        return repr(self.summary.dropna(axis=1, how="all"))

    def _row(self, label: str, exact: float | None) -> dict[str, Any]:
        block, facts, nan = self._blocks[label], self.facts, math.nan
        count, right, cut = len(block.cost), int(block.correct.sum()), int(block.truncated.sum())
        mean, error, interval = _estimate(block.cost)
        wrong = count - right - cut if facts["has_answer"] else 0
        known = exact if exact is not None and not cut else nan
        surprise = special.betainc(wrong, count - wrong + 1, facts.get("delta", 1)) if wrong else 1
        return {
            "mean_cost": mean,
            "std_error": error,
            "interval": interval,
            "accuracy": right / count if facts["has_answer"] else nan,
            "truncated": cut / count,
            "is_lower_bound": cut > 0,
            "accuracy_interval": _binomial_interval(right, count)
            if facts["has_answer"]
            else (nan, nan),
            "exceeds_delta": bool(surprise < SURPRISE),
            **dict(
                zip(
                    ("median", "q90", "q99"), np.quantile(block.cost, [0.5, 0.9, 0.99]), strict=True
                )
            ),
            "exact": known,
            "gap": (mean if math.isnan(known) else known)
            - (nan if cut else facts.get("optimum", nan)),
            "mean_penalty": facts.get("penalty", nan) * wrong / count,
        }


def _pandas() -> Any:
    import pandas

    return pandas


def _joined(blocks: list[Block]) -> Block:
    *by_episode, curves, shares = zip(*blocks, strict=True)
    return Block(*map(np.concatenate, by_episode), np.sum(curves, 0), np.sum(shares, 0))  # type: ignore[call-arg]


def _estimate(values: np.ndarray) -> tuple[float, float, tuple[float, float]]:
    """The mean, its standard error, and Student's 95% interval."""
    mean, count = float(values.mean()), len(values)
    error = float(values.std(ddof=1)) / math.sqrt(count) if count > 1 else math.nan
    return mean, error, _interval(mean, error, count)


def _interval(mean: float, error: float, count: float) -> tuple[float, float]:
    reach = float(special.stdtrit(count - 1, 0.975)) * error
    return mean - reach, mean + reach


def _binomial_interval(right: int, count: int) -> tuple[float, float]:
    """Clopper and Pearson's exact 95% interval."""
    low = special.betaincinv(right, count - right + 1, 0.025) if right else 0.0
    high = special.betaincinv(right + 1, count - right, 0.975) if right < count else 1.0
    return float(low), float(high)
