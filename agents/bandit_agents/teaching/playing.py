"""An episode played from the keyboard, then set beside the agents' on the same instance."""

import inspect
import re
from typing import Any, NamedTuple

from bandit_agents.catalog import profile_of
from bandit_agents.evaluation.comparison import compare, prepared_env
from bandit_agents.players.adapters import labelled_players
from bandit_envs.core.problem import Problem
from bandit_envs.core.random import seed_key
from bandit_envs.drivers.unwrapping import problem_of
from bandit_envs.rendering.terminal import show
from bandit_envs.rendering.text import printable

_MOVE = re.compile(r"(?P<move>.+?)(?:\s*[x*]\s*(?P<times>[1-9]\d{0,5}))?")
_GENERAL_KEYS = "Add x10 to repeat a move, Enter makes the last one again, q quits."


class _Score(NamedTuple):
    name: str
    cost: float
    correct: bool
    cut_off: bool


def play(env: Any, agents: Any = None, seed: int | None = None, **settings: Any) -> None:
    """Ask for moves until the episode ends. Quitting, Ctrl-C and the end of input just leave.

    Parameters
    ----------
    env : env or str
    agents : list or dict, optional
        Those whose costs on the same instance are shown at the end; by default, the line-up.
    seed : int, optional
        By default, a new instance.
    **settings
        The problem's, with an id.
    """
    env = prepared_env(env, settings, shuffle=False)
    seed = seed_key(None) % 10**6 if seed is None else seed
    problem, players = problem_of(env), labelled_players(agents, env)
    problem.keep_history()
    env.reset(seed=seed)
    keys = f"{profile_of(problem).instructions(problem)} {_GENERAL_KEYS}"
    task = inspect.cleandoc(type(problem).__doc__ or "").partition("\n")[0]
    show(f"Seed {seed}. {task}\n{keys}")
    try:
        finished = _take_moves(env, keys)
    except EOFError, KeyboardInterrupt:
        finished = False
    if not finished:
        show("\nLeft before the end.")
        return
    state = env.unwrapped.state()
    show(f"\n{state.text(True)}\n\nOn the same instance, in {problem.cost_name}:")
    episodes = compare(env, players, 1, seed, shuffle=False).episodes
    scores = [_Score("you", state.cost, state.correct, not state.terminated)]
    scores += map(
        _Score, episodes.agent, episodes.cost, episodes.correct, episodes.truncated, strict=True
    )
    scores.sort(key=lambda score: (problem.has_answer and not score.correct, score.cost))
    for score in scores:
        line = f"  {printable(score.name):<20} {score.cost:>10.6g}  {_verdict(score, problem)}"
        show(line.rstrip())


def _verdict(score: _Score, problem: Problem) -> str:
    if score.cut_off:
        return "cut off"
    if not problem.has_answer:
        return ""
    return "right" if score.correct else "wrong"


def _take_moves(env: Any, keys: str) -> bool:
    """Play what is typed. Returns whether the episode was finished."""
    last_move = None
    show(f"\n{env.unwrapped.state().text(False)}")
    while (typed := input("> ").strip().casefold()) not in ("q", "quit", "exit"):
        move = _read_move(problem_of(env), typed) if typed else last_move
        if move is None:
            show(f"That is not a move. {keys}")
            continue
        last_move = action, times = move
        for _ in range(times):
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                return True
        show(f"\n{env.unwrapped.state().text(False)}")
    return False


def _read_move(problem: Problem, typed: str) -> tuple[int, int] | None:
    """The action that was typed, and how many times; None if it is not one."""
    found = _MOVE.fullmatch(typed)
    action = profile_of(problem).read_move(problem, found["move"]) if found else None
    if found is None or action is None or not 0 <= action < problem.n_actions:
        return None
    return action, int(found["times"] or 1)
