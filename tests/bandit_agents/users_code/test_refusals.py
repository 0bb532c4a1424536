"""What cannot be compiled is refused at the user's line."""

import random
from random import randrange

import numpy as np
import pytest

from bandit_agents import Agent
from bandit_envs.core.kernels import Batch, call
from tests.bandit_agents.users_code.support import (
    ENV,
    FIRST,
    Mine,
    assert_refused,
)
from tests.support import slow

GENERATOR, TABLE = np.random.default_rng(0), {0: 1}


def unmarked(x):
    return x


def numpy_random(self):
    return np.random.randint(3)  # noqa: NPY002  # wrong


def python_random(self):
    return random.randrange(3)  # wrong


def imported_random(self):
    return randrange(3)  # wrong


def global_generator(self):
    return GENERATOR.integers(3)  # wrong


def own_generator(self):
    return self.rng.integers(3)  # wrong


def allocates(self):
    return (self.wins + 1).argmax()  # wrong


def lists(self):
    return len([self.k, 1])  # wrong


def calls_unmarked(self):
    return unmarked(1)  # wrong


def reads_a_dict(self):
    return TABLE[0]  # wrong


def misspells(self):
    return self.stream.bellow(3)  # wrong


def omits_an_argument(self):
    return self.stream.below()  # wrong


def passes_a_number(self):
    return self.stream.argmax(3)  # wrong


def replaces_an_array(self):
    self.wins = self.empty  # wrong
    return 0


def imports(self):
    import math  # wrong

    return int(math.pi)


def stops(self):
    breakpoint()  # wrong
    return 0


@pytest.mark.parametrize(
    ("choose", "reason"),
    [
        (numpy_random, "escape the seed"),
        (python_random, "escape the seed"),
        (imported_random, "escape the seed"),
        (global_generator, "escape the seed"),
        (own_generator, "cannot use Mine's 'rng'"),
        (allocates, "cannot make an array"),
        (lists, "cannot make an array"),
        (calls_unmarked, "mark it with .*helper"),
        (reads_a_dict, "cannot use TABLE"),
        (misspells, "cannot use Stream's 'bellow'"),
        (omits_an_argument, "missing .* 'count'"),
        (passes_a_number, "cannot compile getitem"),
        (replaces_an_array, "cannot be replaced"),
        (imports, "IMPORT_NAME"),
        (stops, "NUMBA_DISABLE_JIT=1"),
    ],
)
def test_what_cannot_compile_is_refused_at_its_line(choose, reason):
    assert_refused(lambda: call(choose, Batch(Mine(ENV))), reason)


class ChoosesAFraction(Mine):
    def choose(self):  # wrong
        return self.k / 2


class ForgetsToReturn(Mine):
    def choose(self):
        if self.k > 5:  # wrong
            return 1


class LearnsLess(Mine):
    def learn(self, outcome):  # wrong
        pass


class CallsSuper(Mine):
    def choose(self):
        return super().choose()  # wrong


class UsesAGenerator(Mine):
    def choose(self):
        return sum(arm for arm in range(2))  # wrong


class NeverChooses(Agent):  # wrong
    pass


class SwapsItsMethod(Mine):
    def __init__(self, env):
        super().__init__(env)
        self.pick = lambda: 2

    def pick(self):
        return 1

    def choose(self):
        return self.pick()  # wrong


@pytest.mark.parametrize(
    ("cls", "reason"),
    [
        (ChoosesAFraction, "must return a whole number, not float64"),
        (LearnsLess, "does not fit a call with 3 arguments"),
        slow(ForgetsToReturn, "ended without returning a whole number"),
        slow(CallsSuper, "cannot call super"),
        slow(UsesAGenerator, "cannot use a generator expression"),
        slow(NeverChooses, "needs a method choose"),
        slow(SwapsItsMethod, "cannot use SwapsItsMethod's 'pick'"),
    ],
)
def test_a_method_that_does_not_fit_its_callers_is_refused(cls, reason):
    assert_refused(lambda: cls(ENV).act(FIRST), reason)


def test_defaults_keywords_and_static_methods_work():
    class Modern(Mine):
        @staticmethod
        def double(x):
            return 2 * x

        def choose(self):
            self.wins[3], self.wins[4] = 2.0, 1.0
            return self.double(self.stream.argmax(self.wins)) + self.stream.below(count=1)

    assert Modern(ENV).act(FIRST) == 6
