"""Which answers a test allows, from the observation alone. A policy that waits for it keeps delta."""

import math

import torch
from torch import Tensor

from bandit_agents.learned.layouts import Layout


def has_test(layout: Layout) -> bool:
    """Whether the observations show enough for `proven_arms`."""
    shown = {*layout["row_features"], *layout["overall_features"]}
    if layout["duels"]:
        return bool(layout.get("margin") and shown & {"out", "log_wins"})
    return "progress" in shown and bool(shown & {"lead", "leads"})


def proven_arms(layout: Layout, rows: Tensor, overall: Tensor) -> Tensor:
    """For each observation and arm, whether the test has passed in its favour."""
    column = dict(zip(layout["row_features"], rows.unbind(2), strict=True))
    if not layout["duels"]:
        has_passed = overall[:, layout["overall_features"].index("progress"), None] >= 1
        return has_passed & (column["lead" if "lead" in column else "leads"] > 0)
    is_out = column["out"] > 0 if "out" in column else _has_lost_too_often(layout, column)
    others_out = is_out.sum(1, keepdim=True) - is_out.long()
    return others_out == layout["n_arms"] - 1


def _has_lost_too_often(layout: Layout, column: dict[str, Tensor]) -> Tensor:
    """Whether an arm's results are 1 / delta times as likely from a fair coin as from the winner.

    For the true winner that ratio is a supermartingale, whoever it meets. So it ever gets so far
    with probability at most delta.
    """
    lean = 2 * min(layout["margin"], 0.499)
    wins, losses = (torch.expm1(10 * column[name]).round() for name in ("log_wins", "log_losses"))
    return wins * math.log1p(lean) + losses * math.log1p(-lean) <= math.log(layout["delta"])
