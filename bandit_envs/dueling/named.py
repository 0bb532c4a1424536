"""The preference matrices on which Komiyama et al. (2015) test, and many papers after them."""

from typing import Any

from bandit_envs.core import checks

MATRICES = {
    # Six of arXiv's search rankers, as Yue and Joachims (2011) measured them. The figures are from
    # duelingbanditlib, copyright (c) 2015 Junpei Komiyama, under the MIT licence in arxiv.LICENSE.txt.
    "arxiv": (
        (0.50, 0.55, 0.55, 0.54, 0.61, 0.61),
        (0.45, 0.50, 0.55, 0.55, 0.58, 0.60),
        (0.45, 0.45, 0.50, 0.54, 0.51, 0.56),
        (0.46, 0.45, 0.46, 0.50, 0.54, 0.50),
        (0.39, 0.42, 0.49, 0.46, 0.50, 0.51),
        (0.39, 0.40, 0.44, 0.50, 0.49, 0.50),
    ),
    # The winner is not the quickest arm with which to rule out the others.
    "cyclic": (
        (0.5, 0.6, 0.6, 0.6),
        (0.4, 0.5, 0.9, 0.1),
        (0.4, 0.1, 0.5, 0.9),
        (0.4, 0.9, 0.1, 0.5),
    ),
    "arithmetic": tuple(tuple(0.5 + 0.05 * (j - i) for j in range(8)) for i in range(8)),
}


def looked_up(preferences: Any) -> Any:
    """The matrix of this name. Anything but a name is returned as it is."""
    if not isinstance(preferences, str):
        return preferences
    return MATRICES[checks.choice("preferences", preferences, MATRICES)]
