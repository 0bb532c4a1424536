"""The least rate at which `average` regret can grow (Komiyama et al. 2015)."""

import numpy as np


def regret_constant(matrix: np.ndarray) -> float:
    """The C for which `average` regret must in the end grow as C ln t or faster.

    It binds every policy whose regret grows more slowly than any power of t on all matrices with a
    Condorcet winner. One that counts on more, such as Bradley-Terry strengths, may do better.

    Parameters
    ----------
    matrix : numpy.ndarray
        The chance that each row beats each column. It must have a Condorcet winner.

    Returns
    -------
    float
        The sum, over the other arms, of the regret for each nat of evidence against that arm, in
        its cheapest duel with an arm that beats it.
    """
    best = int((matrix > 0.5).sum(1).argmax())
    gaps, constant = matrix[best] - 0.5, 0.0
    for arm in np.delete(np.arange(len(matrix)), best):
        beaters = matrix[:, arm] > 0.5
        lean = np.minimum(2 * matrix[beaters, arm] - 1, 1 - 1e-15)
        # The divergence from a fair coin, in a form that keeps its digits near 1/2.
        nats = lean * np.arctanh(lean) + np.log1p(-lean * lean) / 2
        constant += ((gaps[arm] + gaps[beaters]) / (2 * nats)).min(initial=np.inf)
    return float(constant)
