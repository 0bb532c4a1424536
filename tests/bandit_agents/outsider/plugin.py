"""Another package's problems, with an agent and a profile of their own."""

import numpy as np

from bandit_agents import Agent, Profile
from bandit_envs.core.known import Known
from bandit_envs.core.problem import Problem
from bandit_envs.dueling import KnownDuels


class KnownDoors(Known):
    def __init__(self, n_doors):
        super().__init__(n_actions=n_doors)
        self.n_doors = n_doors


class Doors(Problem):
    """Open doors until both prizes are found."""

    cost_name = "doors"
    result_fields = ("prizes", "correct")
    known: KnownDoors

    def __init__(self, n_doors=6, budget=50):
        super().__init__(
            known=KnownDoors(n_doors),
            n_rows=n_doors,
            per_arm={"opened": (0, 1)},
            overall={},
            typical_steps=n_doors,
        )
        self.budget, self.found = budget, 0
        self.prizes, self.opened = np.zeros(2, np.int64), np.zeros(n_doors)

    def start(self):
        n = len(self.opened)
        self.prizes[0] = self.chance.below(n)
        self.prizes[1] = (self.prizes[0] + 1 + self.chance.below(n - 1)) % n
        self.opened.fill(0)
        self.found = 0

    def play(self, action):
        is_prize = action == self.prizes[0] or action == self.prizes[1]
        self.outcome = 1.0 if is_prize and not self.opened[action] else 0.0
        self.opened[action] = 1
        self.found += int(self.outcome)
        self.correct = self.found == 2
        self.terminated = self.correct or self.steps == self.budget
        return 1.0

    def describe(self, observation):
        for door in range(len(self.opened)):
            observation[door] = self.opened[door]

    def text(self, reveal):
        return f"found {self.found} in {self.steps}"


class InOrder(Agent):
    needs = KnownDoors

    def __init__(self, env, first=0, seed=None):
        super().__init__(env, seed)
        self.first, self.door = first, 0

    def start(self):
        self.door = self.first

    def choose(self):
        return self.door % self.n_actions

    def learn(self, action, outcome):
        self.door += 1


class DoorsProfile(Profile):
    def line_up(self, problem):
        return ["in-order", "random"]

    def preset(self, problem):
        from bandit_agents.learned.presets import Preset

        return Preset(steps=512, scale=0.1, gamma=0.875, gae_lambda=0.9)

    def facts(self, problem):
        return super().facts(problem) | self.solve({"n_doors": problem.known.n_doors})

    def solve(self, settings):
        return {"optimum": 2 * (settings.get("n_doors", 6) + 1) / 3}

    def read_instance(self, path, columns, encoding):
        return {"n_doors": len(path.read_text(encoding).split())}

    def instructions(self, problem):
        return "Type a door's letter."

    def read_move(self, problem, typed):
        return ord(typed) - ord("a") if len(typed) == 1 else None


class Ladder(Problem):
    """Duels in which the lower number wins nine times in ten."""

    cost_is_public = False
    known: KnownDuels

    def __init__(self, n_arms=4):
        known = KnownDuels(n_arms)
        super().__init__(known=known, n_rows=1, per_arm={}, overall={}, typical_steps=300)
        self.n, self.horizon = n_arms, 300

    def start(self):
        self.best_arm = 0

    def play(self, action):
        first, second = action // self.n, action % self.n
        self.outcome = 1.0 if self.luck.uniform() < (0.9 if first < second else 0.1) else 0.0
        self.terminated = self.steps == self.horizon
        return 1.0 if first + second else 0.0

    def describe(self, observation):
        pass
