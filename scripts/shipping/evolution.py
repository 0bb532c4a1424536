"""Evolution strategies (Salimans et al. 2017) on the compiled loop, with no teacher.

Each pair of opposite changes to the weights plays the same episodes. The first third of training
moves only the linear units, which are few and decide most.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from bandit_agents.evaluation.comparison import prepared_env
from bandit_agents.evaluation.loops import Job
from bandit_agents.evaluation.scheduling import work_per_episode
from bandit_agents.players.adapters import labelled_players
from bandit_agents.shipped.network import BIAS, LINEAR_UNITS, ROW, SCORES, SHAPE
from bandit_envs.core.kernels import shared
from bandit_envs.drivers.unwrapping import problem_of
from shipping.courses import Course

PAIRS = 24
SPREAD, RATE = 0.1, 0.1
#: Training's seeds lie above this, where no comparison's do.
FIRST_SEED = 2**40


class Case:
    """One problem of a course. It keeps running means of its cost, and of the squared savings."""

    def __init__(self, id: str, settings: dict[str, Any], effort: int) -> None:
        problem = problem_of(prepared_env(id, settings))
        patience = math.ceil(10 * problem.typical_steps)  # early networks never finish
        env = prepared_env(id, settings | {"max_episode_steps": patience})
        self.player = labelled_players("learned", env)["learned"]
        self.network = self.player.kernel.network
        # With equal time for each, the short cases would be the only ones clear of their noise.
        self.episodes = math.ceil(effort / math.sqrt(work_per_episode(problem)))
        self.turns, self.usual, self.mean_square = 0, 0.0, 0.0

    def cost(self, weights: np.ndarray, seed: int) -> float:
        self.network.weights = shared(weights.reshape(-1), np.float32)
        block = Job(self.player, seed, 0, self.episodes).run()
        return float(block.cost.mean())

    def advantage(self, weights: np.ndarray, change: np.ndarray, seed: int) -> float:
        """What adding a change saves over subtracting it, on a scale that all cases share."""
        added, subtracted = self.cost(weights + change, seed), self.cost(weights - change, seed)
        saving, self.turns = subtracted - added, self.turns + 1
        weight = max(1 / self.turns, 0.1)
        self.usual += weight * ((added + subtracted) / 2 - self.usual)
        self.mean_square += weight * (saving**2 - self.mean_square)
        return saving / math.sqrt(self.mean_square) if saving else 0.0


def evolve(course: Course, seed: int, report: Callable[[str], None]) -> np.ndarray:
    rng = np.random.default_rng(seed)
    cases = [Case(id, settings, course.effort) for id, settings in course.cases]
    linear, hidden = _movable(cases[0].network.belief.width)
    weights = np.zeros(SHAPE)
    weights[BIAS + 1 :, :LINEAR_UNITS] = np.eye(SCORES)
    weights[: BIAS + 1] = (hidden * rng.normal(0, 0.7, SHAPE))[: BIAS + 1]
    momentum = np.zeros(SHAPE)
    for generation in range(course.generations):
        done = generation / course.generations
        spreads = SPREAD * (linear if done < 1 / 3 else linear + 0.5 * hidden)
        changes = spreads * rng.normal(size=(PAIRS, *SHAPE))
        advantages = [
            cases[turn % len(cases)].advantage(
                weights, change, FIRST_SEED + int(rng.integers(2**40))
            )
            for turn, change in enumerate(changes, generation * PAIRS)
        ]
        slope = np.tensordot(advantages, changes, 1) / (SPREAD * math.sqrt(PAIRS))
        momentum = (momentum + slope) / 2
        weights += RATE * (1 - done) ** 2 * momentum
        if generation % 15 == 14:
            report(f"{generation + 1:>4}: " + " ".join(f"{case.usual:.4g}" for case in cases))
    return weights.astype(np.float32)


def _movable(width: int) -> tuple[np.ndarray, np.ndarray]:
    """Where the linear units' inputs are, and the other units' weights, for rows of this width."""
    linear, hidden = np.zeros(SHAPE), np.zeros(SHAPE)
    linear[: BIAS + 1, :LINEAR_UNITS] = hidden[:, LINEAR_UNITS:] = 1
    linear[width:ROW] = hidden[width:ROW] = 0
    return linear, hidden
