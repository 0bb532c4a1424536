"""The fixed tasks of `score`, as tasks.toml defines them."""

import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib import resources
from typing import Any

from bandit_envs.errors import InputError, unknown


@dataclass(frozen=True)
class Task:
    """A problem with fixed settings and episodes. `TASKS` holds each by its name.

    Attributes
    ----------
    id : str
    level : {"easy", "medium", "hard"}
    settings : frozendict
        As `gym.make` and `train` take them.
    episodes : int
    reference : str
        The published rule that does best on those episodes.
    reference_cost : float
        Its mean cost, which scores 1.
    source : str
        The paper that the instance is from, if any.
    """

    id: str
    level: str
    settings: Mapping[str, Any]
    episodes: int
    reference: str
    reference_cost: float
    source: str = ""

    @property
    def name(self) -> str:
        """As in "Bandit-easy"."""
        return f"{self.id}-{self.level}"


_DEFINITION = tomllib.loads((resources.files(__package__) / "tasks.toml").read_text("utf-8"))
VERSION: int = _DEFINITION["version"]
SEED: int = _DEFINITION["seed"]
_TASKS = (
    Task(**task | {"settings": frozendict(task["settings"])}) for task in _DEFINITION["tasks"]
)
TASKS = frozendict({task.name: task for task in _TASKS})


def chosen_tasks(selection: str | Iterable[str]) -> list[Task]:
    """The tasks that any of these names covers: "all", a group, an id, a level or a task."""
    is_one = isinstance(selection, str) or not isinstance(selection, Iterable)
    words: list[Any] = [selection] if is_one else list(selection)
    if not words:
        raise InputError("There are no tasks to score on.")
    names = {task.name: _names_for(task) for task in TASKS.values()}
    known = {name.lower(): name for level in zip(*names.values(), strict=True) for name in level}
    for word in words:
        if str(word).lower() not in known:
            raise unknown("task", word, known.values())
    wanted = {known[word.lower()] for word in words}
    return [task for task in TASKS.values() if wanted.intersection(names[task.name])]


def _names_for(task: Task) -> tuple[str, ...]:
    groups = (group for group, ids in _DEFINITION["groups"].items() if task.id in ids)
    return "all", next(groups, task.id), task.level, task.id, task.name
