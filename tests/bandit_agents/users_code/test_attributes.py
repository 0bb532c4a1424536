"""A kernel's attributes can be read and set while it plays."""

import copy
import gc
import pickle
import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bandit_agents import make_agent
from bandit_envs.core.kernels import Batch, Kernel, call
from bandit_envs.drivers.env import BanditEnv
from bandit_envs.drivers.vector import BanditVectorEnv
from tests.bandit_agents.users_code.support import (
    ENV,
    FIRST,
    LATER,
    Coins,
    Mine,
    assert_refused,
)
from tests.support import make


def test_attributes_are_read_and_set_while_an_agent_plays():
    agent = Mine(ENV)
    assert [agent.act(FIRST), *(agent.act(LATER) for _ in range(12))] == [3] * 13
    assert (agent.round, type(agent), type(agent.round)) == (12, Mine, int)
    agent.k = 7
    assert agent.act(LATER) == 7
    agent.wins[0] = 1
    assert agent.act(LATER) == 8
    agent.wins = np.full(9, 2.0)
    assert agent.act(LATER) == 9
    agent.k = 0.5
    agent.wins[0] = 2.5
    assert (agent.act(LATER), agent.k, agent.round) == (3, 0.5, 16)
    assert not hasattr(Mine, "round")


def test_a_built_in_agents_attributes_are_live_too():
    env = make("CondorcetDuel", horizon=500)
    agent, observation = make_agent("ws-w", env, seed=0), env.reset(seed=0)[0]
    for _ in range(400):
        action = agent.act(observation)
        observation = env.step(action)[0]
        assert divmod(action, 5) == (agent.host, agent.guest)
    assert agent.round > 1


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_of_an_agent_in_play_goes_on_by_itself(duplicate):
    agent = Mine(ENV)
    agent.act(FIRST), agent.act(LATER)
    twin = duplicate(agent)
    twin.k = 5
    assert (twin.act(LATER), twin.round, agent.round, agent.act(LATER)) == (5, 2, 1, 3)


@pytest.mark.slow
def test_an_assignment_reaches_every_env_of_a_batched_predict():
    class Counting(Mine):
        def choose(self):
            return int(self.k + self.round)

    agent = Counting(ENV)
    _, state = agent.predict(np.stack([FIRST, FIRST]))
    agent.k = 10
    actions, state = agent.predict(np.stack([LATER, FIRST]), state)
    assert actions.tolist() == [11, 10]
    agent.k = 20.5
    assert agent.predict(np.stack([LATER, LATER]), state)[0].tolist() == [22, 21]


@pytest.mark.slow
def test_an_attribute_may_replace_a_class_default_at_any_time():
    class Defaults(Mine):
        k, extra = 1, 0

        def choose(self):
            return self.k + self.extra

    agent = Defaults(ENV)
    assert (agent.act(FIRST), agent.k, Defaults.k) == (3, 3, 1)
    agent.extra = 4
    assert (agent.act(LATER), agent.extra, Defaults.extra) == (7, 4, 0)


def test_an_assignment_to_a_problem_reaches_its_env():
    env = BanditEnv(Coins)
    env.reset()
    env.problem.price = 3
    assert env.step(0)[1] == -3


@pytest.mark.slow
def test_an_assignment_of_another_type_reaches_envs_at_their_next_reset():
    class Priced(Coins):
        def __init__(self):
            super().__init__()
            self.price = 1

    for env, action in [(BanditEnv(Priced), 0), (BanditVectorEnv(2, Priced), [0, 0])]:
        env.reset()
        env.problem.price = 0.5
        env.reset()
        assert np.all(env.step(action)[1] == -0.5)


def test_a_built_in_option_is_never_changed_in_name_only():
    def assign():
        make_agent("rucb", ENV).alpha = 2.0  # wrong

    assert_refused(assign, "alpha is fixed once it is made")


class Tally(Kernel):
    def __init__(self, counts):
        self.total, self.counts = 0, counts


class Twice(Kernel):
    def __init__(self):
        self.first = self.second = np.zeros(2, np.int64)
        self.tally = Tally(self.first)
        self.holder = Kernel()
        self.holder.tally = self.tally

    def add(self, name):
        if name == 0:
            self.first[0] += 1
        elif name == 1:
            self.second[0] += 1
        elif name == 2:
            self.tally.total += 1
        else:
            self.holder.tally.total += self.holder.tally.counts[0]
        return self.second[0], self.tally.total


@given(st.lists(st.integers(0, 3), min_size=1))
def test_two_names_for_one_array_or_kernel_stay_together_as_in_python(names):
    plain, batch = Twice(), Batch(Twice())
    assert [call(Twice.add, batch, name) for name in names] == [plain.add(name) for name in names]
    state = batch.snapshot()
    assert state.first is state.second is state.tally.counts
    assert state.holder.tally is state.tally


def test_a_view_or_a_circle_is_refused():
    class Viewing(Kernel):
        def __init__(self):
            self.table = np.zeros((2, 2))
            self.column = self.table[:, 0]  # wrong

    class Circular(Kernel):
        def __init__(self):
            self.me = self  # wrong

    assert_refused(lambda: Batch(Viewing()), "views of one array")
    assert_refused(lambda: Batch(Circular()), "holds this Circular")


def test_a_bound_function_keeps_its_memory_alive():
    batch = Batch(Twice())
    add, alive = batch.bind(Twice.add, 0), weakref.ref(batch)
    del batch
    gc.collect()
    assert alive() is not None
    assert [add(0), add(3)] == [(1, 0), (1, 1)]
    del add
    assert alive() is None
