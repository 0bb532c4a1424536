"""What the generic commands need to know of a problem, beyond its rules."""

from collections.abc import Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any

from bandit_envs.errors import InputError

if TYPE_CHECKING:
    import gymnasium as gym

    from bandit_agents.learned.presets import Preset
    from bandit_agents.players.base import Player
    from bandit_agents.reports.text import Lines
    from bandit_envs.core.problem import Problem


class Profile:
    """A problem's default line-up, preset, facts, solver, data reader and keyboard moves.

    This one serves any problem. Override what yours can do better, and give the subclass to
    `register_profile`.

    Parameters
    ----------
    name : str
        The problem's short name, for messages.
    """

    def __init__(self, name: str) -> None:
        self.name = name

    def line_up(self, problem: "Problem") -> list[Any]:
        """The agents that play when none are named: those that suit the settings, and can finish."""
        return ["random"]

    def preset(self, problem: "Problem") -> "Preset | None":
        """How `train` sets up its learner, or None for a general guess."""
        return None

    def facts(self, problem: "Problem") -> dict[str, Any]:
        """What reports set beside the measurements, as JSON can carry it.

        Returns
        -------
        dict
            Any keys. Reports use these, where they are present:

            - `delta`: the error rate that agents promise; or `aim`, one that they only aim for.
            - `penalty`: for a wrong answer.
            - `optimum`, or `optimum_bounds`: the least expected cost.
            - `lower_bound`: on the expected cost of any rule that keeps `delta`.
            - `asymptotic_bound`: the C for which regret must in the end grow as C ln t or faster.
            - `cost_scores_answer`: true if the cost is the answer's loss, so that it alone ranks.
            - `arms` and `optimal_shares`: names for the problem's `add_shares`, and their ideal.
        """
        facts = {"delta": problem.delta, "penalty": problem.penalty}
        return {name: value for name, value in facts.items() if value}

    def exact_cost(self, env: "gym.Env", player: "Player") -> float | None:
        """A player's expected cost, where it can be computed."""
        return None

    def solve(self, settings: dict[str, Any]) -> dict[str, Any]:
        """The exact answers for these settings, as `bandit-envs solve --json` prints them."""
        raise InputError(f"{self.name} has no exact solution.")

    def show_solution(self, solution: dict[str, Any], top: int) -> "Lines":
        """The result of `solve` as lines of text, with no more than `top` rows in a table."""
        return (f"{name}: {value}" for name, value in solution.items())

    def read_instance(
        self, path: str | PathLike[str], columns: Mapping[str, str] | None, encoding: str
    ) -> dict[str, Any]:
        """The settings that make the problem play the instance in a user's file."""
        raise InputError(f"{self.name} has no instance to read from a file.")

    def instructions(self, problem: "Problem") -> str:
        """How to type a move."""
        return f"Type an action from 0 to {problem.n_actions - 1}."

    def read_move(self, problem: "Problem", typed: str) -> int | None:
        """The action for what was typed, which comes in lower case; None if it is no move."""
        return int(typed) if typed.isascii() and typed.isdigit() and len(typed) < 10 else None

    def mark_player(self, problem: "Problem", player: "Player") -> None:
        """Give the problem whatever its pictures can show of a player that is being watched."""


def shipped(problem: "Problem") -> list[str]:
    """`learned`, for a line-up, at the numbers of arms where it has been measured."""
    return ["learned"] if problem.features.n_rows <= 100 else []


def arm_numbers(problem: "Problem") -> dict[str, int]:
    """Each arm by its number and by its name, as `Profile.read_move` gets them."""
    names = getattr(problem.arms, "names", ())
    numbers = {str(arm): arm for arm in range(problem.features.n_rows)}
    return numbers | {name.casefold(): arm for arm, name in enumerate(names)}
