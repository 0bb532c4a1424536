"""Scores a student's agent, and stops it soon if it is not going to finish."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from bandit_agents.evaluation.comparison import compare
from bandit_agents.teaching.verdicts import amount, verdict
from bandit_envs.drivers.unwrapping import problem_of

YOURS = "your agent"
#: To show during a test, since only steps are counted, and not time within one.
HINT = "If this goes on and on, your code may hold an endless loop. Press the square Stop button."
#: In units of the rival's mean game: the longest game, and the mean that an agent may run at.
_LONGEST, _SLOWEST = 100, 12


class _TooSlowError(Exception):
    pass


class _Supervised:
    """Reports each game and step. Its copies share the functions, and so the counts behind them."""

    def __init__(
        self, agent: Any, on_game: Callable[[], None], on_step: Callable[[], None]
    ) -> None:
        self.agent, self.on_game, self.on_step = agent, on_game, on_step

    def reset(self, seed: int | None = None) -> None:
        self.on_game()
        if hasattr(self.agent, "reset"):
            self.agent.reset(seed=seed)

    def act(self, observation: np.ndarray) -> Any:
        self.on_step()
        return self.agent.act(observation)


def try_agent(env: gym.Env, agent: Any, rival: tuple[str, Any], games: int, unit: str) -> str:
    """Play a student's agent against a rival.

    Parameters
    ----------
    env : env
    agent : object
        With `act(observation)` and, if it needs one, `reset(seed=None)`.
    rival : (str, agent)
        The name to show, and anything that `compare` takes.
    games : int
    unit : str
        Of the cost, such as "flips".

    Returns
    -------
    str
        In Markdown: who won and by how much, or that the agent was stopped.
    """
    name, player = rival
    usual = compare(env, [player], games, progress=False).episodes.steps.mean()
    problem = problem_of(env)
    cap = np.inf if problem.horizon else min(problem.max_steps, _LONGEST * usual)
    begun = steps = before_this_game = 0

    def on_game() -> None:
        nonlocal begun, before_this_game
        begun, before_this_game = begun + 1, steps

    def on_step() -> None:
        nonlocal steps
        steps += 1
        if steps - before_this_game >= cap or steps > (_LONGEST + _SLOWEST * begun) * usual:
            raise _TooSlowError

    agents = {YOURS: _Supervised(agent, on_game, on_step), name: player}
    try:
        return verdict(compare(env, agents, games, progress=False), YOURS, name, unit)
    except _TooSlowError:
        return (
            f"**Your agent did not finish, so it has no score.** It was stopped after {steps:,} "
            f"{unit}, with {begun - 1} of {games} games done, where {name} needs about "
            f"{amount(usual)} a game. Does yours keep making a move that gets it no nearer the end?"
        )
