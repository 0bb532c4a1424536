import numpy as np
import pytest
from scipy import optimize

from bandit_agents import compare, make_agent, make_pool_env
from bandit_agents.catalog import agent_names
from bandit_envs.best_arm import complexity, log_best_probabilities
from tests.bandit_envs.best_arm import oracle
from tests.support import (
    FAMILIES,
    RUSSO,
    Puppet,
    assert_cost,
    assert_keeps_delta,
    assert_near,
    assert_rate,
    make,
    next_actions,
    run_episode,
    slow,
)

most_families_slow = pytest.mark.parametrize("family", ["bernoulli", *map(slow, FAMILIES[1:])])
SAMPLING_RULES = sorted(set(agent_names("BestArm")) - {"thompson", "race"})
HARD = {
    "bernoulli": [0.3, 0.3, 0.3, 0.55],
    "gaussian": [0, 0, 0, 0.6],
    "poisson": [1, 1, 1, 1.7],
    "exponential": [1, 1, 1, 1.8],
}


def history_of(family, means, counts):
    rng = np.random.default_rng(5)
    history = [
        (arm, float(np.float32(oracle.draw_totals(family, rng, means[arm], 1))))
        for arm, count in enumerate(counts)
        for _ in range(count)
    ]
    return history, np.bincount(*zip(*history, strict=True)), np.array(counts)


@most_families_slow
@pytest.mark.parametrize("counts", [(3, 5, 2, 1), slow((400, 150, 140, 90))])
def test_ttts_draws_its_leader_and_challenger_exactly(family, counts):
    history, totals, counts = history_of(family, [0.9, 0.4, 0.35, 0.3], counts)
    chances = np.exp(log_best_probabilities(totals, counts, family))
    others = np.array([np.delete(chances, arm).sum() for arm in range(4)])
    expected = 0.3 * chances + 0.7 * chances * np.array(
        [np.delete(chances / others, arm).sum() for arm in range(4)]
    )
    env, copies = make("BestArm", n_arms=4, family=family), 4000 if counts[0] > 100 else 40_000
    actions = next_actions(env, make_agent("ttts", env, 0, beta=0.3), history, copies)
    assert_rate(np.bincount(actions, minlength=4), copies, expected)


def lucb_rival(family, totals, counts, round_number):
    level = np.log(405.5 * len(counts) * round_number**1.1 / 0.05)
    level += np.log(level)

    def upper(mean, count):
        top = 1 - 1e-15 if family == "bernoulli" else 1e9
        return (
            mean
            if mean >= top
            else optimize.brentq(
                lambda x: count * oracle.divergence(family, mean, x) - level, mean + 1e-12, top
            )
        )

    uppers = np.array(list(map(upper, totals / counts, counts, strict=True)))
    uppers[np.argmax(totals / counts)] = -np.inf
    return uppers


@most_families_slow
@pytest.mark.parametrize("name", ["ttps", slow("ttvs"), "eb-tci", "track-and-stop", "kl-lucb"])
def test_each_choice_is_the_one_that_the_definition_gives(family, name):
    env, rng = make("BestArm", n_arms=4, family=family), np.random.default_rng(0)
    puppet, means = Puppet(env, make_agent(name, env, 0)), np.array([0.2, 0.6, 0.45, 0.5])
    totals, counts, checked = np.zeros(4), np.zeros(4), 0
    for pulls in range(1, 160):
        arm = puppet.action
        outcome = float(np.float32(oracle.draw_totals(family, rng, means[arm], 1)))
        before = totals.copy(), counts.copy()
        totals[arm], counts[arm] = totals[arm] + outcome, counts[arm] + 1
        choice = puppet.tell(outcome)
        if (
            pulls < 40
            or pulls % 3
            or any(
                np.diff(np.sort(t / c))[-1] == 0 for t, c in (before, (totals, counts)) if c.all()
            )
        ):
            continue
        if name in ("ttps", "ttvs"):
            merits = oracle.integrate(oracle.posteriors(family, totals, counts), name == "ttvs")
            assert merits[choice] >= np.sort(merits)[-2] * (1 - 1e-4)
        elif name == "track-and-stop":
            arrears = (
                pulls
                * complexity(totals / counts, family).allocation
                * (counts.min() >= pulls**0.5 - 2)
                - counts
            )
            assert arrears[choice] >= arrears.max() - 0.3
        elif name == "eb-tci":
            costs = oracle.evidence(family, totals / counts, counts) + np.log(counts)
            assert costs[choice] == np.inf or costs[choice] <= costs.min() + 1e-9
        elif pulls % 2:
            uppers = lucb_rival(family, *before, (pulls - 3) // 2)
            assert uppers[choice] >= uppers.max() - 1e-6
        else:
            assert choice == np.argmax(totals / counts)
        checked += 1
    assert checked > 25


@pytest.mark.parametrize(
    "name", [slow("ttps"), slow("ttvs"), "ttts", slow("eb-tci"), slow("round-robin")]
)
def test_no_arm_is_favoured_at_the_start(name):
    env = make("BestArm")
    assert_rate(np.bincount(next_actions(env, make_agent(name, env, 0), [], 2000)), 2000, 0.2)


@pytest.mark.parametrize("name", ["ttps", slow("ttvs")])
def test_the_challenger_is_right_far_past_what_floats_hold(name):
    env = make("BestArm", n_arms=3)
    history = [(0, 1.0)] * 700 + [(1, 0.0)] * 700 + [(2, 0.0)] * 600
    puppet = Puppet(env, make_agent(name, env, 0))
    choices = [puppet.tell(outcome, arm) for arm, outcome in history]
    assert set(choices[-30:]) == {0, 2}


FIGURES = {
    "ttts": [(330, 2), (630, 3), (1085, 4)],
    "ttvs": [(358, 3), (663, 4), (1119, 5)],
    "ttps": [(408, 3), (733, 4), (1207, 5)],
    "random": [(557, 5), (1176, 8), (2152, 12)],
    "thompson": [(533, 13), (2763, 64), (34_205, 696)],
}


@pytest.mark.parametrize(
    ("name", "level", "episodes"),
    [
        ("ttts", 0, 1500),
        *(
            slow(name, level, 600 if name == "thompson" else 4000)
            for name in FIGURES
            for level in range(3)
        ),
    ],
)
def test_russos_figures(name, level, episodes):
    row = compare(
        "BayesianBestArm", [name], episodes, means=RUSSO, delta=(0.05, 0.01, 0.001)[level]
    ).summary.iloc[0]
    assert_cost(row, *FIGURES[name][level])


@pytest.mark.slow
def test_the_figures_for_the_proven_threshold():
    results = compare("BestArm", ["eb-tci", "round-robin"], 3000, means=RUSSO)
    assert_cost(results.summary.loc["eb-tci"], 2808, 11)
    assert_cost(results.summary.loc["round-robin"], 6546, 28)
    assert results.summary.mean_cost.min() > results.facts["lower_bound"] > 582
    np.testing.assert_allclose(results.shares["round-robin"], 0.2, atol=1e-3)
    assert results.shares["eb-tci"].tolist() == sorted(results.shares["eb-tci"])


def test_the_share_of_episodes_that_reach_the_budget():
    costs = compare("BayesianBestArm", ["ttts"], 3000).episodes.cost
    assert_near((costs == 500).mean(), 0.15, np.sqrt(0.15 * 0.85 / 3000), 0.003)


@pytest.mark.parametrize("name", ["ttts", "ttps", "ttvs", "ttts:beta=0.2", "ttts:beta=adaptive"])
@pytest.mark.slow
def test_the_posteriors_error_falls_at_the_optimal_rate(name):
    means, pulls = np.array([0.1, 0.25, 0.3, 0.5]), 6000
    hardness = complexity(means, beta=0.2 if "0.2" in name else 0.5)
    rate, shares = (
        (hardness.gamma, hardness.allocation)
        if "adaptive" in name
        else (hardness.gamma_beta, hardness.allocation_beta)
    )
    env, slopes, counts = make("BestArm", means=means, delta=1e-200), [], []
    agent = make_agent(name, env)
    for seed in range(30):
        observation, logs = env.reset(seed=seed)[0], []
        agent.reset(seed)
        for step in range(1, 2 * pulls + 1):
            observation = env.step(agent.act(observation))[0]
            if step % pulls == 0:
                evidence = env.state().seen
                logs.append(
                    np.logaddexp.reduce(
                        log_best_probabilities(evidence.totals, evidence.counts)[:-1]
                    )
                )
        slopes.append((logs[0] - logs[1]) / pulls)
        counts.append(evidence.counts / (2 * pulls))
    assert_near(np.mean(slopes), rate, np.std(slopes) / np.sqrt(30))
    assert np.std(slopes) / np.sqrt(30) < 0.04 * rate
    np.testing.assert_allclose(np.mean(counts, 0), shares, atol=0.025)


@pytest.mark.parametrize(
    ("family", "names"),
    [
        ("bernoulli", ["eb-tci"]),
        *(slow(family, SAMPLING_RULES) for family in FAMILIES),
    ],
)
def test_best_arm_errs_at_most_delta_on_hard_instances(family, names):
    for means, delta in ((HARD[family], 0.1), (HARD[family][2:], 0.4)):
        summary = compare("BestArm", names, 1000, means=means, family=family, delta=delta).summary
        # Two tied rivals can hold both places of ttps or ttvs, whose theory assumes distinct means.
        # An episode that is cut off for that counts against their accuracy.
        assert set(summary.index[summary.truncated > 0]) <= {"ttps", "ttvs"}
        assert (1 - summary.accuracy <= delta).all()


@most_families_slow
@pytest.mark.slow
def test_agents_that_stop_themselves_keep_delta_within_a_tolerance(family):
    low, *_, top = HARD[family]
    settings = {"means": [top, top, low, top], "tolerance": 0.9 * (top - low), "delta": 0.1}
    names = ["kl-lucb", "eb-tci", "ttts", "round-robin", "track-and-stop"]
    for _, row in compare(
        "BestArm", names, 300, family=family, stopping="agent", **settings
    ).summary.iterrows():
        assert_keeps_delta(row, 0.1, 300)


@most_families_slow
@pytest.mark.slow
def test_the_bayesian_problem_is_calibrated_on_its_prior(family):
    env = make("BayesianBestArm", family=family, delta=0.2, budget=60)
    agent, claimed, right, early = make_agent("ttts", env), [], [], []
    for seed in range(3000):
        actions, _, info = run_episode(env, agent, seed)
        claimed.append(env.batch.field("certainty.posterior.chances").max())
        right.append(info["correct"])
        early.append(len(actions) < 60)
    claimed, right, early = map(np.array, (claimed, right, early))
    assert claimed[early].min() > 0.8
    for group in (early, ~early):
        assert_near(
            right[group].sum(),
            claimed[group].sum(),
            np.sqrt((claimed * (1 - claimed))[group].sum()),
        )


@pytest.mark.slow
def test_the_pool_of_aziz_et_al_finds_a_top_arm():
    env = make_pool_env(
        "truncated_beta(1, 1, high=0.95)", quantile=0.05, tolerance=0.048, delta=0.1
    )
    assert env.features.n_rows == 60
    agent = make_agent("kl-lucb", env)
    for seed in range(5):
        info = run_episode(env, agent, seed)[2]
        assert env.state().instance.values[info["answer"]] >= 0.95 * 0.95 - 0.048


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_every_agent_runs_on_a_thousand_arms(family):
    for name, limit in (("BestArm", {"max_steps": 1300}), ("BayesianBestArm", {"budget": 1300})):
        names = [agent for agent in agent_names(name) if agent != "race"]
        assert (
            compare(name, names, 1, n_arms=1000, family=family, **limit).episodes.steps > 5
        ).all()
    if family != "exponential":
        settings = {"n_arms": 1000, "family": family, "stopping": "agent", "max_steps": 5000}
        assert (compare("BestArm", ["race"], 1, **settings).episodes.steps > 1000).all()


@pytest.mark.slow
def test_among_many_arms_track_and_stop_loses_nothing_by_solving_less_often():
    env = make("BestArm", means=[2.5, *np.linspace(0, 1.5, 199)], family="gaussian")
    eager = make_agent("track-and-stop", env)
    eager.interval = 0
    results = compare(env, {"lazy": "track-and-stop", "eager": eager}, 100)
    difference = results.differences("eager").iloc[0]
    assert difference.std_error > 0
    assert difference.difference < 4 * difference.std_error
