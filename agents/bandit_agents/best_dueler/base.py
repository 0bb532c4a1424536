"""What the policies that count on the winner's margin share."""

from typing import Any

from bandit_agents.agent import Agent
from bandit_envs.dueling.known import KnownBestDueler
from bandit_envs.errors import InputError


class MarginAgent(Agent):
    """Refuses a problem that tells it no `epsilon`."""

    needs = KnownBestDueler

    @classmethod
    def known_in(cls, env: Any) -> Any:
        known = super().known_in(env)
        if known.epsilon is None:
            raise InputError(
                f"{cls.__name__} needs the winner's margin, epsilon, and there is none to tell with "
                "margin_known=False or a tie for best. Try race, which needs no margin."
            )
        return known
