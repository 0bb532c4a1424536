"""A command's report is plain data, printed as text or, with `--json`, as it is."""

from collections.abc import Callable
from typing import Any

from bandit_agents.reports.text import Lines
from bandit_agents.writing import to_json
from bandit_envs.rendering.terminal import show


def print_report(report: Any, as_text: Callable[[Any], Lines], json: bool) -> None:
    """Print `as_text(report)`, or the report itself as JSON."""
    show(to_json(report) if json else "\n".join(as_text(report)))
