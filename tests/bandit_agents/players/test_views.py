"""Each player sees the same episodes in its own way."""

import functools

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import FlattenObservation, FrameStackObservation
from stable_baselines3 import A2C
from stable_baselines3.common.vec_env import VecFrameStack

from bandit_agents import batched, compare, sampled, sweep, train, viewing, watch
from bandit_envs import InputError, make_sb3_vec_env
from bandit_envs.wrappers import FeaturePotential, shape_rewards
from tests.bandit_agents.players.support import DUELS, Greedy, costs, duel_logits
from tests.support import make

ID = "CondorcetDuel"
stacked = functools.partial(FrameStackObservation, stack_size=3)


class RawGreedy(Greedy):
    observation = "raw"


class LateRawGreedy(Greedy):
    def __init__(self, env):
        super().__init__(env)
        self.observation = "raw"


class Remembering(Greedy):
    def __init__(self, env):
        super().__init__(env)
        self.observation = np.zeros(3)


def test_every_way_to_name_a_view_gives_the_play_of_an_env_with_that_view():
    summary, raw = (costs(ID, Greedy, observation=name, **DUELS) for name in ("summary", "raw"))
    assert summary != raw
    for player, expected in [
        (RawGreedy, raw),
        (LateRawGreedy, raw),
        (lambda env: RawGreedy(env), raw),
        (f"{__name__}:RawGreedy", raw),
        (viewing(Greedy, "raw"), raw),
        (batched(duel_logits, "raw", sample=False), raw),
        (viewing(batched(duel_logits, sample=False), "raw"), raw),
        (viewing(RawGreedy, "summary"), summary),
    ]:
        for name in ("summary", "raw"):
            assert costs(ID, player, observation=name, **DUELS) == expected
    assert costs(ID, Remembering, **DUELS) == summary


def test_the_command_gives_an_agent_the_env_that_it_plays(cli):
    settings = [word for pair in DUELS.items() for word in ("--set", "{}={}".format(*pair))]
    command = "compare", ID, "--agents", f"{__name__}:RawGreedy", "--episodes", 20, *settings
    code, output, errors = cli(*command)
    assert code == 0, errors
    assert f"{np.mean(costs(ID, RawGreedy, **DUELS)):.2f}" in output


@pytest.mark.slow
def test_one_table_holds_players_of_several_views_and_says_so(tmp_path):
    agents = {
        "raw": batched(duel_logits, "raw"),
        "stack": viewing(Greedy, wrapper=stacked),
        "ws-w": "ws-w",
    }
    results = compare(ID, agents, 20, out=tmp_path, **DUELS)
    assert results.summary.options.to_dict() == {
        "raw": "observation=raw",
        "stack": "wrapper=FrameStackObservation(3, reset)",
        "ws-w": "",
    }
    assert results.episodes.cost[:20].tolist() == costs(
        ID, batched(duel_logits), observation="raw", **DUELS
    )
    assert compare(ID, agents, 20, out=tmp_path, **DUELS).episodes.equals(results.episodes)
    with pytest.raises(InputError, match="other options"):
        compare(ID, agents | {"raw": batched(duel_logits)}, 20, out=tmp_path, **DUELS)


@pytest.mark.parametrize("padding", ["reset", "zero"])
@pytest.mark.parametrize("outer", [lambda env: env, FlattenObservation])
def test_a_batchs_frame_stack_is_gymnasiums(padding, outer):
    def wrapper(env):
        return outer(FrameStackObservation(env, 3, padding_type=padding))

    env = make(ID, **DUELS)
    expected = costs(wrapper(env), Greedy, 260)
    assert costs(env, batched(duel_logits, wrapper=wrapper, sample=False), 260) == expected
    assert expected != costs(env, Greedy, 260)


@pytest.mark.slow
def test_sweep_and_watch_give_each_player_its_view(capsys):
    network = batched(duel_logits, "raw", wrapper=stacked, sample=False)
    agents = {"a": network, "b": viewing(RawGreedy, wrapper=stacked)}
    table = sweep(ID, {"horizon": [5, 9]}, agents, 20, n_arms=3, regret="average")
    expected = costs(stacked(make(ID, **DUELS | {"horizon": 9}, observation="raw")), Greedy)
    assert table.mean_cost[2:].tolist() == pytest.approx([np.mean(expected)] * 2)
    shown = []
    for player in (*agents.values(), Greedy):
        watch(ID, {"it": player}, frames=3, fps=1000, **DUELS)
        shown.append(capsys.readouterr().out)
    assert shown[0] == shown[1] != shown[2]


def test_a_foreign_model_gets_the_view_that_fits():
    model = sampled(A2C("MlpPolicy", make(ID, observation="raw", **DUELS), seed=0))
    assert costs(ID, model, **DUELS) == costs(ID, model, observation="raw", **DUELS)
    with pytest.raises(InputError, match="another observation space"):
        costs(ID, viewing(model, "summary"), **DUELS)
    with pytest.raises(InputError, match="another observation space"):
        costs(ID, model, n_arms=4)


@pytest.mark.slow
def test_a_model_from_behind_sb3s_frame_stack_plays_as_it_does_there():
    envs = VecFrameStack(make_sb3_vec_env(ID, 1, seed=0, observation="raw", **DUELS), 3)
    model = A2C("MlpPolicy", envs, seed=0)
    observations, rewards = envs.reset(), []
    for _ in range(5 * 12):
        observations, reward, _, _ = envs.step(model.predict(observations, deterministic=True)[0])
        rewards.append(reward)
    player = viewing(
        model, wrapper=lambda env: FlattenObservation(stacked(env, padding_type="zero"))
    )
    expected = -np.reshape(rewards, (5, 12)).sum(1)
    assert costs(ID, player, 5, **DUELS) == pytest.approx(expected, abs=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("view", ["summary", "raw", "belief"])
def test_a_trained_model_keeps_its_view(view):
    model = train(ID, 0, steps=64, curve_points=1, observation=view, **DUELS)
    plays = [costs(ID, model, observation=name, **DUELS) for name in ("summary", "raw", "belief")]
    assert plays[0] == plays[1] == plays[2]
    with pytest.raises(InputError, match="The model PPO"):
        costs(ID, viewing(model, "summary" if view == "raw" else "raw"), **DUELS)


@pytest.mark.parametrize(
    ("wrap", "player", "cause"),
    [
        (stacked, RawGreedy, "FrameStackObservation is made for this env's summary"),
        (lambda env: shape_rewards(env, FeaturePotential(env, "score", 1), 1), RawGreedy, "shaped"),
        (gym.Wrapper, viewing("ws-w", wrapper=stacked), "reads the plain observations"),
        (gym.Wrapper, viewing(Greedy, wrapper=lambda env: None), "must wrap the env"),
        (gym.Wrapper, viewing(Greedy, wrapper=lambda env: make(ID)), "must wrap the env"),
        (gym.Wrapper, viewing(Greedy, wrapper=lambda env: gym.wrappers.TimeLimit(env, 3)), "all"),
    ],
)
def test_a_sight_that_cannot_be_had_is_refused(wrap, player, cause):
    with pytest.raises(InputError, match=cause):
        costs(wrap(make(ID, **DUELS)), player)
