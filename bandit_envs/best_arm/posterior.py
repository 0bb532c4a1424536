"""Every arm's posterior chance of being best, kept up to date pull by pull.

The arms' densities and distribution functions are held on Gauss-Legendre panels, as narrow as the
posteriors require. A pull recomputes one row; the panels are laid anew only when it no longer
fits. One arm, the anchor, is integrated from the left and the others from the right, so the
tails that decide a small error keep their relative accuracy, down to exp(-depth). Where the
panels cannot reach, `exact.log_chance` takes over.
"""

import math

import numpy as np

from bandit_envs.best_arm.beliefs import Beliefs
from bandit_envs.best_arm.exact import NODES, WEIGHTS, log_chance
from bandit_envs.best_arm.family import Family
from bandit_envs.best_arm.panels import MOST_PANELS, Panels
from bandit_envs.core.kernels import Kernel, outlined, vectorised
from bandit_envs.core.special import simd_exp

DEEPEST = 500.0  # the least error that float64 can follow, in nats, with room to spare

# RUNNING[i, j]: the share of node j's mass in the integral from a panel's start to its node i.
_POWERS = np.arange(1, 9)
RUNNING = np.round(
    (NODES[:, None] ** _POWERS / _POWERS) @ np.linalg.inv(np.vander(NODES, 8, True)) / WEIGHTS, 11
)


class Posterior(Kernel):
    """After `update`: `chances` holds a_i, and `error` is 1 less the largest, to its last digits.

    `merits` ranks the arms by a_i or, if `by_value`, by V_i. An error below exp(-deepest) is only
    known to be so.
    """

    def __init__(
        self, family: Family, n_arms: int, deepest: float = math.inf, by_value: bool = False
    ) -> None:
        self.beliefs = Beliefs(family, n_arms)
        self.panels = Panels(n_arms, by_value)
        self.deepest, self.by_value = deepest, by_value
        self.error, self.log_error = 1.0, 0.0
        self.chances, self.merits = np.zeros(n_arms), np.zeros(n_arms)
        self.has_moved = np.zeros(n_arms, np.bool_)  # since its rows were filled
        nodes = 8 * MOST_PANELS
        self.product = np.zeros(nodes)  # of all the distribution functions
        self.before = np.zeros(MOST_PANELS)  # one arm's tail, at each panel's left edge
        # For each arm: F; f / F; and, if by value, (1 - F) / F times d mean. The last two carry
        # the nodes' weights. Rows are packed end to end, so that those in use stay in the cache.
        self.rows = np.zeros(n_arms * (2 + by_value) * nodes)

    def row_start(self, arm: int, kind: int) -> int:
        """Where in `rows` one of an arm's two or three rows begins."""
        return (arm * (2 + self.by_value) + kind) * 8 * self.panels.count

    def clear(self) -> None:
        """Go back to the prior."""
        self.beliefs.clear()
        self.panels.count = 0
        self.chances.fill(0)
        self.log_error = 0.0

    def add(self, arm: int, outcome: float) -> None:
        """Take in a standard outcome."""
        self.beliefs.add(arm, outcome, 1.0)
        self.has_moved[arm] = True

    def follow_moves(self) -> None:
        """Recompute the rows of the arms that have moved, or drop the panels if one no longer fits."""
        for arm in range(len(self.has_moved)):
            if self.has_moved[arm] and self.panels.count:
                self.note_peak(arm)
                if self.panels.fit(self.beliefs, arm):
                    self.fill_row(arm)
                else:
                    self.panels.count = 0
            self.has_moved[arm] = False

    def note_peak(self, arm: int) -> None:
        """Tell the panels the height of an arm's density."""
        beliefs = self.beliefs
        peak = beliefs.family.peak(beliefs.totals[arm], beliefs.counts[arm])
        self.panels.peaks[arm] = peak - beliefs.norms[arm] - self.panels.log_arms

    @outlined
    def update(self) -> None:
        """Bring the results up to date. While an arm has no posterior, all count as equally likely."""
        if self.beliefs.n_improper:
            self.chances.fill(1 / len(self.chances))
            self.error, self.log_error = 1.0, 0.0
            return
        panels = self.panels
        self.follow_moves()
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
        """Choose the anchor, lay the panels and fill the rows. False if panels cannot reach."""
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
        """Compute an arm's rows at all the nodes. Each loop is simple enough for SIMD."""
        panels, beliefs, is_anchor = self.panels, self.beliefs, arm == self.panels.anchor
        u, v, weights, below = (
            panels.u,
            panels.v,
            panels.weights,
            self.rows[self.row_start(arm, 0) :],
        )
        hazard, surplus = self.rows[self.row_start(arm, 1) :], self.rows[self.row_start(arm, 2) :]
        total, count, norm = beliefs.totals[arm], beliefs.counts[arm], beliefs.norms[arm]
        nodes, tails = 8 * panels.count, self.product
        for node in range(nodes):
            density = simd_exp(min(total * u[node] - count * v[node] - norm, 600.0))
            hazard[node] = density * weights[node]
        self.accumulate(hazard, is_anchor)
        least = 0.0 if is_anchor else 1e-12
        for node in range(nodes):
            below[node] = min(max(tails[node] if is_anchor else 1 - tails[node], least), 1.0)
            hazard[node] /= below[node] + 1e-290
        for node in range(nodes if self.by_value else 0):
            above = (1 - tails[node] if is_anchor else tails[node]) * panels.stretch[node]
            surplus[node] = weights[node] * above / (1.0 if is_anchor else below[node])

    @vectorised
    def accumulate(self, masses: np.ndarray, from_left: bool) -> None:
        """Set `product` to the integral of `masses` up to each node, or else from it on."""
        tails, count, before, mass = self.product, self.panels.count, self.before, 0.0
        for step in range(count):
            panel, whole = step if from_left else count - 1 - step, 0.0
            for j in range(8):
                whole += masses[np.uint32(8 * panel + j)]
            before[panel] = mass if from_left else mass + whole
            mass += whole
        sign = 1.0 if from_left else -1.0
        for panel in range(count):
            for i in range(8):
                part = 0.0
                for j in range(8):
                    part += RUNNING[i, j] * masses[8 * panel + j]
                tails[8 * panel + i] = before[panel] + sign * part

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
        """Multiply `product` by an arm's distribution function."""
        product, below = self.product, self.rows[self.row_start(arm, 0) :]
        for node in range(8 * self.panels.count):
            product[node] = product[node] * below[node] + 1e-290  # subnormal numbers are slow

    @vectorised
    def dot(self, arm: int, kind: int) -> float:
        """The integral of `product` times one of an arm's rows."""
        row, product, total = self.rows[self.row_start(arm, kind) :], self.product, 0.0
        for node in range(8 * self.panels.count):
            total += row[node] * product[node]
        return total

    @outlined
    def update_exactly(self) -> None:
        """Set the results without panels, one arm at a time."""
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
