"""Gauss-Legendre panels of eight nodes, laid as narrow as the arms' posteriors require."""

import math

import numpy as np

from bandit_envs.best_arm.beliefs import Beliefs
from bandit_envs.best_arm.exact import NODES, WEIGHTS
from bandit_envs.core.kernels import Kernel, outlined

MOST_PANELS = 128
MARGIN = 18.0  # how far below the error, in nats, a tail may be dropped


class Panels(Kernel):
    """Panels, with the family's terms at their edges and nodes."""

    def __init__(self, n_arms: int, by_value: bool) -> None:
        self.count = self.anchor = 0
        self.depth = 0.0
        # The maximum of many arms is narrower than each of them, by about this factor.
        self.crowding = math.sqrt(1 + 0.6 * math.log(n_arms))
        self.log_arms = math.log(n_arms / 2)
        # Each log density's peak, less `log_arms`: many arms' tails add up, so each must be smaller.
        self.peaks = np.zeros(n_arms)
        self.edges = np.zeros((MOST_PANELS + 1, 7))  # the six terms, then the position
        self.u, self.v = np.zeros(8 * MOST_PANELS), np.zeros(8 * MOST_PANELS)
        self.weights = np.zeros(8 * MOST_PANELS)
        self.stretch = np.zeros(8 * MOST_PANELS if by_value else 0)  # d mean / dy at the nodes

    def set_edge(self, beliefs: Beliefs, edge: int, y: float) -> None:
        """Put an edge at the position y."""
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
        if drop > MARGIN + 2:
            return 0.0
        sharpness = self.crowding * math.sqrt(max(left_bend, right_bend)) / 7
        sharpness += max(left_slope, -right_slope * (1 + self.log_arms / 2.5)) / 11 + 1 / 12
        return (self.edges[panel + 1, 6] - self.edges[panel, 6]) * sharpness / (1 + drop / 14)

    def is_past(self, beliefs: Beliefs, arm: int, edge: int, side: int, margin: float) -> bool:
        """Whether the arm's density has died away beyond this edge, on the left (-1) or right (1)."""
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
        """Whether the panels still suit an arm whose posterior has moved."""
        if not self.reach_left(beliefs, MARGIN):
            return False
        worst = 0.0
        for panel in range(self.count):
            worst = max(worst, self.strain(beliefs, arm, panel))
        return worst <= 1 and self.is_past(beliefs, arm, self.count, 1, MARGIN)

    @outlined
    def lay(self, beliefs: Beliefs) -> bool:
        """Lay panels from left to right, with some slack. False if there are too many."""
        y, width = beliefs.mode(self.anchor), beliefs.spread(self.anchor)
        self.count, y = 0, y - 5 * width
        self.set_edge(beliefs, 0, y)
        while not self.reach_left(beliefs, MARGIN + 5):
            y, width = y - width, 1.2 * width
            self.set_edge(beliefs, 0, y)
        for _ in range(20 * MOST_PANELS):
            self.set_edge(beliefs, self.count + 1, y + width)
            worst, unfinished = 0.0, False
            for arm in range(len(self.peaks)):
                worst = max(worst, self.strain(beliefs, arm, self.count))
                unfinished |= not self.is_past(beliefs, arm, self.count + 1, 1, MARGIN + 5)
            if worst > 0.85:
                width *= max(0.75 / worst, 0.5)
                continue
            for node in range(8):
                place, index = y + width * NODES[node], 8 * self.count + node
                self.u[index], self.v[index] = beliefs.family.terms(place)[:2]
                self.weights[index] = width * WEIGHTS[node]
                if len(self.stretch):
                    self.stretch[index] = math.exp(beliefs.family.log_stretch(place)[0])
            growth = 0.75 / max(worst, 0.375)  # at most 2
            y, width, self.count = y + width, width * growth, self.count + 1
            if not unfinished:
                return True
            if self.count == MOST_PANELS:
                break
        self.count = 0
        return False
