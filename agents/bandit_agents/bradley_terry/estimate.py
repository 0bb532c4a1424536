"""What every method hands back."""

from typing import NamedTuple

import numpy as np


class Estimate(NamedTuple):
    """Columns are the players' shares of strength, then the home advantage if there is one."""

    means: np.ndarray
    #: Logarithms, in rows of equal weight. Maximum likelihood has one row, and nothing below.
    log_draws: np.ndarray
    p_best: np.ndarray | None = None
    mc_error: np.ndarray | None = None
    effective_sample: np.ndarray | None = None
    n_draws: int = 0
