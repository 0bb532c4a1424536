"""Bradley-Terry strengths from game results (Zhang 2021, chapter 5)."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bandit_agents.bradley_terry.fitting import fit

__all__ = ["fit"]


def __getattr__(name: str) -> Any:
    if name != "fit":  # loaded late, since `bt-thompson` needs the sampler but not pandas
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from bandit_agents.bradley_terry.fitting import fit

    return fit
