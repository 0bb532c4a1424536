"""MkDocs hooks. The first page is the README, and the reference lists what the packages export."""

import importlib
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File

import bandit_agents
from bandit_agents.catalog import BUILT_IN_AGENTS
from bandit_envs.core.problem import problem_class
from bandit_envs.registry import PROBLEMS

README = Path(__file__).parents[1] / "README.md"
PACKAGES = [
    "bandit_envs",
    *(f"bandit_envs.{name}" for name in ("wrappers", "best_arm", "dueling", "reservoir")),
]
#: What the functions return, and what users build on.
OTHER_NAMES = {
    "bandit_agents.bradley_terry": ["fit"],
    "bandit_agents.bradley_terry.ranking": ["Ranking"],
    "bandit_agents.evaluation.tasks": ["Task"],
    "bandit_agents.learned.policies": ["SharedArmsPolicy", "SortedArmsPolicy", "policy_options"],
    "bandit_agents.learned.presets": ["Preset", "preset_for"],
    "bandit_agents.reports.grids": ["Sweep"],
    "bandit_envs.core.features": ["Features"],
    "bandit_envs.core.kernels": ["helper"],
    "bandit_envs.core.known": ["Known"],
    "bandit_envs.core.problem": ["Problem"],
    "bandit_envs.core.random": ["Stream"],
    "bandit_envs.drivers.env": ["BanditEnv"],
    "bandit_envs.drivers.vector": ["BanditVectorEnv"],
}


def on_files(files: Any, config: Any) -> Any:
    pages = {
        "index.md": README.read_text("utf-8").replace("](docs/", "]("),
        "reference/problems.md": _page("Problems", _problems()),
        "reference/agents.md": _page("Agents", _agents()),
        "reference/library.md": _page("Functions and classes", _library()),
    }
    for path, text in pages.items():
        files.append(File.generated(config, path, content=text))
    return files


def on_page_markdown(markdown: str, **context: Any) -> str:
    """The site holds no source files, so a link to one becomes its path."""
    return re.sub(r"\[([^]]*)\]\(\.\./([^)]*)\)", r"\1 (`\2`)", markdown)


def _page(title: str, entries: Iterable[str]) -> str:
    return "\n".join([f"# {title}\n", *entries])


def _entry(thing: Any, **options: Any) -> str:
    return f"::: {thing.__module__}.{thing.__qualname__}\n    options: {json.dumps(options)}\n"


def _problems() -> Iterable[str]:
    for entry in PROBLEMS.values():
        yield _entry(problem_class(entry.problem), members=False)


def _agents() -> Iterable[str]:
    for name, place in BUILT_IN_AGENTS:
        cls = getattr(bandit_agents, place.partition(":")[2])
        yield f"## {name}\n\n{_entry(cls, members=False, heading_level=3)}"


def _library() -> Iterable[str]:
    agents = {place.partition(":")[2] for _, place in BUILT_IN_AGENTS}
    names = {"bandit_agents": sorted(set(dir(bandit_agents)) - agents, key=str.lower)}
    names |= {package: importlib.import_module(package).__all__ for package in PACKAGES}
    for module, exported in (names | OTHER_NAMES).items():
        yield f"## {module}\n"
        for name in exported:
            thing = getattr(importlib.import_module(module), name)
            is_ours = callable(thing) and thing.__module__.startswith("bandit_")
            if is_ours and not name.startswith("_"):
                yield _entry(thing, heading_level=3)
