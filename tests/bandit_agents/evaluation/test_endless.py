"""A player that never finishes is refused, and one that is only slow is not."""

import numpy as np
import pandas as pd
import pytest
from stable_baselines3 import A2C
from stable_baselines3.common.monitor import Monitor

from bandit_agents import batched, compare, record
from bandit_envs import InputError
from tests.support import make, slow

#: Typically 3 duels, and at most 3000 or so. Action 1 is a duel, and action 4 an answer.
TINY = {"n_arms": 2, "epsilon": 0.49, "delta": 0.4}


class Waiting:
    """Duels so many times, and then answers."""

    def __init__(self, duels):
        self.duels = duels

    def reset(self, seed=None):
        self.played = 0

    def act(self, observation):
        self.played += 1
        return 1 if self.played <= self.duels else 4


def waiting_with_state(duels):
    return batched(lambda rows, played: (np.where(played < duels, 1, 4), played + 1), state=0)


def constant(action):
    return batched(lambda rows: np.full(len(rows), action))


@pytest.fixture
def env():
    return make("BestDueler", **TINY)


@pytest.mark.parametrize(
    "player", [slow(Waiting(np.inf)), slow(waiting_with_state(np.inf)), constant(1)]
)
def test_a_player_that_never_answers_is_refused_with_the_cause(player, env):
    with pytest.raises(InputError, match=r"mine does not finish.*repeats action 1, and gives no"):
        compare(env, {"mine": player}, 10**5)


@pytest.mark.slow
@pytest.mark.parametrize("make_player", [Waiting, waiting_with_state])
def test_a_player_that_needs_every_step_is_scored_and_logged_as_it_is(make_player, env, tmp_path):
    limit = env.unwrapped.problem.max_steps
    count = 10**6 // limit + 1 if make_player is Waiting else 3
    logged = Monitor(env, str(tmp_path / "log"))
    episodes = compare(logged, [make_player(limit - 1)], count).episodes
    assert (episodes.steps == limit).all()
    assert not episodes.truncated.any()
    assert len(pd.read_csv(tmp_path / "log.monitor.csv", skiprows=1)) == count


@pytest.mark.parametrize("limit", ["max_steps", slow("max_episode_steps")])
def test_under_the_users_own_limit_it_is_cut_off_and_scored(limit):
    row = compare("BestDueler", [constant(1)], 300, **TINY, **{limit: 4000}).summary.iloc[0]
    assert (row.truncated, row.is_lower_bound) == (1, True)


@pytest.mark.slow
def test_a_network_that_is_asked_less_often_in_its_trial_is_not_taken_for_endless():
    env = make("BestDueler", n_arms=4)
    features, limit = env.unwrapped.features, env.unwrapped.problem.max_steps
    assert limit > 60_000

    def answer_late(rows):
        wins = np.expm1(10 * features.read(rows, "log_wins").astype(float)).sum(1)
        return np.where(wins > 40_000, 16, 1)

    row = compare(env, [batched(answer_late)], 2).summary.iloc[0]
    assert (row.truncated, row.mean_cost) == (0, pytest.approx(40_000, abs=2))


@pytest.mark.slow
@pytest.mark.parametrize(("name", "settings"), [("Reservoir", {}), ("BestArm", {"n_arms": 10})])
def test_a_stuck_network_is_found_out_in_few_calls(name, settings):
    calls = []
    stuck = batched(lambda rows: calls.append(1) or np.ones(len(rows), int))
    with pytest.raises(InputError, match="test for stopping is never met"):
        record(name, stuck, **settings)
    assert len(calls) <= 62_000


@pytest.mark.slow
def test_a_greedy_model_is_told_to_sample(env):
    model = A2C("MlpPolicy", env, seed=0)
    model.policy.action_net.bias.data[1] = 1
    with pytest.raises(InputError, match=r"sampled\(model\)"):
        compare(env, [model])
