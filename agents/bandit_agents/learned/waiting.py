"""Which actions a stopping test allows, from the observation alone. A policy that obeys it keeps delta."""

import math

import torch
from torch import Tensor

from bandit_agents.learned.layouts import Layout, n_moves


def has_test(layout: Layout, n_actions: int) -> bool:
    """Whether the policy has answers to give, and the observations show enough for `actions_by_test`."""
    shown = {*layout["row_features"], *layout["overall_features"]}
    if n_moves(layout) >= n_actions:
        return False
    if layout["duels"]:
        return bool(layout.get("margin") and shown & {"out", "log_wins"})
    return "progress" in shown and bool(shown & {"lead", "leads"})


def actions_by_test(layout: Layout, rows: Tensor, overall: Tensor) -> Tensor:
    """For each observation, the actions allowed: moves until the test passes, and then its answer."""
    column = dict(zip(layout["row_features"], rows.unbind(2), strict=True))
    if layout["duels"]:
        return _among_survivors(layout, column)
    has_passed = overall[:, layout["overall_features"].index("progress"), None] >= 1
    leads = column["lead" if "lead" in column else "leads"] > 0
    return torch.cat([~has_passed.expand_as(leads), has_passed & leads], 1)


def _among_survivors(layout: Layout, column: dict[str, Tensor]) -> Tensor:
    """An arm that is ruled out duels no more, so that every duel brings the end nearer."""
    is_in = column["out"] == 0 if "out" in column else ~_has_lost_too_often(layout, column)
    is_decided = is_in.sum(1, keepdim=True) <= 1
    duels = (is_in[:, :, None] & is_in[:, None, :]).flatten(1) & ~is_decided
    return torch.cat([duels, is_in & is_decided, torch.zeros_like(is_decided)], 1)


def _has_lost_too_often(layout: Layout, column: dict[str, Tensor]) -> Tensor:
    """Whether an arm's results are 1 / delta times as likely from a fair coin as from the winner.

    For the true winner that ratio is a supermartingale, whoever it meets. So it ever gets so far
    with probability at most delta.
    """
    lean = 2 * min(layout["margin"], 0.499)
    wins, losses = (torch.expm1(10 * column[name]).round() for name in ("log_wins", "log_losses"))
    return wins * math.log1p(lean) + losses * math.log1p(-lean) <= math.log(layout["delta"])
