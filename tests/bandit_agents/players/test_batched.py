"""Networks and functions of a batch, and batches through wrappers."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sb3_contrib import MaskablePPO
from sb3_contrib.common.wrappers import ActionMasker
from stable_baselines3.common.monitor import Monitor

from bandit_agents import batched, compare, record, sampled
from bandit_agents.players.batches import drawn
from bandit_envs import InputError
from tests.bandit_agents.players.support import DUELS, Greedy, costs, duel_logits, linear
from tests.support import assert_rate, make, python, slow


@pytest.fixture
def env():
    return make("CondorcetDuel", **DUELS)


def test_logits_and_actions_play_as_they_do_by_hand(env):
    def choose(observations, action_masks):
        return np.where(action_masks, duel_logits(observations), -np.inf).argmax(1)

    expected = costs(env, Greedy)
    assert costs(env, batched(duel_logits, sample=False)) == expected
    assert costs(env, batched(choose)) == expected
    assert len(set(expected)) > 10


def test_actions_are_drawn_with_the_softmax_of_the_logits(env):
    chances = np.array([0, 1, 2, 3, 0, 4, 5, 5, 0]) / 20
    logits = np.log(chances, where=chances > 0, out=np.full(9, -np.inf)) + 1000
    actions = record(env, batched(lambda rows: np.tile(logits, (len(rows), 1))), 1000).actions
    assert_rate(np.bincount(actions, minlength=9), len(actions), chances)
    assert chances[actions].all()
    assert_rate((actions[1:] == actions[:-1]).sum(), len(actions) - 1, (chances**2).sum())


@given(st.lists(st.integers(0, 3), min_size=1, max_size=9).filter(any), st.integers(0, 2**53 - 1))
def test_an_action_with_no_weight_is_never_drawn(weights, ticket):
    uniforms = np.array([0, ticket, 2**53 - 1]) / 2**53
    assert all(weights[action] for action in drawn(np.tile(weights, (3, 1)), uniforms))


def test_sampling_depends_on_the_seed_and_the_episode_alone(env):
    player = batched(lambda observations: duel_logits(observations) / 9)
    many = costs(env, player, 4200)
    assert costs(env, player, 7) == many[:7]
    assert costs(gym.Wrapper(env), player, 270) == many[:270]
    assert costs(env, player, 7, seed=1) != many[:7]
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as executor:
        assert compare(env, [player], 4200, executor=executor).episodes.cost.tolist() == many


class Memory(torch.nn.Module):
    def __init__(self, size, n_actions):
        super().__init__()
        torch.manual_seed(0)
        self.cell, self.head = torch.nn.LSTMCell(size, 6), torch.nn.Linear(6, n_actions, bias=False)
        self.dropout = torch.nn.Dropout()

    def forward(self, observations, state):
        state = self.cell(5 * observations, state)
        return self.head(self.dropout(state[0])).argmax(1), state


@pytest.mark.parametrize("wrapper", [lambda env: env, gym.Wrapper])
def test_a_state_is_carried_through_an_episode_and_no_further(wrapper, env):
    network = Memory(env.observation_space.shape[0], 9).double()
    first = torch.ones(6).double(), torch.zeros(6).double()

    class ByHand:
        def reset(self, seed=None):
            self.state = tuple(part[None] for part in first)

        def act(self, observation):
            action, self.state = network(torch.tensor(observation).double()[None], self.state)
            return action.item()

    found = costs(wrapper(env), batched(network, state=first), 262)
    network.eval()
    assert found == costs(env, ByHand(), 262)


def test_a_module_is_left_in_its_modes_even_after_an_error(env):
    network = Memory(env.observation_space.shape[0], 9)
    network.cell.eval()
    modes = [part.training for part in network.modules()]
    costs(env, batched(network.forward, state=(np.zeros(6), np.zeros(6))))
    with pytest.raises(RuntimeError, match="given the summary observations"):
        costs(env, batched(network, state=(np.zeros(5), np.zeros(5))))
    assert [part.training for part in network.modules()] == modes == [True, False, True, True]
    assert torch.is_grad_enabled()


def test_a_stored_run_knows_its_weights(env, tmp_path):
    network = torch.nn.Linear(env.observation_space.shape[0], 9)
    assert costs(env, batched(network), out=tmp_path) == costs(env, batched(network), out=tmp_path)
    with torch.no_grad():
        network.bias += 1  # the same play
    with pytest.raises(InputError, match="other weights"):
        costs(env, batched(network), out=tmp_path)


@pytest.mark.slow
def test_a_numpy_function_needs_no_torch():
    code = """
import sys, numpy as np
from bandit_agents import batched, compare
compare("CondorcetDuel", [batched(lambda rows: np.zeros((len(rows), 25)))], 3)
assert "torch" not in sys.modules
"""
    python(code)


def filled(value, *shape):
    return lambda rows: np.full((len(rows), *shape), value)


@pytest.mark.parametrize(
    ("network", "options", "cause"),
    [
        (filled(0.0, 8), {}, r"logits of shape \(256, 9\).*shape \(256, 8\)"),
        (filled(1.0), {}, "not float64 values"),
        (filled(1, 1), {}, r"shape \(256, 1\)"),
        (filled(np.nan, 9), {}, "NaN"),
        (filled(np.nan, 9), {"sample": False}, "NaN"),
        (filled(np.inf, 9), {}, r"\+inf"),
        (filled(-np.inf, 9), {}, "no action left"),
        (filled(9), {}, "action 9, but actions are 0 to 8"),
        (filled(-1), {}, "action -1"),
        (filled(1), {"sample": True}, "no logits to sample"),
        (lambda rows: None, {}, "not NoneType"),
        (lambda rows: (rows, rows), {}, "not a tuple of 2"),
        (lambda rows, state: rows, {"state": 0.0}, r"must return \(output, state\)"),
        (lambda rows, state: (rows, state.T), {"state": np.zeros(2)}, r"shapes \[\(2, 256\)\]"),
        (filled(1), {"state": "zeros"}, "state must be"),
        (filled(1), {"observation": "row"}, "Did you mean 'raw'"),
        (filled(1), {"wrapper": 4}, "wrapper must be a function"),
        (filled(1), {"sample": "no"}, "sample"),
        (torch.nn.Linear, {}, "takes a torch module or a function"),
    ],
)
def test_a_bad_network_is_refused(network, options, cause, env):
    with pytest.raises(InputError, match=cause):
        costs(env, batched(network, **options))


def test_a_bare_module_is_told_of_batched(env):
    with pytest.raises(InputError, match=r"batched\(network\)"):
        costs(env, torch.nn.Linear(3, 9))


@pytest.mark.parametrize("wrapper", [lambda env: env, gym.Wrapper])
def test_what_a_network_makes_of_a_finished_episode_does_not_count(wrapper, env):
    def network(observations):
        logits = duel_logits(observations)
        logits[5:] = np.nan
        return logits

    assert costs(wrapper(env), batched(network), 5) == costs(env, batched(duel_logits), 5)


def test_a_monitor_gets_every_episode_from_few_calls_of_the_network(env, tmp_path):
    calls = []
    player = batched(lambda rows: calls.append(len(rows)) or duel_logits(rows))
    logged = gym.wrappers.RecordEpisodeStatistics(Monitor(env, str(tmp_path / "log")), 1, "other")
    results = compare(logged, [player], 300)
    assert len(calls) == 2 * 12
    log = pd.read_csv(tmp_path / "log.monitor.csv", skiprows=1)
    np.testing.assert_allclose(-log.r, results.episodes.cost, atol=1e-6)
    plain = compare(env, [player], 300)
    assert results.episodes.equals(plain.episodes)
    assert results.curves.equals(plain.curves)


@pytest.mark.slow
@pytest.mark.parametrize("tape_length", [4, 8192])
def test_episodes_of_many_lengths_are_the_same_through_wrappers(tape_length, tmp_path, monkeypatch):
    monkeypatch.setattr("bandit_agents.evaluation.lockstep._TAPE_LENGTH", tape_length)
    env = make("BestDueler", n_arms=3, max_episode_steps=6)
    player = batched(lambda rows: linear(13, rows) / 20)
    plain, logs = compare(env, [player], 4200).episodes, []
    for name, inner in {"replayed": env, "stepped": gym.Wrapper(env)}.items():
        assert compare(Monitor(inner, str(tmp_path / name)), [player], 4200).episodes.equals(plain)
        logs.append(pd.read_csv(tmp_path / f"{name}.monitor.csv", skiprows=1)[["r", "l"]])
    assert logs[0].equals(logs[1])
    assert sorted(logs[0].l) == sorted(plain.steps)
    assert (plain.steps.nunique(), plain.truncated.nunique()) == (6, 2)


@pytest.mark.slow
def test_a_wrapped_env_that_holds_much_is_copied_less_often():
    env, widths = make("Bandit", instances=np.random.default_rng(0).random((10**5, 5))), set()
    player = batched(lambda rows: widths.add(len(rows)) or linear(5, rows))
    wrapped = costs(gym.Wrapper(env), player, 3)
    assert max(widths) * 4 * 10**6 <= 2**29
    assert wrapped == costs(env, player, 3)


@pytest.mark.parametrize("maskable", [False, slow(True)])
def test_the_envs_masks_or_a_wrappers_are_honoured(maskable):
    env = make("CondorcetDuel", n_arms=3, horizon=12)
    player = sampled(MaskablePPO("MlpPolicy", env) if maskable else batched(filled(0.0, 9)))

    def played(env):
        return set(record(env, player, 20).actions.tolist())

    assert played(env) == played(gym.Wrapper(env)) == {1, 2, 3, 5, 6, 7}
    assert played(gym.Wrapper(ActionMasker(env, lambda env: [1, 0, 1] + [0] * 6))) == {0, 2}
    with pytest.raises(InputError, match="2 values for 9 actions"):
        played(ActionMasker(env, lambda env: [True, True]))


def test_masks_do_not_apply_to_actions_that_a_wrapper_has_renumbered():
    env = make("CondorcetDuel", n_arms=3, horizon=12)
    env = gym.wrappers.TransformAction(env, lambda action: (action + 1) % 9, env.action_space)
    assert set(record(env, batched(filled(0.0, 9)), 20).actions.tolist()) == set(range(9))
