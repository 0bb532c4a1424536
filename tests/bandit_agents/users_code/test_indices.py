"""A user's compiled code has its indices checked."""

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bandit_agents import compare
from bandit_agents.dueling.winner_stays import WinnerStaysWeak
from bandit_envs import InputError
from bandit_envs.core.kernels import Batch, call, helper
from bandit_envs.core.special import log_whole
from bandit_envs.drivers.env import BanditEnv
from bandit_envs.drivers.vector import BanditVectorEnv
from tests.bandit_agents.users_code.support import (
    ENV,
    FIRST,
    Coins,
    Mine,
    assert_refused,
    with_choose,
)
from tests.support import slow


@helper
def item(array, index):
    return array[index]  # wrong


@numba.njit
def jitted_item(array, index):
    return array[index]  # wrong


def reads(self):
    return int(self.wins[self.k + 2])  # wrong


def writes_before_the_start(self):
    self.wins[-2 * self.k] = 1  # wrong
    return 0


def through_flat(self):
    return int(self.wins.flat[self.k + 2])  # wrong


def through_a_helper(self):
    return int(item(self.wins, 5))


def through_njit(self):
    return int(jitted_item(self.wins, 5))


def through_our_method(self):
    return self.stream.argmax(self.empty)  # wrong


def through_our_helper(self):
    return int(log_whole(-self.k))  # wrong


@pytest.mark.parametrize(
    "choose",
    [
        reads,
        through_a_helper,
        through_our_method,
        *map(slow, [writes_before_the_start, through_flat, through_njit, through_our_helper]),
    ],
)
def test_an_index_out_of_bounds_names_its_line(choose):
    assert_refused(lambda: with_choose(choose).act(FIRST), "out of bounds")


class Slips(Mine):
    def learn(self, action, outcome):
        self.wins[action + 5] += outcome  # wrong


@pytest.mark.parametrize("workers", [1, 2])
def test_compare_checks_indices_too(workers):
    assert_refused(lambda: compare(ENV, [Slips], 20, workers=workers), "out of bounds")


class WritesTooFar(Coins):
    def describe(self, observation):
        observation[3] = 1  # wrong


@pytest.mark.parametrize(
    "driver", [BanditEnv, slow(lambda problem: BanditVectorEnv(3, problem))], ids=["env", "vector"]
)
def test_a_problems_indices_are_checked(driver):
    assert_refused(driver(WritesTooFar).reset, "out of bounds")


@pytest.mark.slow
def test_our_method_is_checked_when_a_subclass_leaves_it_a_bad_index():
    class Careless(WinnerStaysWeak):
        def after_round(self):
            self.n_waiting = 10**9

    with pytest.raises(InputError, match=r"out of bounds in .*WinnerStaysWeak\.after_game"):
        compare(ENV, [Careless], 20)


def read_item(agent, index):
    return agent.wins[index]


@given(st.integers(-8, 8) | st.integers(-(2**63), 2**63 - 1))
def test_indices_are_allowed_exactly_where_python_allows_them(index):
    agent = Mine(ENV)
    agent.wins = np.arange(5.0)
    if -5 <= index < 5:
        assert call(read_item, Batch(agent), index) == agent.wins[index]
    else:
        with pytest.raises(IndexError):
            call(read_item, Batch(agent), index)
