"""Loading saved stable-baselines3 models, and running them repeatably."""

import contextlib
import json
import pkgutil
import sys
import zipfile
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

lazy from stable_baselines3.common.save_util import json_to_data

from bandit_envs.errors import InputError, require_extra

#: Format 1 differs from 2 only in its learning curve, which averaged the training episodes that had ended.
#: The policies of that time are gone, so such a curve is kept as it is, and plots say what it is.
#: In format 3 the presets' policies mask actions, and `trained_on` has `cloned` and `start`.
FORMAT = 3

# A file does not name its algorithm. Each is known by a base of its policy's class, or else by
# an attribute that none of those below it has.
_BY_POLICY = {
    "MaskableActorCriticPolicy": "sb3_contrib:MaskablePPO",
    "RecurrentActorCriticPolicy": "sb3_contrib:RecurrentPPO",
    "ARSPolicy": "sb3_contrib:ARS",
    "QRDQNPolicy": "sb3_contrib:QRDQN",
    "DQNPolicy": "stable_baselines3:DQN",
}
_BY_ATTRIBUTE = {
    "cg_max_steps": "sb3_contrib:TRPO",
    "clip_range": "stable_baselines3:PPO",
    "vf_coef": "stable_baselines3:A2C",
}


def load_model(path: str | PathLike[str]) -> Any:
    """Load a model of any algorithm of stable-baselines3 or sb3-contrib for discrete actions.

    Parameters
    ----------
    path : path
        With or without ".zip". Such a file holds pickled code: load only those you trust.

    Returns
    -------
    BaseAlgorithm
        Of the class that saved it, on the CPU.
    """
    require_extra("rl", "stable_baselines3", "Loading a model")
    path = Path(path)
    if not path.is_file() and path.suffix != ".zip":
        path = path.with_name(f"{path.name}.zip")
    try:
        with zipfile.ZipFile(path) as archive:
            data = json.loads(archive.read("data"))
        policy = data["policy_class"]
    except FileNotFoundError:
        raise InputError(f"There is no model file {path}.") from None
    except zipfile.BadZipFile, KeyError, ValueError:
        raise InputError(f"{path} is not a saved stable-baselines3 model.") from None
    if data.get("trained_on", {}).get("format", FORMAT) > FORMAT:
        raise InputError(f"{path} was saved by a newer bandit-envs. Upgrade to load it.")
    if policy.get("__module__", "").startswith("sb3_contrib") or "cg_max_steps" in data:
        require_extra("dev", "sb3_contrib", "This model (or: pip install sb3-contrib)")
    bases = json_to_data(json.dumps({"policy": policy})).get("policy", object).__mro__
    matches = [_BY_POLICY[base.__name__] for base in bases if base.__name__ in _BY_POLICY]
    matches += [algorithm for name, algorithm in _BY_ATTRIBUTE.items() if name in data]
    if not matches:
        raise InputError(f"{path} is of an unknown algorithm. Load it with that class's own load.")
    return pkgutil.resolve_name(matches[0]).load(path, device="cpu")


@contextlib.contextmanager
def one_torch_thread() -> Iterator[None]:
    """These networks are too small to gain from threads, whose number would change the rounding."""
    torch: Any = sys.modules.get("torch")
    threads = torch and torch.get_num_threads()
    if torch:
        torch.set_num_threads(1)
    try:
        yield
    finally:
        if torch:
            torch.set_num_threads(threads)
