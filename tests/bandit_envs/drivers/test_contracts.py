"""What every id owes Gymnasium and stable-baselines3."""

import copy
import pickle
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from stable_baselines3.common import env_checker
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

from bandit_envs import InputError, full_id, make_sb3_vec_env
from tests.support import BRIEF, NAMES, make, mostly_slow, slow

# The drivers are generic, so the fast tier takes one id for each kind of observation and result.
QUICK = "Bandit", "Reservoir", "CondorcetDuel", "BestDueler", "BestArm", "FixedBudget"
every_id = pytest.mark.parametrize("name", mostly_slow(NAMES, *QUICK))


def same(first, second):
    assert data_equivalence(first, second, exact=True), f"{first}\n{second}"


def actions_for(env, count, steps=60):
    space = getattr(env, "single_action_space", env.action_space)
    return np.random.default_rng(1).integers(space.n, size=(steps, count))


def trajectory(env, steps=60):
    seen = []
    for (action,) in actions_for(env, 1, steps):
        seen.append(env.step(action))
        if any(seen[-1][2:4]):
            seen.append(env.reset())
    return seen


@every_id
def test_both_checkers_pass_without_a_warning(name):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(make(name))
        env_checker.check_env(make(name))


@every_id
@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("limit", [None, 7])
def test_native_batch_equals_sync_vector_env(name, mode, limit):
    settings = BRIEF[name] | {"max_episode_steps": limit}
    native = gym.make_vec(full_id(name), 5, autoreset_mode=mode, **settings)
    sync = gym.make_vec(full_id(name), 5, "sync", {"autoreset_mode": mode}, **settings)
    same(native.reset(seed=3), sync.reset(seed=3))
    endings = 0
    for step, actions in enumerate(actions_for(native, 5, 90)):
        result = native.step(actions)
        same(result, sync.step(actions))
        ended = result[2] | result[3]
        endings += ended.sum()
        if ended.any() and (mode is AutoresetMode.DISABLED or step % 3 == 0):
            options, seed = {"reset_mask": ended}, step if step % 2 else None
            same(
                native.reset(seed=seed, options=options),
                sync.reset(seed=seed, options=dict(options)),
            )
            assert "reset_mask" in options
    assert endings > 20
    seeds = [4, None, 2**70, 4, 0]
    same(native.reset(seed=seeds), sync.reset(seed=seeds))
    same(native.step(actions), sync.step(actions))


@every_id
@pytest.mark.parametrize("limit", [None, 7])
def test_sb3_batch_equals_dummy_vec_env(name, limit):
    settings = BRIEF[name] | {"max_episode_steps": limit}
    native = make_sb3_vec_env(name, 4, seed=5, **settings)
    dummy = DummyVecEnv([lambda: Monitor(make(name, **settings))] * 4)
    dummy.seed(5)
    same(native.reset(), dummy.reset())
    for actions in actions_for(native, 4):
        steps = native.step(actions), dummy.step(actions)
        for info in steps[0][3] + steps[1][3]:
            if "episode" in info:  # a Monitor rounds the return, and the clocks differ
                info["episode"] = round(info["episode"]["r"], 6), info["episode"]["l"]
        same(*steps)
        same(native.reset_infos, dummy.reset_infos)


@every_id
def test_async_vector_env_equals_the_native_batch(name):
    native, forked = (
        gym.make_vec(full_id(name), 2, mode, **BRIEF[name]) for mode in (None, "async")
    )
    same(native.reset(seed=1), forked.reset(seed=1))
    for actions in actions_for(native, 2):
        same(native.step(actions), forked.step(actions))
    forked.close()


@pytest.mark.parametrize("start", ["fork", slow("spawn")])
@every_id
def test_subproc_vec_env_equals_the_native_batch(name, start):
    native = make_sb3_vec_env(name, 2, seed=1, **BRIEF[name])
    native.reset()
    options = {"vec_env_cls": SubprocVecEnv, "vec_env_kwargs": {"start_method": start}}
    workers = make_vec_env(f"bandit_envs:{full_id(name)}", 2, 1, env_kwargs=BRIEF[name], **options)
    workers.reset()
    for actions in actions_for(native, 2):
        for ours, theirs in zip(native.step(actions)[:3], workers.step(actions)[:3], strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=1e-6)
    workers.close()


@every_id
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_made_mid_episode_carries_on_alike(name, clone):
    env, batch = make(name, **BRIEF[name]), gym.make_vec(full_id(name), 3, **BRIEF[name])
    env.reset(seed=2)
    batch.reset(seed=2)
    trajectory(env, 4)
    batch.step([0, 1, 0])
    twin, twin_batch = clone(env), clone(batch)
    same(trajectory(env), trajectory(twin))
    for actions in actions_for(batch, 3):
        same(batch.step(actions), twin_batch.step(actions))


@every_id
def test_seeds_decide_everything_and_episodes_can_be_jumped_to(name):
    env = make(name, **BRIEF[name])

    def played(**reset):
        env.reset(**reset)
        return trajectory(env)

    same(played(seed=1), played(seed=np.int64(1)))
    assert not data_equivalence(played(seed=1), played(seed=2))
    assert not data_equivalence(played(), played())
    env.reset(seed=1)
    env.reset()
    same(played(), played(seed=1, options={"episode": 2}))


@every_id
def test_steps_have_plain_types_and_show_the_last_step(name):
    env = make(name, **BRIEF[name])
    observation, _ = env.reset(seed=0)
    assert env.unwrapped.last_step(observation) is None
    assert len(set(env.features.names)) == len(observation)
    for (action,) in actions_for(env, 1):
        observation, reward, terminated, truncated, info = env.step(np.array(action))
        assert (type(reward), type(terminated), type(truncated)) == (float, bool, bool)
        assert env.unwrapped.last_step(observation) == (action, env.state().outcome)
        assert observation in env.observation_space
        if terminated or truncated:
            assert {"cost", "best_arms" if "top" in BRIEF[name] else "best_arm"} <= set(info)
            env.reset()
        else:
            assert set(info) <= {"cost"}


@every_id
def test_a_spec_survives_json(name):
    env = make(name, **BRIEF[name])
    twin = gym.make(EnvSpec.from_json(env.spec.to_json()))
    same(env.reset(seed=0), twin.reset(seed=0))
    same(trajectory(env), trajectory(twin))


@every_id
def test_bad_calls_are_refused_and_change_nothing(name):
    env, twin = make(name, **BRIEF[name]), make(name, **BRIEF[name])
    with pytest.raises(ResetNeeded, match="No episode has started"):
        env.step(0)
    env.reset(seed=0)
    twin.reset(seed=0)
    for action in (-1, env.action_space.n, 0.5, np.nan, [0], np.array([0, 1]), "0", None, 2**80):
        with pytest.raises(InputError, match="An action is one integer from 0"):
            env.step(action)
    with pytest.raises(InputError, match="seed"):
        env.reset(seed=-1)
    same(trajectory(env), trajectory(twin))
    while not any(env.step(1)[2:4]):
        pass
    with pytest.raises(ResetNeeded, match="has ended"):
        env.step(0)


@every_id
def test_bad_batches_are_refused_and_change_nothing(name):
    envs, twin = (
        gym.make_vec(full_id(name), 2, autoreset_mode="Disabled", **BRIEF[name]) for _ in "ab"
    )
    with pytest.raises(ResetNeeded):
        envs.step([0, 0])
    envs.reset(seed=0)
    twin.reset(seed=0)
    for actions in (
        [0, -1],
        [0, envs.single_action_space.n],
        [0, 0.5],
        [0, np.nan],
        [0],
        [[0, 0]],
        0,
    ):
        with pytest.raises(InputError, match="ction"):
            envs.step(actions)
    same(envs.step(np.array([1, 9, 1])[::2]), twin.step(np.ones(2, np.uint8)))
    with pytest.raises(ResetNeeded):  # noqa: PT012
        for _ in range(100):
            envs.step([1, 1])


@every_id
def test_a_misspelt_setting_is_named(name):
    with pytest.raises(InputError, match=r"Unknown setting 'n_arm'\..*Choose from"):
        make(name, n_arm=3)


@every_id
def test_gymnasiums_statistics_and_normalising_wrappers_work(name):
    env = gym.wrappers.RecordEpisodeStatistics(make(name, **BRIEF[name]))
    env = gym.wrappers.NormalizeReward(gym.wrappers.NormalizeObservation(env))
    env.reset(seed=0)
    lengths = [
        step[4]["episode"]["l"] for step in trajectory(env) if len(step) == 5 and any(step[2:4])
    ]
    assert 30 < sum(lengths) <= 60
    wrappers = gym.wrappers.vector
    envs = wrappers.RecordEpisodeStatistics(gym.make_vec(full_id(name), 3, **BRIEF[name]))
    envs = wrappers.NormalizeReward(wrappers.NormalizeObservation(envs))
    envs.reset(seed=0)
    steps = [envs.step(actions) for actions in actions_for(envs, 3)]
    assert all(np.isfinite(step[0]).all() and np.isfinite(step[1]).all() for step in steps)
    assert sum("episode" in step[4] for step in steps) >= 3


@every_id
def test_rendering_follows_the_episode_and_changes_no_number(name, capsys):
    plain = make(name)
    plain.reset(seed=0)
    expected = trajectory(plain, 12)
    for mode in ("ansi", "rgb_array", "human"):
        env = make(name, render_mode=mode)
        env.reset(seed=0)
        before = env.render()
        same(trajectory(env, 12), expected)
        env.step(1)
        if mode == "human":
            assert before is None
            assert len(capsys.readouterr().out.splitlines()) > 40
        else:
            assert not np.array_equal(before, env.render())
    assert make_sb3_vec_env(name, 2).render_mode is None


def test_batches_render():
    envs = gym.make_vec(full_id("CondorcetDuel"), 2, render_mode="rgb_array")
    envs.reset()
    assert [frame.shape for frame in envs.render()] == [(540, 960, 3)] * 2
    sb3 = make_sb3_vec_env("CondorcetDuel", 2, render_mode="rgb_array")
    sb3.reset()
    assert sb3.render().shape == (1080, 960, 3)


@pytest.mark.slow
def test_videos_record(tmp_path):
    env = gym.wrappers.RecordVideo(
        make("CondorcetDuel", horizon=3, render_mode="rgb_array"), str(tmp_path / "v")
    )
    env.reset(seed=0)
    trajectory(env, 3)
    env.close()
    assert next(tmp_path.rglob("*.mp4")).stat().st_size > 1000
