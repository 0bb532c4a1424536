"""Adds a freshly trained PPO to a comparison, as the command line does."""

import importlib.util
import logging
from pathlib import Path
from typing import Any

import gymnasium as gym

from bandit_agents.evaluation.comparison import checked_episodes, describe_run, prepared_env
from bandit_agents.evaluation.players import default_line_up, labelled_players
from bandit_agents.evaluation.store import Store
from bandit_agents.learned.models import load_model
from bandit_agents.learned.training import train
from bandit_agents.writing import whole_file
from bandit_envs.core.problem import Problem
from bandit_envs.core.random import seed_key
from bandit_envs.drivers.unwrapping import problem_of
from bandit_envs.errors import InputError

LABEL = "PPO"


def line_up_with_learner(
    env: gym.Env,
    names: list[str],
    episodes: int | None,
    seed: int,
    steps: int | None,
    out: Path | None,
) -> dict[str, Any]:
    """Players for `names`, of which "ppo" is trained now; for none, the default line-up and PPO.

    With `out`, the model is kept there, and is not trained again when the run resumes.
    """
    env = prepared_env(env, {})
    problem, others = problem_of(env), [name for name in names if name.upper() != LABEL]
    learns = len(others) < len(names)
    if not names:
        others, obstacle = default_line_up(problem), _obstacle(problem)
        learns = obstacle is None
        if obstacle:
            logging.getLogger("bandit_envs").warning("PPO is left out: %s.", obstacle)
    players = labelled_players(others, env) if others else {}
    if not learns:
        return players
    run = describe_run(env, checked_episodes(env, episodes), seed_key(seed))
    if out is None:
        return players | {LABEL: train(env, seed, steps=steps, progress=True)}
    is_claimed = Store(out).check(run | {"agents": [*players, LABEL]}) is not None
    purpose, path = {"run": run, "steps": steps}, out / "ppo.zip"
    if path.exists():
        model = load_model(path)
        if getattr(model, "trained_for", None) != purpose:
            raise InputError(f"{out} holds the model of a different run. Choose another folder.")
    else:
        model = train(env, seed, steps=steps, progress=True)
        model.trained_for = purpose
        if not is_claimed:
            with whole_file(path) as file:
                model.save(file)
    return players | {LABEL: model}


def _obstacle(problem: Problem) -> str | None:
    if importlib.util.find_spec("stable_baselines3") is None:
        return 'it needs the rl extra (pip install ".[rl]")'
    if problem.features.n_rows > 12 or problem.typical_steps > 3000:
        return "its preset is made for smaller problems; name ppo in --agents to train it anyway"
    return None
