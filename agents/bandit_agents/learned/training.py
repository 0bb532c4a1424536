"""`train`: a stable-baselines3 model from a problem's preset."""

import copy
import importlib
import inspect
import math
import shutil
import tempfile
from os import PathLike
from pathlib import Path
from typing import Any

lazy from stable_baselines3.common.callbacks import BaseCallback, ConvertCallback

from bandit_agents.learned.models import FORMAT, one_torch_thread
from bandit_agents.options import plain_settings
from bandit_agents.progress import progress_bar
from bandit_envs.core import checks
from bandit_envs.core.random import derived_seed, seed_key
from bandit_envs.drivers.unwrapping import (
    copy_for_comparison,
    observation_changer,
    problem_of,
    single_env,
    time_limit,
)
from bandit_envs.errors import InputError, require_extra
from bandit_envs.wrappers import FeaturePotential, shape_rewards
lazy from bandit_agents.learned.batches import batch_of
lazy from bandit_agents.learned.cloning import imitate
lazy from bandit_agents.learned.curve import CostRecorder, DiscountSchedule, Progress
lazy from bandit_agents.learned.options import algorithm_options, check_masks
lazy from bandit_agents.learned.presets import preset_for
lazy from bandit_agents.learned.starting import checked_start
lazy from bandit_agents.learned.teachers import rule_to_clone, teacher_for

MAX_ACTIONS = 20_000
_ALGORITHMS = ("ppo", "a2c", "dqn")


class TrainingInterrupted(KeyboardInterrupt):
    """Ctrl-C during `train`. The `model` so far has been saved, at `path`."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        handle, name = tempfile.mkstemp(".zip", "interrupted-model-")
        self.path = Path(name)
        with open(handle, "wb") as file:
            model.save(file)

    def move_to(self, path: Path) -> None:
        """Keep the saved model somewhere else than among the temporary files."""
        self.path = Path(shutil.move(self.path, path))

    def __str__(self) -> str:
        return f"Stopped after {self.model.num_timesteps:,} steps. The model is in {self.path}."


def train(
    env: Any,
    seed: int | None = None,
    *,
    steps: int | None = None,
    algorithm: Any = "ppo",
    n_envs: int | None = None,
    overrides: dict[str, Any] | None = None,
    preset: Any = None,
    tensorboard_log: str | PathLike[str] | None = None,
    progress: bool | None = None,
    callback: Any = None,
    shuffle: bool | None = None,
    curve_points: int | None = None,
    clone: bool | str | None = None,
    start: Any = None,
    **settings: Any,
) -> Any:
    """Train a model that is right on the plain env. Most presets clone a rule before PPO.

    Parameters
    ----------
    env : env or str
        Wrappers are honoured, unless they change observations.
    seed : int, optional
    steps, n_envs : int, optional
        By default, the preset's.
    algorithm : {"ppo", "a2c", "dqn"} or type, default "ppo"
        Or any stable-baselines3 class. Only PPO is tuned.
    overrides : dict, optional
        For the algorithm's constructor.
    preset : Preset, optional
        By default, that of the problem's profile.
    tensorboard_log : path, optional
    progress : bool, optional
        Whether to show a bar; by default, in a terminal.
    callback : callback, function or list of them, optional
        As stable-baselines3's `learn` takes.
    shuffle : bool, optional
        Whether a given instance is renumbered each episode; by default it is.
    curve_points : int, optional
        How many times the policy is measured, at most once an update. By default up to 25, spaced
        so as to take little of the time.
    clone : bool or str, optional
        The agent to imitate first, for another `steps` steps; True for the preset's `teacher`, or
        False for none. By default PPO clones that teacher, unless it is given a `start`, another
        `policy`, or a wrapper that may change the task.
    start : model or path, optional
        A model from `train`, whose network and weights are the first. It is left unchanged. A
        shared-arm one may be of another size.
    **settings
        The problem's, with an id. Any that the algorithm takes go to it instead.

    Returns
    -------
    BaseAlgorithm
        Its `learning_curve` has lists of `steps`, and of the policy's unshaped `mean_cost` then, with
        its `std_error`, over so many new `episodes`. Where a share of them was `truncated`, the
        mean is only a lower bound. A problem with an answer also has `accuracy`. Its
        `trained_on` names any rule that was `cloned`, and holds that of the `start`.

    Raises
    ------
    TrainingInterrupted
        On Ctrl-C. It is a `KeyboardInterrupt` that holds the model so far, and says where it is saved.
    """
    require_extra("rl", "stable_baselines3", "Training")
    if isinstance(algorithm, str):
        name = checks.choice("algorithm", algorithm, _ALGORITHMS).upper()
        algorithm = getattr(importlib.import_module("stable_baselines3"), name)
    taken = inspect.signature(algorithm).parameters
    overrides = {key: settings.pop(key) for key in list(settings) if key in taken} | (
        overrides or {}
    )
    checks.keywords(f"option of {algorithm.__name__}", algorithm, overrides)
    env = copy_for_comparison(single_env(env, settings, "train"), shuffle)
    problem = problem_of(env)
    if wrapper := observation_changer(env):
        raise InputError(
            f"Presets read the plain observations, which {type(wrapper).__name__} changes."
        )
    checks.integer("The number of actions to learn", problem.n_actions, 1, MAX_ACTIONS)
    check_masks(env, algorithm)
    preset = preset or preset_for(problem)
    if start is not None:
        start = checked_start(start, algorithm, problem)
    has_own_policy = start is not None or "policy" in overrides
    rule = rule_to_clone(clone, preset, env, algorithm, has_own_policy)
    cloned = rule or (start.trained_on.get("cloned") if start else None)
    if cloned:
        preset = preset.for_fine_tuning()
    steps = checks.integer("steps", preset.steps if steps is None else steps, 1, 10**10)
    if n_envs is None:  # a short run still gets several updates
        n_envs = min(preset.n_envs, 2 ** int(math.log2(max(steps / 1024, 1))))
    n_envs = checks.integer("n_envs", n_envs, 1, checks.MAX_ENVS)
    if curve_points is not None:
        curve_points = checks.integer("curve_points", curve_points, 1, 10_000)
    seed = seed_key(seed)
    if preset.penalty is not None:
        if not problem.penalty and preset.penalty:
            raise InputError("The preset sets a penalty, but this problem has none.")
        problem.penalty = preset.penalty  # the env is our own copy
    if preset.pays_at_once:
        problem.delay_reward = False

    limit = min(
        time_limit(env) or checks.MAX_STEPS, math.ceil(preset.patience * problem.typical_steps)
    )
    spread = min(problem.horizon, limit, steps // n_envs) if preset.staggered else 0
    batch = batch_of(env, n_envs, limit, spread)
    potential = preset.potential and FeaturePotential(problem, *preset.potential)
    shaped = shape_rewards(batch, potential, scale=preset.scale)
    options = algorithm_options(algorithm, problem, preset, n_envs, limit, overrides, start)
    if tensorboard_log is not None:
        require_extra("dev", "tensorboard", "Logging to TensorBoard (or: pip install tensorboard)")
        options["tensorboard_log"] = str(tensorboard_log)
    title = f"Training {algorithm.__name__}" + (f" from a clone of {rule}" if rule else "")
    total = 2 * steps if rule else steps
    with (
        one_torch_thread(),
        progress_bar(title, total, progress) as advance,
    ):
        try:
            model = algorithm(env=shaped, seed=derived_seed(seed, "learner"), **options)
        except (AssertionError, TypeError, ValueError) as error:
            if not overrides:
                raise
            raise InputError(f"{algorithm.__name__} cannot use {overrides}: {error}") from error
        if start is not None:
            model.policy.load_state_dict(start.policy.state_dict())
        batch.seed(derived_seed(seed, "training", bits=62))  # far from any seed that is compared on
        recorder = CostRecorder(env, steps, n_envs, seed, curve_points)
        callbacks = [recorder, Progress(advance), *_as_callbacks(callback)]
        if preset.first_gamma and start is None and hasattr(model, "rollout_buffer"):
            callbacks.append(DiscountSchedule(preset.first_gamma, steps))
        model.learning_curve = recorder.curve
        model.trained_on = {
            "format": FORMAT,
            "id": env.unwrapped.spec and env.unwrapped.spec.id,
            "settings": plain_settings(env.unwrapped.settings),
            "interface": problem.interface,
            "seed": seed,
            "cloned": cloned,
            "start": copy.deepcopy(start.trained_on) if start else None,
        }
        try:
            if rule:
                teacher = teacher_for(model.policy, rule, env, seed)
                imitate(model.policy, teacher, problem, steps, limit, seed, advance)
            model.learn(steps, callback=callbacks)
        except KeyboardInterrupt:
            raise TrainingInterrupted(model) from None
    return model


def _as_callbacks(callback: Any) -> list[Any]:
    """stable-baselines3 takes a plain function alone, but not in a list."""
    if callback is None:
        return []
    if isinstance(callback, list | tuple):
        return [each for part in callback for each in _as_callbacks(part)]
    if isinstance(callback, BaseCallback):
        return [callback]
    if not callable(callback):
        raise InputError(f"A callback is a function or a BaseCallback, not {callback!r}.")
    return [ConvertCallback(callback)]
