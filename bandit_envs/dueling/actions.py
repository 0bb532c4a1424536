"""The action that duels two arms."""

from bandit_envs.core import checks
from bandit_envs.core.kernels import IN_PYTHON, helper
from bandit_envs.dueling.known import MAX_ARMS
from bandit_envs.errors import InputError


@helper
def duel_action(first: int, second: int, n_arms: int) -> int:
    """The action that duels one arm against another, in plain Python or in a compiled agent.

    Parameters
    ----------
    first, second : int
        Arms, numbered from 0. They may be the same. The outcome is 1 if `first` wins.
    n_arms : int

    Returns
    -------
    int

    Raises
    ------
    InputError
        If an arm is out of range, which would otherwise name some other duel.
    """
    if IN_PYTHON:
        return _checked_action(first, second, n_arms)
    if not (0 <= first < n_arms and 0 <= second < n_arms):
        raise InputError("duel_action was given an arm that is not from 0 to n_arms - 1.")
    return first * n_arms + second


def _checked_action(first: int, second: int, n_arms: int) -> int:
    """Python can also refuse what is no whole number, and say which value is wrong."""
    n_arms = checks.integer("n_arms", n_arms, 2, MAX_ARMS)
    first = checks.integer("A duel's first arm", first, 0, n_arms - 1)
    second = checks.integer("A duel's second arm", second, 0, n_arms - 1)
    return first * n_arms + second
