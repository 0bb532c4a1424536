"""Whatever a caller passes to a driver takes effect, or is refused."""

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3.common.vec_env import VecNormalize

from bandit_envs import InputError, full_id, make_sb3_vec_env
from bandit_envs.wrappers import FeaturePotential, scale_rewards, shape_rewards
from tests.support import NAMES, make, mostly_slow

DUEL = full_id("CondorcetDuel")


def outcomes(env, action=1, steps=40):
    """Enough to tell any two episodes apart; for a batch, a row for each env."""
    return np.transpose([env.step(action)[0][..., -1] for _ in range(steps)]).tolist()


def episode(seed, number):
    env = make("CondorcetDuel")
    env.reset(seed=seed, options={"episode": number})
    return outcomes(env)


def test_both_batches_jump_to_an_episode():
    envs = gym.make_vec(DUEL, 2)
    envs.reset(seed=3, options={"episode": 5})
    assert outcomes(envs, [1, 1]) == [episode(3, 5), episode(4, 5)]
    envs.reset(options={"episode": 9, "reset_mask": np.array([False, True])})
    assert outcomes(envs, [1, 1])[1] == episode(4, 9)
    sb3 = make_sb3_vec_env("CondorcetDuel", 2, seed=3)
    sb3.set_options([{"episode": 5}, {}])
    sb3.reset()
    assert outcomes(sb3, [1, 1]) == [episode(3, 5), episode(4, 0)]
    assert episode(3, 5) != episode(3, 0)


def test_unknown_options_are_refused_everywhere():
    sb3 = make_sb3_vec_env("CondorcetDuel", 2)
    sb3.set_options({"epsiode": 5})
    for reset in (
        lambda: make("CondorcetDuel").reset(options={"epsiode": 5}),
        lambda: gym.make_vec(DUEL, 2).reset(options={"epsiode": 5}),
        sb3.reset,
    ):
        with pytest.raises(InputError, match="Did you mean 'episode'"):
            reset()


def test_assigning_np_random_seeds_every_driver():
    def played(seed):
        env, envs, sb3 = make("CondorcetDuel"), gym.make_vec(DUEL, 2), make_sb3_vec_env(DUEL, 2)
        for driver in (env, envs, sb3):
            driver.reset()  # an earlier seed must give way
        env.np_random, envs.np_random = np.random.default_rng(seed), np.random.default_rng(seed)
        sb3.set_attr("np_random", np.random.default_rng(seed))
        for driver in (env, envs, sb3):
            driver.reset()
        return outcomes(env), outcomes(envs, [1, 1]), outcomes(sb3, [1, 1])

    single, batch, sb3 = played(1)
    assert (single, batch, sb3) == played(1)
    assert batch == sb3
    assert single == batch[0] != batch[1]
    assert single != played(2)[0]


def test_a_setting_cannot_be_assigned():
    sb3 = make_sb3_vec_env("CondorcetDuel", 2)
    for assign in (
        lambda: setattr(make("CondorcetDuel").unwrapped, "horizon", 10),
        lambda: setattr(gym.make_vec(DUEL, 2), "horizon", 10),
        lambda: sb3.set_attr("horizon", 10),
        lambda: sb3.env_method("set_wrapper_attr", "horizon", 10),
        lambda: sb3.set_attr("render_mode", "ansi"),
    ):
        with pytest.raises(InputError, match="is fixed once an env is made"):
            assign()


def test_the_sb3_batchs_envs_can_be_reached_one_by_one():
    envs = make_sb3_vec_env("CondorcetDuel", 3, seed=0, n_arms=5, render_mode="ansi")
    envs.reset()
    envs.set_attr("tag", "old")
    envs.set_attr("tag", "new", indices=[1])
    assert envs.get_attr("tag") == ["old", "new", "old"]
    assert envs.get_attr("tag", -2) == ["new"]
    (spec,) = envs.get_attr("spec", 0)
    assert (spec.id, spec.kwargs["n_arms"]) == (DUEL, 5)
    assert not envs.has_attr("no_such_name")
    envs.step([1, 1, 1])
    envs.env_method("reset", seed=7, options={"episode": 2}, indices=2)
    assert [text.split()[1] for text in envs.env_method("render")] == ["1", "1", "0"]
    assert outcomes(envs, [1, 1, 1])[2] == episode(7, 2)
    with pytest.raises(InputError, match="not indices of 3 envs"):
        envs.get_attr("spec", 3)


def test_the_sb3_batch_renders_for_humans(capsys):
    envs = make_sb3_vec_env("CondorcetDuel", 2, render_mode="human")
    envs.reset()
    envs.step([1, 1])
    envs.render()
    out = capsys.readouterr().out
    assert (out.count("duel 0 of 200"), out.count("duel 1 of 200")) == (2, 4)


def test_a_delayed_reward_is_paid_at_a_time_limit():
    settings = {"delay_reward": True, "regret": "strong"}  # every duel of two arms costs 1
    inner = make("CondorcetDuel", max_episode_steps=9, **settings)
    for env in (
        make("CondorcetDuel", max_episode_steps=4, **settings),
        gym.Wrapper(gym.wrappers.TimeLimit(gym.Wrapper(inner), 4)),
    ):
        for _ in range(2):
            env.reset()
            assert [env.step(1)[1] for _ in range(4)] == [0, 0, 0, -4]
    inner.reset()
    assert [inner.step(1)[1] for _ in range(9)] == [0] * 8 + [-9]
    for envs in (
        gym.make_vec(DUEL, 1, max_episode_steps=4, **settings),
        gym.make_vec(DUEL, 1, "sync", max_episode_steps=4, **settings),
        make_sb3_vec_env(DUEL, max_episode_steps=4, **settings),
    ):
        envs.reset()
        assert [envs.step([1])[1].item() for _ in range(4)] == [0, 0, 0, -4]


@pytest.mark.parametrize("name", mostly_slow(NAMES, "Bandit", "Reservoir", "CondorcetDuel"))
def test_an_unknown_setting_is_also_pythons_usual_error(name):
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'"):
        make(name, frameskip=1)


def test_a_potential_is_refused_over_changed_observations():
    def shaped(env):
        return shape_rewards(env, FeaturePotential(env, "p_good", 1))

    normalised = VecNormalize(make_sb3_vec_env("Reservoir", 2))
    for wrapped in (
        normalised,
        gym.wrappers.NormalizeObservation(make("Reservoir")),
        gym.wrappers.FrameStackObservation(make("Reservoir"), 2),
        gym.wrappers.vector.NormalizeObservation(gym.make_vec(full_id("Reservoir"), 2)),
    ):
        with pytest.raises(InputError, match="Apply shape_rewards first"):
            shaped(wrapped)
    with pytest.raises(InputError, match="VecNormalize changes"):
        shape_rewards(normalised, lambda observations: observations[..., 3])
    for allowed in (
        scale_rewards(normalised, 2),
        VecNormalize(shaped(make_sb3_vec_env("Reservoir", 2))),
        shaped(VecNormalize(make_sb3_vec_env("Reservoir", 2), norm_obs=False)),
    ):
        allowed.reset()
        assert np.isfinite(allowed.step([0, 0])[1]).all()
