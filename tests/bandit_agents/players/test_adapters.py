"""Every way of passing an agent, and what an agent may assume."""

import functools
import threading

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from stable_baselines3.common.monitor import Monitor

from bandit_agents import compare, make_agent, sweep
from bandit_envs import InputError, full_id
from bandit_envs.best_arm import KnownArms
from bandit_envs.dueling import KnownBestDueler, KnownDuels
from bandit_envs.reservoir import KnownReservoir
from tests.support import make, run_episode, slow

HERE = __name__
SURE = {"preferences": [[0.5, 0.9], [0.1, 0.5]], "shuffle": False, "horizon": 10}


class Solo:
    """Plays one arm against itself."""

    def __init__(self, env, arm=0):
        self.arm, self.n = arm, env.unwrapped.features.n_rows

    def act(self, observation):
        return self.arm * self.n + self.arm


def test_options_go_by_name_and_factories_are_called_with_the_env():
    agents = [
        f"{HERE}:Solo",
        f"{HERE}:Solo:arm=1",
        functools.partial(Solo, arm=1),
        lambda env: Solo(env, 1),
    ]
    summary = compare("CondorcetDuel", agents, 3, **SURE).summary
    assert summary.mean_cost.tolist() == [0, 10, 10, 10]
    assert summary.options.tolist() == ["arm=0", "arm=1", "arm=1", "arm=1"]
    assert summary.index[2] == "Solo"
    with pytest.raises(InputError, match="Did you mean 'arm'"):
        compare("CondorcetDuel", [f"{HERE}:Solo:arms=1"])
    with pytest.raises(InputError, match="int is not an agent"):
        compare("CondorcetDuel", [lambda observation: 0])


def test_a_factory_is_made_anew_at_each_point_of_a_sweep():
    agents = {
        "mine": functools.partial(Solo, arm=1),
        "tuned": functools.partial(make_agent, "ws-s"),
    }
    table = sweep("CondorcetDuel", {"n_arms": [2, 7]}, agents, 20, horizon=10).set_index(
        ["n_arms", "agent"]
    )
    expected = compare("CondorcetDuel", [f"{HERE}:Solo:arm=1"], 20, n_arms=7, horizon=10).summary
    assert table.mean_cost[7, "mine"] == expected.mean_cost.item()
    assert len(table) == 4


def test_an_id_may_name_the_module_that_registers_it():
    results = compare(f"bandit_envs:{full_id('CondorcetDuel')}", ["btw"], 3)
    assert results.episodes.equals(compare("CondorcetDuel", ["btw"], 3).episodes)
    with pytest.raises(InputError, match="Cannot import nowhere"):
        compare("nowhere:CondorcetDuel")


def test_what_cannot_be_copied_is_shared_so_a_monitor_gets_every_episode(tmp_path):
    class Locked(Solo):
        def __init__(self, env):
            super().__init__(env)
            self.lock = threading.Lock()

    env = gym.Wrapper(Monitor(make("CondorcetDuel", horizon=5), str(tmp_path / "log")))
    costs = compare(env, [Locked], 20).episodes.cost
    assert (-pd.read_csv(tmp_path / "log.monitor.csv", skiprows=1).r).tolist() == costs.tolist()

    class Elsewhere:
        submit = None

    with pytest.raises(InputError, match="cannot be sent to another process"):
        compare(env, ["btw"], 2, executor=Elsewhere())


AGENT_STOPS = {"stopping": "agent"}


@pytest.mark.parametrize(
    ("name", "agent", "made_for", "played", "conflict"),
    [
        (
            "BestDueler",
            "grr",
            {"delta": 0.4, "epsilon": 0.3},
            {"delta": 0.01, "epsilon": 0.05},
            "epsilon=0.3, not 0.05; delta=0.4, not 0.01",
        ),
        ("BestDueler", "betting", {"delta": 0.4}, {}, "delta=0.4, not 0.05"),
        ("BestArm", "eb-tci", AGENT_STOPS | {"delta": 0.4}, AGENT_STOPS, "delta=0.4"),
        ("BestArm", "eb-tci", AGENT_STOPS | {"tolerance": 0.2}, AGENT_STOPS, "tolerance=0.2"),
        ("BestArm", "eb-tci", AGENT_STOPS | {"threshold": "heuristic"}, AGENT_STOPS, "heuristic"),
        (
            "BestArm",
            "eb-tci",
            {"family": "gaussian"},
            {"family": "gaussian", "sigma": 0.5},
            "sigma=1",
        ),
        ("BestArm", "eb-tci", {"family": "gaussian"}, {}, "family=gaussian"),
        ("BestArm", "ttts", {"prior": "beta(9, 1)"}, {}, "prior=beta"),
        ("Reservoir", "optimal", {}, {"alpha": 0.2}, "alpha=0.05, not 0.2"),
        ("CondorcetDuel", "bt-thompson", {}, {"regret": "strong"}, "regret=weak"),
        ("CondorcetDuel", "btw", {}, {"pairwise": True}, "observations of 28"),
    ],
)
def test_an_agent_is_refused_where_its_assumptions_break(name, agent, made_for, played, conflict):
    with pytest.raises(InputError, match=f"was made for .*{conflict}"):
        compare(name, [make_agent(agent, make(name, **made_for))], 2, **played)


@pytest.mark.parametrize(
    ("name", "agent", "made_for", "played"),
    [
        ("BestDueler", "grr", {"delta": 0.01, "epsilon": 0.1}, {}),
        ("CondorcetDuel", "btw", {}, {"horizon": 50, "regret": "top_two"}),
        ("BestArm", "ttts", {}, {"means": [0.1, 0.2, 0.3, 0.4, 0.9], "delta": 0.01}),
        ("BestArm", "ttts", {"prior": "uniform"}, {}),
        ("Reservoir", "optimal", {"prior": "beta(1, 1)"}, {}),
        ("Reservoir", "threshold:thresholds=20,50", {}, {"alpha": 0.2}),
    ],
)
def test_an_agent_plays_where_its_assumptions_hold(name, agent, made_for, played):
    row = compare(name, [make_agent(agent, make(name, **made_for))], 30, **played).summary.iloc[0]
    assert (row.truncated, row.exceeds_delta) == (0, False)


@pytest.mark.parametrize(
    ("name", "agent", "known"),
    [
        ("CondorcetDuel", "btw", KnownDuels(5)),
        ("BestDueler", "grr", KnownBestDueler(8, epsilon=1 / 6)),
        slow("Reservoir", "optimal", KnownReservoir()),
        slow("BestArm", "ttts", KnownArms(5)),
    ],
)
def test_an_agent_is_made_and_driven_with_no_instance_anywhere(name, agent, known):
    env = make(name)
    actions = run_episode(env, make_agent(agent, env), seed=3)[0]
    alone, asked = make_agent(agent, known, seed=3), []
    env.reset(seed=3)
    for _ in actions:
        asked.append(alone.ask())
        alone.tell(*env.unwrapped.last_step(env.step(asked[-1])[0]))
    assert asked == actions
    assert run_episode(env, alone, seed=3)[0] == actions
    assert compare(env, [alone], 5).episodes.equals(compare(env, [agent], 5).episodes)
    for action, outcome in ((-1, 1), (known.n_actions, 1), (0, 2), (0, np.nan), (0, "1")):
        with pytest.raises(InputError, match=r"The (action|outcome)"):
            alone.tell(action, outcome)


@pytest.mark.slow
def test_round_robin_stays_uniform_under_a_tolerance():
    settings = {"means": [0.1, 0.2, 0.8, 0.85], "stopping": "agent", "tolerance": 0.05}
    results = compare("BestArm", ["round-robin"], 50, **settings)
    np.testing.assert_allclose(
        results.shares["round-robin"], 0.25, atol=1 / results.episodes.cost.min()
    )
