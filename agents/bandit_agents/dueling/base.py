"""What the dueling policies share."""

from typing import Any

from bandit_agents.agent import Agent
from bandit_envs.core import checks
from bandit_envs.dueling.known import KnownDuels, split
from bandit_envs.errors import InputError


class DuelAgent(Agent):
    """Hands each result to `observe`, as a winner and a loser, which may be the same arm."""

    needs = KnownDuels

    def __init__(self, env: Any, seed: int | None = None) -> None:
        super().__init__(env, seed)
        self.n = self.known_in(env).n_arms

    def learn(self, action: int, outcome: float) -> None:
        first, second = split(action, self.n)
        winner = first if outcome > 0.5 else second
        self.observe(winner, first + second - winner)

    def observe(self, winner: int, loser: int) -> None:
        """Take in a duel's result."""
        raise NotImplementedError


class MatchAgent(DuelAgent):
    """Plays a host against a guest until `after_game` changes them. It ignores other duels."""

    def __init__(self, env: Any, seed: int | None = None) -> None:
        super().__init__(env, seed)
        self.host = self.guest = self.host_wins = self.guest_wins = 0

    def choose(self) -> int:
        return self.host * self.n + self.guest

    def learn(self, action: int, outcome: float) -> None:
        if action == self.host * self.n + self.guest:
            host_won = outcome > 0.5
        elif action == self.guest * self.n + self.host:
            host_won = outcome <= 0.5
        else:
            return
        self.host_wins += host_won
        self.guest_wins += 1 - host_won
        self.after_game()

    def open_match(self, host: int, guest: int) -> None:
        """Begin a match, with no wins on either side."""
        self.host, self.guest, self.host_wins, self.guest_wins = host, guest, 0, 0

    def winner_and_loser(self) -> tuple[int, int]:
        """The arm that leads the match, and the other."""
        winner = self.host if self.host_wins > self.guest_wins else self.guest
        return winner, self.host + self.guest - winner

    def after_game(self) -> None:
        """End the match if it is decided, and open the next."""
        raise NotImplementedError


def error_rate(name: str, delta: float | None, known: KnownDuels, shares: float = 1) -> float:
    """An elimination rule's option `delta`: by default 1 / (`shares` times the horizon)."""
    if delta is not None:
        return checks.number("delta", delta, 1e-100, 1, "[]")
    if known.horizon is None:
        raise InputError(f"{name} needs its option delta, or a known horizon to derive it from.")
    return 1 / (shares * known.horizon)
