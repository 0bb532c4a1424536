"""Users' compiled agents and problems: each mistake works, or is refused at the user's line."""

import copy
import gc
import pickle
import random
import re
import signal
import subprocess
import sys
import time
import weakref
from pathlib import Path
from random import randrange

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bandit_agents import Agent, compare, make_agent
from bandit_agents.dueling.winner_stays import WinnerStaysWeak
from bandit_envs import InputError
from bandit_envs.core.kernels import Batch, Kernel, call, helper
from bandit_envs.core.problem import Problem
from bandit_envs.core.special import log_whole
from bandit_envs.drivers.env import BanditEnv
from bandit_envs.drivers.vector import BanditVectorEnv
from tests.support import make, python, slow

ENV = make("CondorcetDuel")
FIRST = ENV.reset(seed=0)[0]
LATER = ENV.step(1)[0]


class Mine(Agent):
    def __init__(self, env, seed=0):
        super().__init__(env, seed)
        self.wins, self.empty = np.zeros(5), np.zeros(0)
        self.k, self.round, self.rng = 3, 0, np.random.default_rng(0)

    def choose(self):
        return int(self.k + self.wins[0])

    def learn(self, action, outcome):
        self.round += 1


class Coins(Problem):
    def __init__(self):
        super().__init__(n_actions=2, n_rows=1, per_arm={"x": (0, 1)}, overall={}, typical_steps=5)
        self.horizon, self.price = 5, 1.0

    def start(self):
        self.best_arm = 0

    def play(self, action):
        self.outcome, self.terminated = 0.0, self.steps == self.horizon
        return self.price

    def describe(self, observation):
        observation[0] = 0


def assert_refused(run, reason):
    """In one line, with nothing chained, at the line of this file that is marked as wrong."""
    with pytest.raises(InputError, match=reason) as caught:
        run()
    message = str(caught.value)
    file, line = re.search(r'File "(.*)", line (\d+)', message).groups()
    assert file == __file__
    assert Path(file).read_text("utf-8").splitlines()[int(line) - 1].endswith("# wrong")
    assert len(message.splitlines()) == 1
    assert len(message) < 400 + len(file)
    assert caught.value.__cause__ is caught.value.__context__ is None


# Indices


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


def with_choose(choose):
    return type("Chooser", (Mine,), {"choose": choose})(ENV)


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


# What cannot be compiled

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


# Stale code

BONUS, OFFSETS = 0, np.zeros(2, np.int64)
action = None  # a script's global, which has nothing to do with `self.action`


@helper
def bonus():
    return BONUS + OFFSETS[1]


def test_an_agent_in_play_follows_each_change_to_its_code(monkeypatch):
    enclosed = 0

    class Changing(Mine):
        EXTRA = 0

        def part(self):
            return 0

        def choose(self):
            return bonus() + enclosed + self.EXTRA + self.part()

    agent = Changing(ENV)
    actions = [agent.act(FIRST)]
    monkeypatch.setitem(globals(), "BONUS", 1)
    actions.append(agent.act(LATER))
    OFFSETS[1] = 1
    actions.append(agent.act(LATER))
    OFFSETS[1], enclosed = 0, 2
    actions.append(agent.act(LATER))
    Changing.EXTRA = 1
    actions.append(agent.act(LATER))
    Changing.part = lambda self: 1
    actions.append(agent.act(LATER))
    assert actions == [0, 1, 2, 3, 4, 5]
    assert agent.round == 5


@pytest.mark.slow
def test_envs_and_compare_follow_changes_too(monkeypatch):
    class Priced(Coins):
        def play(self, action):
            self.terminated = True
            return 1.0 + bonus()

    env, costs = BanditEnv(Priced), []
    for value in (0, 4):
        monkeypatch.setitem(globals(), "BONUS", value)
        env.reset()
        costs += [-env.step(0)[1], compare(env, ["random"], 4).summary.mean_cost.item()]
    assert costs == [1, 1, 5, 5]


@pytest.mark.slow
def test_a_change_to_our_own_class_reaches_the_next_run(monkeypatch):
    before = compare(ENV, ["random"], 20).summary.mean_cost.item()
    monkeypatch.setattr(type(make_agent("random", ENV)), "choose", lambda self: 0)
    stubborn = compare(ENV, ["random"], 20).episodes.cost
    monkeypatch.undo()
    assert set(stubborn) == {0, 200}
    assert compare(ENV, ["random"], 20).summary.mean_cost.item() == before


def test_a_change_that_compiled_code_cannot_see_compiles_nothing(monkeypatch):
    class Counted(Mine):
        calls = 0

        def __init__(self, env):
            super().__init__(env)
            self.action = 2

        def choose(self):
            return self.action

        def act(self, observation):
            Counted.calls += 1
            return super().act(observation)

    agent = Counted(ENV)
    agent.act(FIRST)
    with numba.core.event.install_recorder("numba:compile") as compilations:
        for step in range(3):
            monkeypatch.setitem(globals(), "action", step)
            assert agent.act(LATER) == 2
    assert not compilations.buffer


@pytest.mark.slow
@pytest.mark.parametrize(
    ("definition", "use"),
    [
        ("class Mode(enum.IntEnum):\n    A = {}", "Mode.A + 0"),
        ("class Mode(enum.Enum):\n    A = {}\nCHOSEN = Mode.A", "CHOSEN.value"),
        ("KIND = (np.dtype('int8'), np.dtype('int16'))[{} - 1]", "KIND.type(258) // 256 + 1"),
    ],
)
def test_an_edit_between_processes_is_noticed(tmp_path, definition, use):
    for value in (1, 2):
        (tmp_path / "sched.py").write_text(  # which is also a standard module's name
            "import enum, numpy as np\nfrom bandit_envs.core.kernels import call\n"
            f"{definition.format(value)}\ndef read():\n    return {use}\nprint(call(read))"
        )
        done = python("import sched", cwd=tmp_path, PYTHONDONTWRITEBYTECODE=1)
        assert int(done.stdout) == value


@pytest.mark.slow
def test_python_methods_may_use_any_library():
    import matplotlib.pyplot as plt
    import pandas as pd

    class Reporting(Mine):
        def report(self):
            plt.plot(pd.read_csv("wins.csv"))

    assert Reporting(ENV).act(FIRST) == 3


# Attributes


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


# Names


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


# Ctrl-C

ENDLESS = """
import numpy as np, gymnasium as gym, bandit_envs
from bandit_agents import Agent, compare
from bandit_envs.core.problem import Problem
from bandit_envs.core.special import log_gamma_tails
from bandit_envs.drivers.env import BanditEnv

class Stuck(Agent):
    def choose(self):
        print("looping")
        while self.stream.uniform() < 2:
            pass
        return 0

class StuckInOurs(Agent):
    def choose(self):
        print("looping")
        return int(log_gamma_tails(1e30, np.log(1e30) - 1e-13)[0])  # some 1e14 terms

class StuckProblem(Problem):
    def __init__(self):
        super().__init__(n_actions=2, n_rows=1, per_arm={}, overall={}, typical_steps=5)
    def start(self): pass
    def describe(self, observation): pass
    def play(self, action):
        print("looping")
        for _ in range(10**18):
            self.outcome = 1 - self.outcome / 2
        return 1.0

duel, stuck = gym.make("bandit_envs/CondorcetDuel-v0"), BanditEnv(StuckProblem)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
@pytest.mark.parametrize(
    ("line", "disable_jit"),
    [
        ("Stuck(duel).act(duel.reset()[0])", 0),
        ("StuckInOurs(duel).act(duel.reset()[0])", 0),
        ("stuck.reset(), stuck.step(0)", 0),
        ("compare(duel, [Stuck], 100, workers=1)", 0),
        ("compare(duel, [Stuck], 100000, workers=3)", 0),
        ("compare(stuck, ['random'], 100000, workers=3)", 0),
        ("compare(duel, [Stuck], 100000, workers=3)", 1),
    ],
)
def test_ctrl_c_ends_an_endless_loop_and_the_process(line, disable_jit, monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", str(disable_jit))
    handle = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    command = [sys.executable, "-u", "-c", handle + ENDLESS + line]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True) as process:
        try:
            assert "looping" in process.stdout.readline()
            time.sleep(0.2)
            process.send_signal(signal.SIGINT)
            errors = process.communicate(timeout=15)[1]
        finally:
            process.kill()
    assert errors.splitlines()[-1] == "KeyboardInterrupt"


@pytest.mark.skipif(sys.platform == "win32", reason="uses a POSIX timer")
def test_a_long_loop_lets_python_handle_signals():
    def spin(agent, turns):
        for _ in range(turns):
            agent.stream.word()
            agent.round += 1

    def interrupt(*_):
        raise KeyboardInterrupt

    batch, turns = Batch(Mine(ENV)), 10**10
    run, before = batch.bind(spin, 0), signal.signal(signal.SIGVTALRM, interrupt)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
        with pytest.raises(KeyboardInterrupt):
            run(turns)
    finally:
        signal.signal(signal.SIGVTALRM, before)
    assert 0 < batch.snapshot().round < turns
