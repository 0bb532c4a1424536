"""The shipped networks: their arithmetic, their promises, and their targets."""

import numpy as np
import pytest

from bandit_agents import compare, make_agent
from bandit_agents.catalog import profile_of
from bandit_agents.shipped.network import BIAS, LINEAR_UNITS, ROW, shipped_weights
from bandit_envs import InputError
from bandit_envs.best_arm import KnownBestArm
from bandit_envs.dueling import KnownDuels
from shipping.courses import COURSES, Course
from shipping.evolution import Case, evolve
from tests.support import NAMES, ROOT, assert_keeps_delta, make, python, slow

CASES = [("Bandit", {}, "bandit")]
CASES += [
    slow("CondorcetDuel", {"regret": "top_two", "n_arms": 11}, "duels-top_two"),
    slow("GeneralDuel", {"winner": "borda"}, "duels-borda"),
    slow("BestDueler", {}, "best-dueler"),
    slow("BestArm", {"top": 2}, "best-arm"),
    slow("FixedBudget", {"family": "gaussian"}, "fixed-budget"),
    slow("ReservoirStreak", {"alpha": 0.01}, "reservoir"),
]


@pytest.mark.parametrize(("name", "settings", "network"), CASES, ids=str)
def test_its_scores_are_a_plain_network_on_the_envs_belief_view(name, settings, network):
    env = make(name, observation="belief", **settings)
    agent, features = make_agent("learned", env, 0), env.features
    weights, end = shipped_weights(network), features.n_rows * len(features.per_arm)
    observation = env.reset(seed=0)[0]
    for step in range(30):
        action = agent.act(observation)
        if step > features.n_rows:  # before that, it may be trying each arm without the network
            rows, overall = (
                observation[:end].reshape(features.n_rows, -1)[:, :ROW],
                observation[end:-2],
            )
            units = rows @ weights[: rows.shape[1]] + overall @ weights[ROW:][: len(overall)]
            units += weights[BIAS]
            units[:, LINEAR_UNITS:] = units[:, LINEAR_UNITS:].clip(0)
            assert agent.network.first == pytest.approx(units @ weights[BIAS + 1], abs=1e-4)
        observation = env.step(action)[0]


def test_every_network_has_a_course_and_they_are_small():
    files = list((ROOT / "agents/bandit_agents/shipped/weights").iterdir())
    assert {file.stem for file in files} == set(COURSES)
    assert sum(file.stat().st_size for file in files) < 20_000
    assert all(shipped_weights(name)[BIAS + 1, LINEAR_UNITS:].all() for name in COURSES)


@pytest.mark.parametrize("name", NAMES)
def test_it_is_in_every_default_line_up(name):
    problem = make(name).problem
    assert "learned" in profile_of(problem).line_up(problem)


def test_it_needs_a_margin_to_name_the_best_dueler():
    env = make("BestDueler", margin_known=False)
    with pytest.raises(InputError, match="needs the winner's margin"):
        make_agent("learned", env)
    assert "learned" not in profile_of(env.problem).line_up(env.problem)


def assert_within(share, name, rival, episodes, **settings):
    """Paired, and with three standard errors of slack."""
    results = compare(name, ["learned", rival], episodes, seed=1, **settings)
    assert not results.summary.truncated.any()
    costs = results.episodes.pivot(index="episode", columns="agent", values="cost")
    excess = costs["learned"] - share * costs[rival]
    assert excess.mean() <= 3 * excess.sem()
    assert 3 * excess.sem() < 0.25 * costs[rival].mean()  # or it could hardly fail


def test_it_is_near_gittins():
    assert_within(1.05, "Bandit", "gittins", 4000)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("share", "name", "rival", "episodes", "settings"),
    [
        (1.05, "Bandit", "gittins", 2000, {"n_arms": 50, "horizon": 500}),
        (1.05, "BestArm", "eb-tci:beta=adaptive", 400, {"n_arms": 20}),
        (1.05, "BayesianBestArm", "eb-tci", 2000, {}),
        (1.05, "FixedBudget", "eb-tci", 10_000, {"n_arms": 20}),
        (1.02, "Reservoir", "optimal", 50_000, {}),
        (1.02, "ReservoirStreak", "optimal", 100_000, {"alpha": 0.02}),
        (1.02, "ReservoirRegret", "optimal", 20_000, {}),
        (1.0, "BestDueler", "mgrr", 1000, {"n_arms": 20}),
        (1.0, "GeneralDuel", "ws-s", 5000, {}),
        (1.0, "GeneralDuel", "borda-elimination", 2000, {"winner": "borda"}),
        (1.0, "Bandit", "thompson", 2000, {"family": "gaussian"}),
        (1.0, "Bandit", "thompson", 2000, {"family": "poisson"}),
        # The default prior's means have no finite variance, and so give no standard error.
        (1.0, "Bandit", "thompson", 2000, {"family": "exponential", "prior": "gamma(6)"}),
        *[
            (1.15, name, "condorcet-bayes", 1000, {"regret": regret, "n_arms": 20, "horizon": 2000})
            for name in ("CondorcetDuel", "BradleyTerryDuel")
            for regret in ("weak", "strong", "top_two", "average")
        ],
    ],
    ids=str,
)
def test_it_meets_its_targets(share, name, rival, episodes, settings):
    assert_within(share, name, rival, episodes, **settings)


@pytest.mark.slow
def test_it_keeps_delta_where_it_decides_when_to_stop():
    least_margin = np.full((6, 6), 0.5)
    least_margin[0, 1:], least_margin[1:, 0] = 0.65, 0.35
    for name, settings in [
        ("BestDueler", {"preferences": least_margin}),
        ("BestArm", {"means": [0.6, 0.4, 0.4], "stopping": "agent"}),
    ]:
        row = compare(name, ["learned"], 20_000, delta=0.1, **settings).summary.iloc[0]
        assert_keeps_delta(row, 0.1, 20_000)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("Reservoir", {"alpha": 0.1, "prior": "beta(2, 5)", "beta": 0.3}),
        ("ReservoirStreak", {"alpha": 0.002}),
        ("ReservoirStreak", {"alpha": 0.5, "beta": 1e-4}),
        ("ReservoirStreak", {"alpha": 0.45, "prior": "discrete([0.4, 0.6], [0.9, 0.1])"}),
        ("BestArm", {"means": [0.02, 0.01, 0.0]}),
        ("BestArm", {"means": [0.5, 0.49, 0.2], "stopping": "agent", "tolerance": 0.1}),
        ("BestArm", {"means": [9, 8, 7, 6], "family": "gaussian", "sigma": [1, 3, 1, 2], "top": 2}),
        ("BestArm", {"means": [3, 2, 1], "family": "exponential", "delta": 1e-30}),
        ("BayesianBestArm", {"means": [0.5, 0.4, 0.3], "delta": 1e-6}),
    ],
    ids=str,
)
def test_it_finishes_far_from_what_it_was_trained_on(name, settings):
    assert compare(name, ["learned"], 50, **settings).summary.truncated["learned"] == 0


@pytest.mark.slow
def test_two_equal_arms_do_not_keep_an_unlucky_best_one_waiting():
    agent, rng = make_agent("learned", KnownBestArm(3), 0), np.random.default_rng(0)
    for _ in range(15):
        agent.tell(0, 0)
    for _ in range(5000):
        arm = agent.ask()
        agent.tell(arm, float(rng.random() < [0.6, 0.4, 0.4][arm]))
    assert agent.evidence.leader == 0


@pytest.mark.slow
def test_it_plays_with_no_env_no_horizon_and_no_torch():
    agent = make_agent("learned", KnownDuels(4), 0)
    asked = []
    for _ in range(500):
        first, second = divmod(agent.ask(), 4)
        agent.tell(first * 4 + second, 0.5 if first == second else float(first > second))
        asked.append((first, second))
    assert asked[-100:].count((3, 3)) > 90
    playing = "import sys, bandit_agents; bandit_agents.compare('Bandit', ['learned'], 9)"
    python(f"{playing}; assert 'torch' not in sys.modules")


@pytest.mark.slow
def test_the_script_learns_from_nothing_and_repeats_itself():
    course = Course([("Bandit", {"n_arms": 4, "horizon": 50})], effort=1500, generations=30)
    weights = evolve(course, 0, print)
    assert np.array_equal(weights, evolve(course, 0, print))
    thompson = compare("Bandit", ["thompson"], n_arms=4, horizon=50).summary.mean_cost.iloc[0]
    assert Case(*course.cases[0], effort=50_000).cost(weights, 0) < 0.9 * thompson
