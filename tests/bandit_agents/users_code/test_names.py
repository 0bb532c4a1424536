"""A subclass may use everyday names, and no name that its base needs."""

import numpy as np

from bandit_agents import Agent, compare, make_agent
from bandit_envs.core.problem import Problem
from bandit_envs.drivers.env import BanditEnv
from tests.bandit_agents.users_code.support import ENV, FIRST, LATER, Coins, assert_refused


def test_an_agent_may_use_everyday_names():
    class Everyday(Agent):
        def __init__(self, env, seed=None):
            self.memory = self._memory = self._act = np.zeros(3)
            super().__init__(env, seed)
            self.n_actions = env.action_space.n
            self.seed, self.episode, self.started, self.last_step = "mine", 100, 0.5, 0

        def start(self):
            self.episode += 1
            self.begin()

        def begin(self):
            self.memory[0] += 1

        def choose(self):
            return self.stream.below(self.n_actions)

    everyday, uniform = Everyday(ENV, 7), make_agent("random", ENV, seed=7, self_duels=True)
    for observation in (FIRST, LATER, LATER, FIRST, LATER):
        assert everyday.act(observation) == uniform.act(observation)
    assert (everyday.episode, everyday.memory[0], everyday.seed) == (102, 2, "mine")


def test_a_problem_may_use_everyday_names():
    class Everyday(Problem):
        def __init__(self):
            super().__init__(n_actions=2, n_rows=2, per_arm={}, overall={}, typical_steps=3)
            self.result, self.time_limit, self.arms = 0.5, 3, np.ones(2)

        def start(self):
            pass

        def play(self, action):
            self.terminated = self.steps == self.time_limit
            return self.result * self.arms[action]

        def describe(self, observation):
            pass

    assert compare(BanditEnv(Everyday), ["random"], 2).episodes.cost.tolist() == [1.5, 1.5]


def test_a_name_that_a_base_class_needs_is_refused():
    class OwnStream(Agent):
        def __init__(self, env):
            super().__init__(env)
            self.stream = np.zeros(3)  # wrong

    class Priced(Coins):
        def __init__(self):
            super().__init__()
            self.cost = 2.0  # wrong

    class PricedEarly(Coins):
        def __init__(self):
            self.cost = 2.0  # wrong
            super().__init__()

    class Rewarded(Coins):
        def __init__(self):
            super().__init__()
            self.reward = 0.0  # wrong

    class Counting(Coins):
        def start(self):
            self.steps, self.cost = 0, 0  # as they are already
            self.steps += 1  # wrong

    class Resulting(Coins):
        def __init__(self):
            super().__init__()
            self.result_fields = 0.0  # wrong

    def define_step():
        class Stepping(Coins):
            def step(self, action):  # wrong
                pass

    assert_refused(lambda: OwnStream(ENV), "Agent uses the name 'stream'")
    assert_refused(Priced, "Problem uses the name 'cost'")
    assert_refused(PricedEarly, "Problem uses the name 'cost'")
    assert_refused(Rewarded, "Problem uses the name 'reward'")
    assert_refused(BanditEnv(Counting).reset, "Problem uses the name 'steps'")
    assert_refused(Resulting, "Problem uses the name 'result_fields'")
    assert_refused(define_step, "Problem uses the name 'step'")


def test_a_horizon_that_is_set_before_the_base_constructor_is_kept():
    class Early(Problem):
        def __init__(self):
            self.horizon = 7
            super().__init__(n_actions=2, n_rows=1, per_arm={}, overall={}, typical_steps=7)

    assert Early().horizon == 7
