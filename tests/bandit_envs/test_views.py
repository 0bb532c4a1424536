"""The raw and belief views, and the action masks, through every driver."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest

from bandit_envs import InputError, full_id, make_sb3_vec_env
from bandit_envs.drivers.unwrapping import copy_with_view
from tests.support import BRIEF, FAMILIES, NAMES, make, slow

#: Settings at the edges of what the belief views show.
EDGES = [
    ("CondorcetDuel", {"regret": "average", "horizon": 9}),
    ("CondorcetDuel", {"regret": "top_two", "n_arms": 2, "horizon": 9}),
    ("GeneralDuel", {"winner": "borda", "horizon": 9}),
    ("BestDueler", {"margin_known": False, "max_steps": 12}),
    ("BestArm", {"stopping": "agent", "top": 2}),
    ("BestArm", {"family": "gaussian", "means": [5, 1, 2], "sigma": [1, 2, 3], "max_steps": 20}),
    ("Bandit", {"family": "poisson", "means": [0, 1e6], "horizon": 9}),
    ("ReservoirRegret", {"prior": "discrete([0.4, 0.6], [0.9, 0.1])", "horizon": 9}),
    *[("Bandit", {"family": family, "horizon": 9}) for family in FAMILIES[1:]],
]


def driver_cases():
    for name in NAMES:
        yield (pytest.param if name == "Bandit" else slow)(name, BRIEF[name], "belief")
    for name in ("Bandit", "Reservoir", "BestDueler", "FixedBudget"):
        yield slow(name, BRIEF[name], "raw")


@pytest.mark.slow
@pytest.mark.parametrize(("name", "settings"), EDGES, ids=str)
def test_beliefs_stay_within_their_bounds(name, settings):
    env = make(name, observation="belief", **settings)
    env.action_space.seed(0)
    for episode in range(30):
        observation, over = env.reset(seed=episode)[0], False
        while not over:
            assert observation in env.observation_space
            observation, _, terminated, truncated, _ = env.step(env.action_space.sample())
            over = terminated or truncated
        assert observation in env.observation_space


@pytest.mark.parametrize(("name", "settings", "view"), list(driver_cases()), ids=str)
def test_every_driver_shows_the_same_view_of_the_same_episodes(name, settings, view):
    id, viewed = full_id(name), settings | {"observation": view}
    same_step = {"autoreset_mode": "SameStep"}
    native = gym.make_vec(id, 3, **same_step, **viewed)
    separate = gym.make_vec(id, 3, "sync", same_step, **viewed)
    plain, sb3 = gym.make_vec(id, 3, **same_step, **settings), make_sb3_vec_env(id, 3, 5, **viewed)
    shown = [native.reset(seed=5)[0], separate.reset(seed=5)[0], sb3.reset()]
    summary, rng = plain.reset(seed=5)[0], np.random.default_rng(0)
    assert len(native.features.names) == shown[0].shape[1]
    for _ in range(150):
        assert np.array_equal(shown[0], shown[1])
        assert np.array_equal(shown[0], shown[2])
        assert shown[0] in native.observation_space
        assert np.array_equal(shown[0][:, -2:], summary[:, -2:])
        masks = native.action_masks()
        for others in (separate.call("action_masks"), sb3.env_method("action_masks")):
            assert np.array_equal(masks, others)
        assert np.array_equal(masks[1:2], sb3.env_method("action_masks", indices=1))
        actions = rng.integers(native.single_action_space.n, size=3)
        steps = [envs.step(actions) for envs in (native, separate, sb3)]
        summary, rewards = plain.step(actions)[:2]
        assert np.array_equal(steps[0][1], rewards)
        shown = [step[0] for step in steps]


def test_the_raw_view_is_the_last_action_one_hot_with_its_outcome_and_the_time():
    env = make("Bandit", means=[0, 0, 1], horizon=4, observation="Raw")
    assert env.reset(seed=0)[0].tolist() == [0, 0, 0, 0, 1, 0, 0]
    assert env.step(2)[0].tolist() == pytest.approx([0, 0, 1, np.log(2) / 10, 0.75, 3 / 4, 1])
    assert env.step(0)[0].tolist() == pytest.approx([1, 0, 0, np.log(3) / 10, 0.5, 1 / 4, 0])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "settings", "action", "ones"),
    [
        ("CondorcetDuel", {}, 3 * 5 + 1, {"first[3]", "second[1]"}),
        ("BestDueler", {}, 2 * 8 + 2, {"first[2]", "second[2]"}),
        ("BestDueler", {}, 64 + 2, set()),
        ("BestArm", {"stopping": "agent", "top": 2}, 5 + 1, {"named[1]"}),
        ("Reservoir", {}, 1, {"new_arm"}),
    ],
)
def test_the_raw_view_marks_each_kind_of_action(name, settings, action, ones):
    env = make(name, observation="raw", **settings)
    env.reset(seed=0)
    rows = env.step(action)[0][:-4]
    assert {env.features.names[place] for place in rows.nonzero()[0]} == ones


@pytest.mark.parametrize(
    ("name", "settings", "actions", "masked"),
    [
        ("CondorcetDuel", {"n_arms": 3}, [1], [0, 4, 8]),
        ("CondorcetDuel", {"n_arms": 3, "regret": "strong"}, [1], []),
        slow("BestDueler", {"n_arms": 2}, [], [0, 3, 6]),
        slow("BestArm", {"stopping": "agent", "top": 3}, [0, 7, 1, 9], [7, 9]),
        slow("FixedBudget", {"budget": 5, "top": 2}, [0, 1, 2, 3, 4, 2], [2]),
        slow("Reservoir", {}, [0], []),
    ],
)
def test_masks_hide_what_cannot_help(name, settings, actions, masked):
    env = make(name, **settings)
    with pytest.raises(gym.error.ResetNeeded):
        env.action_masks()
    env.reset(seed=0)
    for action in actions:
        env.step(action)
    assert np.flatnonzero(~pickle.loads(pickle.dumps(env)).action_masks()).tolist() == masked


def test_a_belief_survives_a_copy_and_being_observed_twice():
    envs = gym.make_vec(full_id("Bandit"), 2, observation="belief")
    envs.reset(seed=0)
    before = envs.step([1, 2])[0]
    twin = copy.deepcopy(envs)
    assert np.array_equal(
        envs.reset(options={"reset_mask": np.array([True, False])})[0][1], before[1]
    )
    assert np.array_equal(envs.step([0, 0])[0][1], twin.step([0, 0])[0][1])


def test_a_copy_of_a_wrapped_env_can_show_another_view():
    env = gym.wrappers.RecordEpisodeStatistics(make("Bandit", max_episode_steps=5))
    raw = copy_with_view(env, "raw")
    assert raw.observation_space == make("Bandit", observation="raw").observation_space
    assert raw.reset(seed=0)[0] in raw.observation_space
    assert copy_with_view(raw, "summary").reset(seed=0)[0].tolist() == env.reset(seed=0)[0].tolist()
    with pytest.raises(InputError, match="FrameStackObservation is made for"):
        copy_with_view(gym.wrappers.FrameStackObservation(env, 2), "raw")


def test_a_view_is_never_ignored():
    with pytest.raises(InputError, match="Did you mean 'belief'"):
        make("Bandit", observation="beliefs")
    with pytest.raises(InputError, match="fixed once"):
        make("Bandit").observation = "raw"
    with pytest.raises(InputError, match="pairwise"):
        make("CondorcetDuel", pairwise=True, observation="raw")
