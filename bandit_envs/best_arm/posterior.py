"""Every arm's posterior chance of being best, kept up to date pull by pull.

The arms' densities and distribution functions are held on Gauss-Legendre panels, as narrow as the
posteriors require. A pull recomputes one row; the panels are laid anew only when it no longer
fits. One arm, the anchor, is integrated from the left and the others from the right, so the
tails that decide a small error keep their relative accuracy, down to exp(-depth). Where the
panels cannot reach, `exact.log_chance` takes over.
"""

import math
from typing import Any

import numpy as np

from bandit_envs.best_arm.beliefs import Beliefs
from bandit_envs.best_arm.exact import NODES, WEIGHTS, log_chance
from bandit_envs.best_arm.families import Bernoulli, Exponential, Family, make_family
from bandit_envs.best_arm.instances import MAX_ARMS
from bandit_envs.core import checks
from bandit_envs.core.kernels import Batch, Kernel, call, outlined, vectorised
from bandit_envs.core.special import simd_exp
from bandit_envs.errors import InputError

MOST_PANELS = 128
DEEPEST = 500.0  # what float64 can hold, with room to spare
_MARGIN = 18.0  # how far below the error, in nats, a tail may be dropped

# RUNNING[i, j]: the weight of node j in the integral from a panel's start to its node i.
_POWERS = np.arange(1, 9)
RUNNING = np.round(
    (NODES[:, None] ** _POWERS / _POWERS) @ np.linalg.inv(np.vander(NODES, 8, True)), 11
)


class Panels(Kernel):
    """Panels, with the family's terms at their edges and nodes."""

    def __init__(self, n_arms: int) -> None:
        self.count = self.anchor = 0
        self.depth = 0.0
        self.crowding = math.sqrt(
            1 + 0.6 * math.log(n_arms)
        )  # a maximum is narrower than its parts
        self.log_arms = math.log(n_arms / 2)
        self.peaks = np.zeros(n_arms)  # of the log densities, less what so many tails add up to
        self.edges = np.zeros((MOST_PANELS + 1, 7))  # the six terms, then the position
        self.u, self.v = np.zeros(8 * MOST_PANELS), np.zeros(8 * MOST_PANELS)
        self.stretch = np.zeros(0)

    def set_edge(self, beliefs: Beliefs, edge: int, y: float) -> None:
        row = self.edges[edge]
        row[0], row[1], row[2], row[3], row[4], row[5] = beliefs.family.terms(y)
        row[6] = y

    def at_edge(self, beliefs: Beliefs, arm: int, edge: int) -> tuple[float, float, float]:
        """How far the arm's log density is below what matters, its slope, and its bend."""
        row = self.edges[np.uint64(edge)]
        height, slope, bend = beliefs.shape(arm, (row[0], row[1], row[2], row[3], row[4], row[5]))
        decides_error = (slope > 0) == (arm == self.anchor)
        return self.peaks[arm] - height - decides_error * self.depth, slope, bend

    def strain(self, beliefs: Beliefs, arm: int, panel: int) -> float:
        """The panel's width over the widest that integrates the arm to about 1e-8."""
        left, left_slope, left_bend = self.at_edge(beliefs, arm, panel)
        right, right_slope, right_bend = self.at_edge(beliefs, arm, panel + 1)
        drop = 0.0 if left_slope * right_slope <= 0 else max(min(left, right), 0.0)
        if drop > _MARGIN + 2:
            return 0.0
        sharpness = self.crowding * math.sqrt(max(left_bend, right_bend)) / 7
        sharpness += max(left_slope, -right_slope * (1 + self.log_arms / 2.5)) / 11 + 1 / 12
        return (self.edges[panel + 1, 6] - self.edges[panel, 6]) * sharpness / (1 + drop / 14)

    def is_past(self, beliefs: Beliefs, arm: int, edge: int, side: int, margin: float) -> bool:
        drop, slope, _ = self.at_edge(beliefs, arm, edge)
        return drop > margin and slope * side < 0

    @outlined
    def reach_left(self, beliefs: Beliefs, margin: float) -> bool:
        """Whether no integrand is left below the first edge. The anchor's value ends with a rival."""
        if not self.is_past(beliefs, self.anchor, 0, -1, margin):
            return False
        for arm in range(len(self.peaks) if len(self.stretch) else 0):
            if arm != self.anchor and self.is_past(beliefs, arm, 0, -1, margin):
                return True
        return len(self.stretch) == 0

    @outlined
    def fit(self, beliefs: Beliefs, arm: int) -> bool:
        if not self.reach_left(beliefs, _MARGIN):
            return False
        worst = 0.0
        for panel in range(self.count):
            worst = max(worst, self.strain(beliefs, arm, panel))
        return worst <= 1 and self.is_past(beliefs, arm, self.count, 1, _MARGIN)

    @outlined
    def lay(self, beliefs: Beliefs) -> bool:
        """Lay panels from left to right, with some slack. False if there are too many."""
        y, width = beliefs.mode(self.anchor), beliefs.spread(self.anchor)
        self.count, y = 0, y - 5 * width
        self.set_edge(beliefs, 0, y)
        while not self.reach_left(beliefs, _MARGIN + 5):
            y, width = y - width, 1.2 * width
            self.set_edge(beliefs, 0, y)
        for _ in range(20 * MOST_PANELS):
            self.set_edge(beliefs, self.count + 1, y + width)
            worst, unfinished = 0.0, False
            for arm in range(len(self.peaks)):
                worst = max(worst, self.strain(beliefs, arm, self.count))
                unfinished |= not self.is_past(beliefs, arm, self.count + 1, 1, _MARGIN + 5)
            if worst > 0.85:
                width *= max(0.75 / worst, 0.5)
                continue
            for node in range(8):
                place, index = y + width * NODES[node], 8 * self.count + node
                self.u[index], self.v[index] = beliefs.family.terms(place)[:2]
                if len(self.stretch):
                    self.stretch[index] = math.exp(beliefs.family.log_stretch(place)[0])
            y, width, self.count = y + width, width * min(0.75 / worst, 2.0), self.count + 1
            if not unfinished:
                return True
            if self.count == MOST_PANELS:
                break
        self.count = 0
        return False


class Posterior(Kernel):
    """After `update`: `chances` holds a_i, and `error` is 1 less the largest, to its last digits.

    `merits` ranks the arms by a_i or, if `by_value`, by V_i. An error below exp(-deepest) is only
    known to be so.
    """

    def __init__(
        self, family: Family, n_arms: int, deepest: float = math.inf, by_value: bool = False
    ) -> None:
        self.beliefs = Beliefs(family, n_arms)
        self.panels = Panels(n_arms)
        self.deepest, self.by_value = deepest, by_value
        self.error, self.log_error = 1.0, 0.0
        self.chances, self.merits = np.zeros(n_arms), np.zeros(n_arms)
        nodes = 8 * MOST_PANELS
        self.panels.stretch = np.zeros(nodes * by_value)
        self.product = np.zeros(nodes)  # of all the distribution functions
        # For each arm: F; f / F; and, if by value, (1 - F) / F times d mean. The last two carry
        # the nodes' weights. Rows are packed end to end, so that those in use stay in the cache.
        self.rows = np.zeros(n_arms * (2 + by_value) * nodes)

    def row_start(self, arm: int, kind: int) -> int:
        return (arm * (2 + self.by_value) + kind) * 8 * self.panels.count

    def clear(self) -> None:
        self.beliefs.clear()
        self.panels.count = 0
        self.chances.fill(0)
        self.log_error = 0.0

    def add(self, arm: int, outcome: float) -> None:
        self.beliefs.add(arm, outcome)
        self.note_peak(arm)
        if self.panels.count and self.panels.fit(self.beliefs, arm):
            self.fill_row(arm)
        else:
            self.panels.count = 0

    def note_peak(self, arm: int) -> None:
        beliefs = self.beliefs
        peak = beliefs.family.peak(beliefs.totals[arm], beliefs.counts[arm])
        self.panels.peaks[arm] = peak - beliefs.norms[arm] - self.panels.log_arms

    @outlined
    def update(self) -> None:
        panels = self.panels
        for _ in range(12):
            if panels.count == 0 and not self.lay_panels():
                break
            leader = self.integrate()
            depth = min(-self.log_error, self.deepest)
            anchored = leader == panels.anchor or self.error > 0.05
            if anchored and panels.depth - 16 < depth <= panels.depth:
                return
            self.log_error = max(self.log_error, -2 * panels.depth - 8)  # an underflow says little
            panels.count = 0
        self.update_exactly()

    def lay_panels(self) -> bool:
        panels, beliefs = self.panels, self.beliefs
        panels.depth = min(4 - self.log_error, self.deepest)
        top = -math.inf
        for arm in range(len(self.chances)):
            self.note_peak(arm)
            standing = (
                math.inf if self.chances[arm] > 0.9 else beliefs.totals[arm] / beliefs.counts[arm]
            )
            if standing > top:
                panels.anchor, top = arm, standing
        if panels.depth > DEEPEST or not panels.lay(beliefs):
            return False
        for arm in range(len(self.chances)):
            self.fill_row(arm)
        return True

    @vectorised
    def fill_row(self, arm: int) -> None:
        panels, beliefs = self.panels, self.beliefs
        u, v, below = panels.u, panels.v, self.rows[self.row_start(arm, 0) :]
        hazard, surplus = self.rows[self.row_start(arm, 1) :], self.rows[self.row_start(arm, 2) :]
        total, count, norm = beliefs.totals[arm], beliefs.counts[arm], beliefs.norms[arm]
        for node in range(8 * panels.count):
            hazard[node] = simd_exp(min(total * u[node] - count * v[node] - norm, 600.0))
        is_anchor, mass = arm == panels.anchor, 0.0
        for step in range(panels.count):
            panel = step if is_anchor else panels.count - 1 - step
            width, first = panels.edges[panel + 1, 6] - panels.edges[panel, 6], np.uint32(8 * panel)
            whole = 0.0
            for j in range(8):
                whole += WEIGHTS[j] * hazard[first + j]
            for i in range(8):
                part = 0.0
                for j in range(8):
                    part += RUNNING[i, j] * hazard[first + j]
                tail = mass + width * (part if is_anchor else whole - part)
                below[first + i] = min(
                    max(tail if is_anchor else 1 - tail, 1e-12 * (not is_anchor)), 1.0
                )
                if self.by_value:
                    above = (1 - tail if is_anchor else tail) * panels.stretch[first + i]
                    own = 1.0 if is_anchor else below[first + i]
                    surplus[first + i] = width * WEIGHTS[i] * above / own
            for i in range(8):
                hazard[first + i] *= width * WEIGHTS[i]
            mass += width * whole
        for node in range(8 * panels.count):
            hazard[node] /= below[node] + 1e-290

    @vectorised
    def integrate(self) -> int:
        """Set the results from the rows, and return the likeliest arm."""
        product, nodes, anchor = self.product, 8 * self.panels.count, self.panels.anchor
        for node in range(nodes):
            product[node] = 1.0
        for arm in range(len(self.chances)):
            if arm != anchor:
                self.multiply(arm)
        # The anchor's F can underflow, and then could not be divided out again.
        anchor_value = self.dot(anchor, 2) if self.by_value else 0.0
        self.multiply(anchor)
        others = 0.0
        for arm in range(len(self.chances)):
            self.chances[arm] = 0.0 if arm == anchor else max(self.dot(arm, 1), 0.0)
            others += self.chances[arm]
        self.chances[anchor] = max(1 - others, 0.0)
        leader = anchor
        for arm in range(len(self.chances)):
            self.chances[arm] = min(self.chances[arm], 1.0)
            self.merits[arm] = self.chances[arm]
            if self.by_value:
                self.merits[arm] = anchor_value if arm == anchor else self.dot(arm, 2)
            leader = arm if self.chances[arm] > self.chances[leader] else leader
        self.error = others if leader == anchor else 1 - self.chances[leader]
        self.log_error = math.log(self.error + 1e-300)
        return leader

    def multiply(self, arm: int) -> None:
        product, below = self.product, self.rows[self.row_start(arm, 0) :]
        for node in range(8 * self.panels.count):
            product[node] = product[node] * below[node] + 1e-290  # subnormal numbers are slow

    @vectorised
    def dot(self, arm: int, kind: int) -> float:
        row, product, total = self.rows[self.row_start(arm, kind) :], self.product, 0.0
        for node in range(8 * self.panels.count):
            total += row[node] * product[node]
        return total

    @outlined
    def update_exactly(self) -> None:
        chances, merits = self.chances, self.merits
        top = runner_up = -math.inf
        for arm in range(len(chances)):
            merits[arm] = log_chance(self.beliefs, arm, self.by_value)
            top, runner_up = max(top, merits[arm]), max(runner_up, min(top, merits[arm]))
        others = -1.0  # leaves out the leader, whose term is capped at 1
        for arm in range(len(chances)):
            chances[arm] = min(math.exp(merits[arm]), 1.0)
            others += math.exp(min(merits[arm] - runner_up, 0.0))
            merits[arm] = math.exp(min(merits[arm] - runner_up, 600.0))
        self.log_error = min(runner_up + math.log(others), 0.0)
        self.error = math.exp(self.log_error)


def best_probabilities(
    totals: Any,
    counts: Any,
    family: str = "bernoulli",
    prior: Any = None,
    sigma: float | None = None,
) -> np.ndarray:
    """Each arm's posterior probability of being best, from its total outcome and its pulls."""
    model, totals, counts = _checked(totals, counts, family, prior, sigma)
    posterior = Batch(Posterior(model, len(counts), deepest=_MARGIN))
    call(_update_from, posterior, totals, counts)
    return posterior.field("chances")[0].copy()


def log_best_probabilities(
    totals: Any,
    counts: Any,
    family: str = "bernoulli",
    prior: Any = None,
    sigma: float | None = None,
) -> np.ndarray:
    """The logarithms of `best_probabilities`, right however tiny. Time grows as arms squared."""
    model, totals, counts = _checked(totals, counts, family, prior, sigma)
    beliefs = Batch(Beliefs(model, len(counts)))
    logs = np.array([call(_log_from, beliefs, totals, counts, arm) for arm in range(len(counts))])
    leader = logs.argmax()
    if logs[leader] > -0.5:
        logs[leader] = np.log1p(-np.exp(np.delete(logs, leader)).sum())
    return logs


def _update_from(posterior: Posterior, totals: np.ndarray, counts: np.ndarray) -> None:
    posterior.clear()
    for arm in range(len(counts)):
        posterior.beliefs.add_record(arm, totals[arm], counts[arm])
    posterior.update()


def _log_from(beliefs: Beliefs, totals: np.ndarray, counts: np.ndarray, wanted: int) -> float:
    beliefs.clear()
    for arm in range(len(counts)):
        beliefs.add_record(arm, totals[arm], counts[arm])
    return log_chance(beliefs, wanted, False)


def _checked(
    totals: Any, counts: Any, family: str, prior: Any, sigma: float | None
) -> tuple[Family, np.ndarray, np.ndarray]:
    model = make_family(family, prior, sigma)
    model.require_conjugate()
    totals, counts = checks.floats("totals", totals, 1), checks.floats("counts", counts, 1)
    checks.integer("The number of arms", len(counts), 2, MAX_ARMS)
    if totals.shape != counts.shape:
        raise InputError(f"There are {len(totals)} totals for {len(counts)} counts.")
    possible = (
        (counts >= 0) & (counts <= 1e10) & (abs(totals) <= 1e15 * counts) & (totals >= model.low)
    )
    if isinstance(model, Bernoulli):
        possible &= totals <= counts
    if isinstance(model, Exponential):
        possible &= (totals > 0) | (counts == 0)
    for arm in np.flatnonzero(~possible)[:1]:
        raise InputError(
            f"Arm {arm} has a total of {totals[arm]:g} in {counts[arm]:g} pulls, which is not "
            f"possible for {model.name} arms, or is past 1e10 pulls."
        )
    return model, (totals - model.centre * counts) / model.unit, counts
