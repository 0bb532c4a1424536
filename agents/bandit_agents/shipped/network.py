"""The network that scores every arm alike, from its row of a belief view and the overall features."""

import functools
from importlib import resources

import numpy as np

from bandit_envs.core.kernels import Kernel, shared, vectorised
from bandit_envs.core.views import View

#: The most features that it reads of a row, and of the overall ones. Fixed sizes let loops unroll.
ROW, OVERALL = 8, 5
UNITS, SCORES = 16, 2
#: The first units are linear, and the rest rectified.
LINEAR_UNITS = SCORES
#: Weights have a column for each unit, and these rows: inputs, then a bias, then outputs.
BIAS = ROW + OVERALL
SHAPE = BIAS + 1 + SCORES, UNITS

_FLOORS = np.where(np.arange(UNITS) < LINEAR_UNITS, -1e30, 0).astype(np.float32)


@functools.cache
def shipped_weights(name: str) -> np.ndarray:
    """The weights of one of the networks in the package."""
    with (resources.files(__package__) / "weights" / f"{name}.npy").open("rb") as file:
        return shared(np.load(file, allow_pickle=False))


class Network(Kernel):
    """Follows an episode through its own `belief`, and gives each arm a `first` and a `second` score.

    Parameters
    ----------
    belief : View
    n_rows : int
    weights : numpy.ndarray
        Of `SHAPE`.
    """

    def __init__(self, belief: View, n_rows: int, weights: np.ndarray) -> None:
        self.belief, self.weights = belief, shared(weights.reshape(-1), np.float32)
        self.inputs = np.zeros(n_rows * belief.width + ROW + OVERALL, np.float32)
        self.offsets = np.zeros(UNITS, np.float32)  # what the overall features add to each unit
        self.first, self.second = np.zeros(n_rows), np.zeros(n_rows)

    def score(self) -> None:
        """Set the scores."""
        self.belief.write(self.inputs)
        self.apply()

    @vectorised
    def apply(self) -> None:
        """The forward pass. A row that is short of `ROW` features has weights of 0 for the rest."""
        weights, inputs, offsets = self.weights, self.inputs, self.offsets
        width, end = self.belief.width, np.uint32(len(self.first) * self.belief.width)
        for unit in range(UNITS):
            total = weights[BIAS * UNITS + unit]
            for feature in range(OVERALL):
                total += inputs[end + feature] * weights[(ROW + feature) * UNITS + unit]
            offsets[unit] = total
        for arm in range(np.uint32(len(self.first))):
            row, first, second = np.uint32(arm * width), np.float32(0), np.float32(0)
            for unit in range(UNITS):
                total = offsets[unit]
                for feature in range(ROW):
                    total += inputs[row + feature] * weights[feature * UNITS + unit]
                total = total if total > _FLOORS[unit] else _FLOORS[unit]
                first += total * weights[(BIAS + 1) * UNITS + unit]
                second += total * weights[(BIAS + 2) * UNITS + unit]
            self.first[arm], self.second[arm] = first, second
