"""`record` against episodes that are stepped by hand."""

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from stable_baselines3.common.monitor import Monitor

from bandit_agents import batched, compare, record, viewing
from bandit_envs import InputError
from tests.bandit_agents.players.support import DUELS, Greedy, duel_logits, linear
from tests.support import BRIEF, make, slow


def stacked(env):
    return gym.wrappers.FrameStackObservation(env, 2)


def assert_recorded(env, player, episodes=6, logged=None):
    """Its actions, played by hand, give all else that it holds; and its costs are `compare`'s."""
    data = record(logged or env, player, episodes, seed=3)
    expected = compare(env, [player], episodes, seed=3, workers=1).episodes
    assert data.costs.tolist() == expected.cost.tolist()
    assert data.lengths.tolist() == expected.steps.tolist()
    following = []
    for number in range(episodes):
        episode = data.episode(number)
        first, _ = env.reset(seed=3, options={"episode": number})
        shown, *results, _ = zip(*map(env.step, episode["actions"]), strict=True)
        np.testing.assert_array_equal(episode["observations"], [first, *shown])
        for name, column in zip(("rewards", "terminations", "truncations"), results, strict=True):
            assert episode[name].tolist() == list(column)
        assert env.unwrapped.state().cost == data.costs[number]
        following += shown
    np.testing.assert_array_equal(data.next_observations, following)
    assert (data.observations.dtype, data.actions.dtype) == (np.float32, np.int64)
    return data


@pytest.mark.parametrize("view", ["summary", slow("raw"), slow("belief")])
@pytest.mark.parametrize(
    "player",
    [
        "ws-w",
        Greedy,
        batched(duel_logits),
        viewing(Greedy, "raw", wrapper=stacked),
        batched(duel_logits, "raw", wrapper=stacked),
    ],
)
def test_any_player_is_recorded_in_the_envs_view(player, view):
    env = make("CondorcetDuel", observation=view, **DUELS)
    assert_recorded(env, player)
    assert_recorded(gym.wrappers.TransformReward(env, lambda reward: 2 * reward + 1), player)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["Reservoir", "FixedBudget"])
def test_problems_that_end_with_an_answer_are_recorded(name):
    assert_recorded(make(name, **BRIEF[name]), "random", 20)


@pytest.mark.slow
def test_a_batch_of_unequal_episodes_is_put_in_order():
    env = make("BestDueler", n_arms=3, max_episode_steps=6)
    data = assert_recorded(env, batched(lambda rows: linear(13, rows) / 20), 4200)
    assert data.truncated.any()
    assert data.terminated.any()


@pytest.mark.slow
@pytest.mark.parametrize("player", ["ws-w", batched(duel_logits), Greedy])
def test_a_delayed_reward_comes_at_a_time_limit(player):
    env = make("CondorcetDuel", delay_reward=True, max_episode_steps=5, **DUELS)
    data = assert_recorded(env, player)
    np.testing.assert_allclose(data.rewards[data.truncated], -data.costs)


@pytest.mark.parametrize("wrapper", [stacked, lambda env: env])
def test_the_envs_wrappers_show_in_the_arrays_and_log_each_episode_once(wrapper, tmp_path):
    env = wrapper(make("CondorcetDuel", **DUELS))
    data = assert_recorded(env, batched(duel_logits), logged=Monitor(env, str(tmp_path / "log")))
    assert data.observations.shape == (72, *env.observation_space.shape)
    assert len(pd.read_csv(tmp_path / "log.monitor.csv", skiprows=1)) == 6


def test_too_large_a_recording_is_refused_before_it_is_played():
    with pytest.raises(InputError, match="raise max_bytes"):
        record("CondorcetDuel", batched(lambda rows: 1 / 0), 10**6)
    data = record("CondorcetDuel", "ws-w", 10, **DUELS)
    size = sum(array.nbytes for array in vars(data).values())
    record("CondorcetDuel", "ws-w", 10, max_bytes=1.01 * size, **DUELS)
    with pytest.raises(InputError, match="raise max_bytes"):
        record("CondorcetDuel", "ws-w", 10, max_bytes=0.99 * size, **DUELS)


@pytest.mark.slow
@pytest.mark.parametrize("wrapper", [lambda env: env, gym.Wrapper])
@pytest.mark.parametrize("player", ["random", batched(lambda rows: np.ones(len(rows), int))])
def test_episodes_of_unknown_length_are_refused_once_they_are_too_long(player, wrapper):
    with pytest.raises(InputError, match="raise max_bytes"):
        record(wrapper(make("Reservoir", max_steps=1000)), player, 1000, max_bytes=10**6)


def test_record_takes_one_player():
    with pytest.raises(InputError, match="list is not an agent"):
        record("CondorcetDuel", ["ws-w", "btw"])
