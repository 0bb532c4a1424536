"""An episode played from the keyboard, then set beside the agents' on the same instance."""

import re
from typing import Any

from bandit_agents.evaluation.comparison import compare, prepared_env
from bandit_agents.evaluation.players import labelled_players
from bandit_envs.core.random import seed_key
from bandit_envs.drivers.unwrapping import problem_of
from bandit_envs.dueling.duel import Duel
from bandit_envs.rendering.text import printable
from bandit_envs.reservoir.rules import NEW_ARM, STAY, Reservoir

_RESERVOIR_KEYS = {"s": STAY, "stay": STAY, "0": STAY, "n": NEW_ARM, "new": NEW_ARM, "1": NEW_ARM}


def play(env: Any, agents: Any = None, seed: int | None = None, **settings: Any) -> None:
    """Ask for moves until the episode ends. Quitting, Ctrl-C and the end of input just leave."""
    env = prepared_env(env, settings, shuffle=False)
    seed = seed_key(None) % 10**6 if seed is None else seed
    problem, players = problem_of(env), labelled_players(agents, env)
    problem.keep_history()
    env.reset(seed=seed)
    keys = f"{_keys(problem)} Add x10 to repeat a move, Enter makes the last one again, q quits."
    print(f"Seed {seed}. {(type(problem).__doc__ or '').splitlines()[0]}\n{keys}")
    try:
        finished = _take_moves(env, keys)
    except (EOFError, KeyboardInterrupt):
        finished = False
    if not finished:
        print("\nLeft before the end.")
        return
    state = env.unwrapped.state()
    print(f"\n{state.text(True)}\n\nOn the same instance, in {problem.cost_name}:")
    episodes = compare(env, players, 1, seed, shuffle=False).episodes
    scores = [("you", state.cost, state.correct, not state.terminated)]
    scores += episodes[["agent", "cost", "correct", "truncated"]].itertuples(index=False)
    for name, cost, correct, cut_off in sorted(
        scores, key=lambda s: (problem.has_answer and not s[2], s[1])
    ):
        verdict = "cut off" if cut_off else ("right" if correct else "wrong") * problem.has_answer
        print(f"  {printable(name):<20} {cost:>10.6g}  {verdict}".rstrip())


def _take_moves(env: Any, keys: str) -> bool:
    move = None
    while True:
        print(f"\n{env.unwrapped.state().text(False)}")
        while True:
            typed = input("> ").strip()
            if typed.lower() in ("q", "quit", "exit"):
                return False
            if read := read_move(problem_of(env), typed) if typed else move:
                break
            print(f"That is not a move. {keys}")
        move = action, times = read
        for _ in range(times):
            if any(env.step(action)[2:4]):
                return True


def _keys(problem: Any) -> str:
    if isinstance(problem, Reservoir):
        return "Type s to stay with this arm, or n to play a new one."
    if not hasattr(problem, "arms"):
        return f"Type an action from 0 to {problem.n_actions - 1}."
    n = problem.arms.count
    keys = (
        f"Type two arms to duel, as in: 0 {n - 1}."
        if isinstance(problem, Duel)
        else f"Type an arm to pull, 0 to {n - 1}."
    )
    return keys + " To answer, type: name 0." * (
        problem.n_actions not in (n, n * n if isinstance(problem, Duel) else n)
    )


def read_move(problem: Any, typed: str) -> tuple[int, int] | None:
    """The action that was typed, and how many times; None if it is not one."""
    found = re.fullmatch(r"(.+?)(?:\s*[x*]\s*([1-9]\d{0,5}))?", typed, re.IGNORECASE)
    if not found:
        return None
    text, times = found[1].casefold(), int(found[2] or 1)
    if isinstance(problem, Reservoir):
        return (_RESERVOIR_KEYS[text], times) if text in _RESERVOIR_KEYS else None
    names = problem.arms.names if hasattr(problem, "arms") else ()
    n = len(names) or problem.n_actions
    numbers = {str(arm): arm for arm in range(n)} | {
        name.casefold(): arm for arm, name in enumerate(names)
    }
    n_moves, action = n * n if isinstance(problem, Duel) else n, None
    if text.startswith("name "):
        answer = (numbers | {"nobody": n}).get(text[5:].strip())
        action = None if answer is None else n_moves + answer
    elif not isinstance(problem, Duel):
        action = numbers.get(text)
    else:
        pair = [
            numbers.get(part.strip(), -1)
            for part in (text.split(",") if "," in text else text.split())
        ]
        action = pair[0] * n + pair[1] if len(pair) == 2 and -1 not in pair else None
    return (action, times) if action is not None and action < problem.n_actions else None
