"""Nothing that a player gets depends on the hidden instance, except through the outcomes."""

import numpy as np
import pytest

from bandit_agents import make_agent
from bandit_agents.catalog import agent_names
from bandit_envs.core.kernels import Batch
from tests.support import make, slow

SURE = [[0.5, 1, 0.1], [0, 0.5, 0.1], [0.9, 0.9, 0.5]]
OTHER = [[0.5, 1, 0.8], [0, 0.5, 0.4], [0.2, 0.6, 0.5]]
MARGINS = {"preferences": SURE}, {"preferences": OTHER}  # 0.4 and 0.3
#: Instances with different best arms, and actions whose outcomes are certain and alike in both.
TWINS = {
    "CondorcetDuel": (
        {"preferences": SURE},
        {"preferences": OTHER},
        {"delay_reward": True, "pairwise": True},
    ),
    "BradleyTerryDuel": (
        {"strengths": [1, 1e-99, 3]},
        {"strengths": [1, 1e-99, 0.2]},
        {"delay_reward": True},
    ),
    "BestDueler": ({"preferences": SURE}, {"preferences": OTHER}, {"epsilon": 0.2}),
    "BestArm": ({"means": [0.2, 0, 0.9]}, {"means": [0.51, 0, 0.5]}, {}),
    "Bandit": ({"means": [0.2, 0, 0.9]}, {"means": [0.51, 0, 0.5]}, {}),
    "FixedBudget": ({"means": [0.2, 0, 0.9]}, {"means": [0.51, 0, 0.5]}, {}),
    "GeneralDuel": ({"preferences": SURE}, {"preferences": OTHER}, {"delay_reward": True}),
    "BayesianBestArm": ({"means": [0.2, 0, 0.9]}, {"means": [0.51, 0, 0.5]}, {}),
}


@pytest.mark.parametrize("view", ["summary", slow("belief")])
@pytest.mark.parametrize("name", TWINS)
def test_equal_histories_look_equal_on_different_instances(name, view):
    *instances, settings = TWINS[name]
    if view == "belief":
        settings = {key: value for key, value in settings.items() if key != "pairwise"}
    seen = []
    for seed, instance in enumerate(instances):
        env = make(name, render_mode="ansi", observation=view, **instance, **settings)
        observation, info = env.reset(seed=seed)
        steps = [env.step(1) for _ in range(20)]
        steps = [(step[0].tolist(), *step[1:]) for step in steps]
        seen.append((observation.tolist(), info, steps, env.render(), env.observation_space))
        seen[-1] += (env.action_masks().tolist(),)
        assert env.state().best_arm == (2, 0)[seed]
    assert seen[0] == seen[1]


@pytest.mark.parametrize("name", TWINS)
def test_agents_take_nothing_from_the_instance(name):
    *instances, settings = TWINS[name]
    # The first takes only two arms, and the second has the next test.
    for agent in set(agent_names(name)) - {"optimal", "race"}:
        memories = [Batch(make_agent(agent, make(name, **own, **settings), 0)) for own in instances]
        assert memories[0]._buffer.tobytes() == memories[1]._buffer.tobytes(), agent


@pytest.mark.parametrize(
    ("name", "instances", "settings"),
    [
        ("BestArm", TWINS["BestArm"][:2], {"stopping": "agent"}),
        ("BestDueler", MARGINS, {"margin_known": False}),
        ("BestDueler", MARGINS, {"margin_known": False, "tolerance": 0.35}),
    ],
)
def test_race_takes_nothing_from_the_instance(name, instances, settings):
    envs = [make(name, **own, **settings) for own in instances]
    assert len({Batch(make_agent("race", env, 0))._buffer.tobytes() for env in envs}) == 1


def test_a_margin_that_is_not_known_does_not_show():
    def seen(instance, margin_known):
        env = make("BestDueler", margin_known=margin_known, render_mode="ansi", **instance)
        env.reset(seed=0)
        steps = [(step[0].tolist(), *step[1:]) for step in map(env.step, [1] * 20)]
        return env.known.settings, env.known.epsilon, steps, env.render(), env.observation_space

    assert seen(MARGINS[0], False) == seen(MARGINS[1], False)
    assert seen(MARGINS[0], True)[2] != seen(MARGINS[1], True)[2]
    drawn = [make("BestDueler", margin_known=False, epsilon=margin) for margin in (0.02, 0.3)]
    assert drawn[0].known.settings == drawn[1].known.settings


@pytest.mark.parametrize("name", ["Reservoir", "ReservoirStreak", "CondorcetDuel", "BestArm"])
def test_observations_of_drawn_instances_are_functions_of_the_history(name):
    env, by_history, repeats = make(name), {}, 0
    for seed in range(300):
        env.reset(seed=seed)
        history = ()
        for action in (1, 0, 1):
            observation, _, terminated, _, info = env.step(action)
            if terminated:
                break
            history += (env.unwrapped.last_step(observation),)
            repeats += history in by_history
            assert by_history.setdefault(history, (observation.tolist(), info)) == (
                observation.tolist(),
                info,
            )
    assert repeats > 300


def test_the_truth_shows_only_when_asked_for_or_at_the_end():
    env = make("CondorcetDuel", horizon=2, render_mode="ansi")
    env.reset(seed=0)
    env.step(1)
    assert "best" not in env.render()
    assert "regret" not in env.render()
    env.step(1)
    assert "best" in env.render()
    env = make("Reservoir", render_mode="ansi", reveal=True)
    env.reset(seed=0)
    assert f"true mean {np.round(env.state().instance.mean, 3)}" in env.render()
