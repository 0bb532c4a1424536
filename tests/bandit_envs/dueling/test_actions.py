import itertools

import numpy as np
import pytest

from bandit_agents import Agent, compare
from bandit_envs import InputError
from bandit_envs.dueling import duel_action
from tests.support import make

#: The lower-numbered arm always wins.
ORDERED = np.triu(np.ones((4, 4)), 1) + np.eye(4) / 2


def test_the_env_duels_the_two_arms_that_were_named():
    env = make("CondorcetDuel", preferences=ORDERED)
    env.reset(seed=0)
    for first, second in itertools.permutations(np.arange(4), 2):
        observation, *_ = env.step(duel_action(first, second, 4))
        assert env.features.read(observation, "last_winner").argmax() == min(first, second)
        assert env.features.read(observation, "last_loser").argmax() == max(first, second)
        assert env.features.read(observation, "last_outcome") == (first < second)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((0, 4, 4), "second arm is 4, over the limit of 3"),
        ((1, -1, 4), "second arm must be at least 0"),
        ((4, 0, 4), "first arm is 4"),
        ((0.5, 0, 4), "first arm must be a whole number"),
        ((0, 0, 1), "n_arms must be at least 2"),
    ],
)
def test_an_arm_out_of_range_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        duel_action(*arguments)


class Pair(Agent):
    def __init__(self, env, first, second):
        super().__init__(env, 0)
        self.first, self.second = first, second

    def start(self):
        pass

    def choose(self):
        return duel_action(self.first, self.second, 4)

    def learn(self, action, outcome):
        pass


@pytest.mark.slow
def test_a_compiled_agent_can_use_it_and_is_checked_too():
    env = make("CondorcetDuel", preferences=ORDERED, horizon=10)
    agents = {"with the best": Pair(env, 3, 0), "without": Pair(env, 3, 1)}
    costs = compare(env, agents, 5, shuffle=False).summary.mean_cost
    assert costs.to_dict() == {"with the best": 0, "without": 10}
    with pytest.raises(InputError, match="not from 0 to n_arms - 1"):
        compare(env, [Pair(env, 0, 4)], 5)
