"""An experiment plays as `compare` does, and spreads a batch."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bandit_agents import UCB1, Experiment, compare, load_model
from bandit_agents.players.adapters import labelled_players
from bandit_agents.players.base import begin_episode
from bandit_envs.errors import InputError
from tests.bandit_agents.live.support import (
    ABC,
    coins,
    create,
    reopen,
    same_status,
)
from tests.support import make, slow

MEANS, STRENGTHS = [0.2, 0.7, 0.45], [1, 4, 2]
STOPS = {"stopping": "agent"}


def assert_plays_as_compare(folder, id, agent, instance, settings, arms=ABC):
    env = make(id, **instance, **settings)
    row = compare(env, [agent], 1, seed=7, shuffle=False, workers=1).episodes.iloc[0]
    (player,) = labelled_players([agent], env).values()
    env, stepper = player.stepper(player.env)
    observation, over, trials = begin_episode(env, stepper, 7, 0), False, 0
    experiment = create(folder, id, arms, agent=agent, seed=7, **settings)
    while not over:
        action = int(stepper.act(observation))
        observation, _, over, _, info = env.step(action)
        if experiment.done:  # this step names the answer
            continue
        if trials == 5:
            experiment = reopen(folder, agent=agent)
        (trial,) = experiment.ask()
        if arms is None:
            assert trial.arms == (str(env.unwrapped.state().seen.arm),)
        else:
            played = divmod(action, len(arms)) if len(trial.arms) == 2 else [action]
            assert trial.arms == tuple(arms[arm] for arm in played)
        experiment.tell(trial, env.unwrapped.last_step(observation)[1])
        trials += 1
    assert experiment.done
    assert info["cost"] == row.cost
    if "correct" in info:
        named = [arms[arm] for arm in info.get("answers", [info.get("answer")]) if arm >= 0]
        assert trials == row.cost
        assert experiment.answer == (named if len(named) > 1 else next(iter(named), None))
        assert f"at most {env.unwrapped.problem.delta}" in experiment.status["guarantee"][0]
    assert same_status(experiment, reopen(folder, agent=agent))
    assert experiment.plot().axes


@pytest.mark.parametrize(
    ("id", "agent", "instance", "settings"),
    [
        ("BestArm", "race", {"means": MEANS}, STOPS),
        slow("BestDueler", "race", {"strengths": STRENGTHS}, {"margin_known": False}),
        slow("BestDueler", "race", {"strengths": STRENGTHS}, {"tolerance": 0.1, "epsilon": 0.1}),
        slow("BestDueler", "betting", {"strengths": STRENGTHS}, {"epsilon": 0.15}),
        slow("BestDueler", "mgrr", {"strengths": STRENGTHS}, {"epsilon": 0.15}),
        slow(
            "BestArm",
            "race",
            {"means": [205, 207, 206]},
            STOPS | {"family": "gaussian", "sigma": 2},
        ),
        slow("BestArm", "eb-tci", {"means": MEANS}, {}),
        slow("BestArm", "eb-tci", {"means": MEANS}, STOPS | {"top": 2}),
        slow("BestArm", "kl-lucb", {"means": MEANS}, STOPS | {"tolerance": 0.1}),
        slow("BestDueler", "learned", {"strengths": STRENGTHS}, {"epsilon": 0.15}),
        slow("Bandit", "learned", {"means": MEANS}, {}),
        slow("CondorcetDuel", "learned", {"n_arms": 3}, {}),
        slow("Bandit", "ucb1", {"means": [1, 4, 2]}, {"family": "poisson"}),
        slow("BradleyTerryDuel", "ws-s", {"n_arms": 3}, {"regret": "strong"}),
        slow("GeneralDuel", "rmed1", {"n_arms": 3}, {}),
    ],
)
def test_one_outcome_at_a_time_it_makes_the_choices_of_compare(
    tmp_path, id, agent, instance, settings
):
    assert_plays_as_compare(tmp_path, id, agent, instance, settings)


@pytest.mark.slow
def test_so_it_does_in_a_reservoir(tmp_path):
    assert_plays_as_compare(tmp_path, "ReservoirRegret", "two-target", {}, {"horizon": 80}, None)


@pytest.mark.slow
@pytest.mark.parametrize(("id", "view"), [("Bandit", "summary"), ("CondorcetDuel", "belief")])
def test_a_trained_model_plays_too_and_is_never_loaded_unasked(tmp_path, id, view):
    from stable_baselines3 import PPO

    settings, path = {"horizon": 20, "observation": view}, tmp_path / "model.zip"
    env = make(id, n_arms=3, **settings)
    PPO("MlpPolicy", env, n_steps=64, seed=0).learn(64).save(path)
    assert_plays_as_compare(tmp_path, id, str(path), {"n_arms": 3}, settings)

    made = Experiment.create(tmp_path / "b.db", id, ABC, load_model(path), **settings)
    (trial,) = made.ask()
    opened = Experiment.open(tmp_path / "b.db")
    opened.tell(trial, 1)
    with pytest.raises(InputError, match="Give it again"):
        opened.ask()
    with pytest.raises(InputError, match="not the agent"):
        Experiment.open(tmp_path / "b.db", PPO("MlpPolicy", env, seed=1))
    assert Experiment.open(tmp_path / "b.db", path).ask()[0].id == 1


@pytest.mark.parametrize(
    ("id", "agent", "settings"),
    [
        ("BestArm", "race", {}),
        slow("BestArm", "eb-tci", {}),
        slow("BestArm", "eb-tci", STOPS),
        slow("BestArm", "learned", {}),
        slow("BestArm", "ttts", {"family": "gaussian", "sigma": 1}),
        slow("Bandit", "ucb1", {"horizon": 3000}),
        slow("Bandit", "learned", {"horizon": 3000}),
        slow("Bandit", "thompson", {"horizon": 3000}),
    ],
)
def test_a_large_batch_is_spread_and_then_leans_to_the_best(tmp_path, id, agent, settings):
    experiment, means = (
        create(tmp_path, id, agent=agent, **settings),
        {"a": 0.3, "b": 0.5, "c": 0.48},
    )
    first = experiment.ask(600) + [experiment.ask()[0] for _ in range(150)]
    for trials in (first[:600], first[600:]):
        shares = Counter(trial.arms[0] for trial in trials)
        assert min(shares[arm] for arm in ABC) > len(trials) / 6
    rng = np.random.default_rng(0)
    experiment.tell_many({trial: rng.random() < means[trial.arms[0]] for trial in first})
    shares = Counter(trial.arms[0] for trial in experiment.ask(1000))
    assert shares["a"] < 300
    assert min(shares["b"], shares["c"]) > 20


@pytest.mark.slow
@pytest.mark.parametrize("agent", ["learned", "eb-tci", "track-and-stop"])
@pytest.mark.parametrize("family", ["bernoulli", "poisson"])
def test_every_batch_before_the_first_outcome_reaches_every_arm(tmp_path, agent, family):
    arms = list("abcdefgh")
    experiment = create(tmp_path, arms=arms, agent=agent, family=family)
    for _ in range(5):
        shares = Counter(trial.arms[0] for trial in experiment.ask(160))
        assert min(shares[arm] for arm in arms) > 160 / len(arms) / 2


@pytest.mark.slow
def test_an_agent_that_tests_for_itself_stops_while_trials_are_pending(tmp_path):
    experiment, judge = create(tmp_path, agent="eb-tci", **STOPS), coins([0.1, 0.9, 0.2])
    batch = experiment.ask(600)
    assert len(experiment.ask(600)) == 600
    experiment.tell_many({trial: judge(*trial.arms) for trial in batch})
    assert experiment.answer == "b"
    assert experiment.ask() == []


@pytest.mark.slow
def test_an_agent_is_refused_what_it_cannot_take(tmp_path):
    options = {"agent": "mgrr", "epsilon": 0.1}
    with pytest.raises(InputError, match="mgrr cannot take ties"):
        create(tmp_path, "BestDueler", ties=True, **options)
    experiment = create(tmp_path, "BestDueler", **options)
    assert "It takes no ties: an outcome is 0 or 1." in experiment.status["notes"]
    with pytest.raises(InputError, match="one trial at a time"):
        experiment.ask(20)
    (trial,) = experiment.ask()
    with pytest.raises(InputError, match="Tell or cancel trial 0 first"):
        experiment.ask()
    with pytest.raises(InputError, match="mgrr cannot take ties"):
        experiment.tell(trial, 0.5)
    experiment.cancel(trial)
    assert experiment.ask()[0].arms == trial.arms


@pytest.mark.slow
def test_without_its_unregistered_agent_an_experiment_takes_what_that_would(tmp_path):
    create(tmp_path, "Bandit", agent=UCB1).ask(5)
    reopen(tmp_path).tell(3, 0.5)
    assert reopen(tmp_path, agent=UCB1).ask()[0].id == 5


@given(st.data())
def test_neither_the_order_of_telling_nor_reopening_changes_anything(tmp_path_factory, data):
    folders = [tmp_path_factory.mktemp("order") for _ in range(2)]
    tidy, messy = (create(folder) for folder in folders)
    judge = coins([0.3, 0.6, 0.5])
    for _ in range(3):
        sizes = data.draw(st.lists(st.integers(1, 12), min_size=1, max_size=3))
        trials = [trial for size in sizes for trial in tidy.ask(size)]
        assert trials == [trial for size in sizes for trial in messy.ask(size)]
        cancelled = data.draw(st.sets(st.sampled_from(trials)))
        outcomes = {trial: judge(*trial.arms) for trial in trials if trial not in cancelled}
        tidy.tell_many(outcomes, cancel=cancelled)
        for trial in data.draw(st.permutations(trials)):
            messy.cancel(trial) if trial in cancelled else messy.tell(trial, outcomes[trial])
        messy = reopen(folders[1])
        assert same_status(tidy, messy)
        if tidy.done:
            break
