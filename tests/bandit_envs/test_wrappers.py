import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env import DummyVecEnv

from bandit_agents import make_agent
from bandit_envs import full_id, make_sb3_vec_env
from bandit_envs.wrappers import FeaturePotential, scale_rewards, shape_rewards
from tests.support import BRIEF, make, run_episode

SETTINGS = BRIEF["Reservoir"]
ACTIONS = np.random.default_rng(0).integers(2, size=(80, 4))


def shaped(env):
    return shape_rewards(env, FeaturePotential(env, "p_good", 7.0), gamma=0.9, scale=0.5)


@pytest.mark.parametrize(
    ("name", "feature", "agent", "start"),
    [("Reservoir", "p_good", "optimal", 0.05), ("BayesianBestArm", "p_best", "ttts", 0.2)],
)
def test_shaping_moves_every_discounted_return_by_the_first_potential(name, feature, agent, start):
    env = make(name)
    wrapped = shape_rewards(make(name), FeaturePotential(env, feature, 100), gamma=0.99)
    for seed in range(5):
        plain, changed = (
            np.array(run_episode(e, make_agent(agent, e), seed)[1]) for e in (env, wrapped)
        )
        assert (changed - plain) @ 0.99 ** np.arange(len(plain)) == pytest.approx(100 * (1 - start))


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_a_shaped_batch_equals_a_batch_of_shaped_envs(mode):
    native = shaped(gym.make_vec(full_id("Reservoir"), 4, autoreset_mode=mode, **SETTINGS))
    sync = gym.vector.SyncVectorEnv(
        [lambda: shaped(make("Reservoir", **SETTINGS))] * 4, autoreset_mode=mode
    )
    native.reset(seed=0)
    sync.reset(seed=0)
    for actions in ACTIONS:
        np.testing.assert_allclose(native.step(actions)[1], sync.step(actions)[1])


def test_a_shaped_sb3_batch_equals_a_batch_of_shaped_envs():
    native = shaped(make_sb3_vec_env("Reservoir", 4, seed=0, **SETTINGS))
    dummy = DummyVecEnv([lambda: shaped(make("Reservoir", **SETTINGS))] * 4)
    dummy.seed(0)
    native.reset()
    dummy.reset()
    for actions in ACTIONS:
        np.testing.assert_allclose(native.step(actions)[1], dummy.step(actions)[1], 1e-6)


def test_scaling_leaves_the_cost_alone():
    env = scale_rewards(make("Reservoir"), 0.25)
    env.reset(seed=0)
    assert env.step(0)[1:] == (-0.25, False, False, {"cost": 1.0})
