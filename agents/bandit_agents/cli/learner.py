"""Adds a freshly trained PPO to the command's comparison."""

import importlib.util
import json
import logging
from pathlib import Path
from typing import Any

import gymnasium as gym

from bandit_agents.evaluation.comparison import checked_episodes, prepared_env
from bandit_agents.evaluation.description import describe_run
from bandit_agents.evaluation.store import Store
from bandit_agents.learned.models import load_model
from bandit_agents.learned.training import TrainingInterrupted, train
from bandit_agents.players.adapters import labelled_players
from bandit_agents.writing import to_json, whole_file
from bandit_envs.core import checks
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
    if names:
        others = [name for name in names if name.upper() != LABEL]
        players = labelled_players(others, env) if others else {}
        learns = len(others) < len(names)
    else:
        players, obstacle = labelled_players(None, env), _obstacle(problem_of(env))
        learns = obstacle is None
        if obstacle:
            logging.getLogger("bandit_envs").warning("PPO is left out: %s.", obstacle)
    if not learns:
        checks.absent("when no PPO is trained", **{"--train-steps": steps})
        return players
    run = describe_run(env, checked_episodes(env, episodes), seed_key(seed))
    if out is None:
        return players | {LABEL: _trained(env, seed, steps)}
    is_claimed = Store(out).check(run | {"agents": [*players, LABEL]}) is not None
    path = out / "ppo.zip"
    if path.exists():
        model = load_model(path)
        if not _was_trained_for(model, run, steps):
            raise InputError(f"{out} holds the model of a different run. Choose another folder.")
    else:
        model = _trained(env, seed, steps)
        model.trained_for = {"run": run, "steps": steps}
        if not is_claimed:  # otherwise the replay has yet to show that this model is the run's
            with whole_file(path) as file:
                model.save(file)
    return players | {LABEL: model}


def _trained(env: gym.Env, seed: int, steps: int | None) -> Any:
    try:
        model = train(env, seed, steps=steps, progress=True)
    except TrainingInterrupted as stop:
        logging.getLogger("bandit_envs").warning("%s", stop)
        raise
    if rule := model.trained_on["cloned"]:
        logging.getLogger("bandit_envs").warning("PPO began as a clone of %s.", rule)
    return model


def _was_trained_for(model: Any, run: dict[str, Any], steps: int | None) -> bool:
    purpose, run = getattr(model, "trained_for", None), json.loads(to_json(run))
    if purpose is None or purpose["steps"] != steps:
        return False
    return all(purpose["run"][name] == run[name] for name in ("id", "settings", "episodes", "seed"))


def _obstacle(problem: Problem) -> str | None:
    if importlib.util.find_spec("stable_baselines3") is None:
        return 'it needs the rl extra (pip install ".[rl]")'
    if problem.features.n_rows > 20 or problem.typical_steps > 3000:
        return "its preset is made for smaller problems; name ppo in --agents to train it anyway"
    return None
