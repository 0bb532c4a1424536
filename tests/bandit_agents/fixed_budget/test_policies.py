import itertools
import math

import numpy as np
import pytest
from scipy import stats

from bandit_agents import compare, make_agent
from bandit_agents.catalog import agent_names
from bandit_envs import InputError
from bandit_envs.best_arm import KnownFixedBudget
from tests.support import assert_cost, make, run_episode

pytestmark = pytest.mark.slow


def play(name, outcomes, budget, top=1):
    """The pulls of each arm and the answer, where arm i's t-th pull gives `outcomes[i, t]`."""
    agent = make_agent(name, KnownFixedBudget(len(outcomes), "gaussian", budget=budget, top=top), 0)
    counts, answer = np.zeros(len(outcomes), int), []
    for _ in range(budget):
        arm = agent.ask()
        agent.tell(arm, outcomes[arm, counts[arm]])
        counts[arm] += 1
    for _ in range(top):
        answer.append(agent.ask())
        agent.tell(answer[-1], 0.0)
    return counts, answer


def schedule(name, n, budget, top):
    """For each round: the arms that are kept after it, and the pulls that it adds to each."""
    if name == "sequential-halving":
        rounds = math.ceil(math.log2(n / top))
        sizes = [math.ceil(n / 2**k) for k in range(rounds)]
        return zip([*sizes[1:], top], [budget // (size * rounds) for size in sizes], strict=True)
    log_bar = top / (top + 1) + sum(1 / i for i in range(top + 1, n + 1))
    totals = [math.ceil((budget - n) / (log_bar * size)) for size in range(n, top, -1)]
    return zip(range(n - 1, top - 1, -1), np.diff([0, *totals]), strict=True)


@pytest.mark.parametrize("name", ["sequential-halving", "successive-rejects"])
@pytest.mark.parametrize(
    ("n", "budget", "top"), [(2, 9, 1), (7, 200, 1), (20, 777, 1), (11, 300, 3)]
)
def test_elimination_follows_its_paper(name, n, budget, top):
    for seed in range(10):
        outcomes = np.random.default_rng(seed).normal(size=(n, budget))
        counts, answer = play(name, outcomes, budget, top)
        alive, expected = list(range(n)), np.zeros(n, int)
        for kept, pulls in schedule(name, n, budget, top):
            starts = expected * (name == "sequential-halving")
            expected[alive] += pulls
            if kept == top:  # what the rounding leaves over is shared among the finalists
                assert (counts >= expected).all()
                assert np.ptp(counts[alive]) <= 1
                expected[alive] = counts[alive]
            alive.sort(key=lambda arm: -outcomes[arm, starts[arm] : expected[arm]].mean())
            alive = alive[:kept]
        assert (counts.tolist(), answer) == (expected.tolist(), alive)


def test_ucb_e_follows_its_paper():
    outcomes = np.random.default_rng(0).normal(np.arange(6)[:, None] / 5, size=(6, 300))
    counts = np.ones(6, int)
    while counts.sum() < 300:
        means = np.array([outcomes[arm, : counts[arm]].mean() for arm in range(6)])
        counts[np.argmax(means + 2 * np.sqrt(3 / counts))] += 1
    best = np.argmax([outcomes[arm, : counts[arm]].mean() for arm in range(6)])
    found, answer = play("ucb-e:a=3", outcomes, 300)
    assert (found.tolist(), answer) == (counts.tolist(), [best])


def test_errors_match_an_independent_implementation():
    expected = {"sequential-halving": 0.342, "successive-rejects": 0.187}
    summary = compare(
        "FixedBudget", list(expected), 10_000, means=[0.5] + [0.4] * 19, budget=2000
    ).summary
    for name, error in expected.items():
        assert_cost(summary.loc[name], error, 0.002)
        assert summary.accuracy[name] == pytest.approx(1 - summary.mean_cost[name])


def test_equal_pulls_have_the_exact_error_and_simple_regret():
    settings = {"means": [0, 0.5], "family": "gaussian", "sigma": [1, 2], "budget": 20}
    error = stats.norm.cdf(-0.5 / np.sqrt(1 / 10 + 4 / 10))
    for loss, expected in (("error", error), ("simple_regret", 0.5 * error)):
        results = compare("FixedBudget", ["round-robin"], 20_000, loss=loss, **settings)
        assert_cost(results.summary.iloc[0], expected)


@pytest.mark.parametrize(("family", "top"), [("bernoulli", 1), ("bernoulli", 2), ("gaussian", 1)])
def test_the_line_up_learns(family, top):
    means = [0.1, 0.1, 0.15, 0.5, 0.9]
    results = compare("FixedBudget", None, 200, means=means, family=family, budget=600, top=top)
    assert results.summary.mean_cost.max() < 0.1
    assert results.summary.mean_cost.is_monotonic_increasing
    assert "less accurate" not in repr(results)


@pytest.mark.parametrize("name", sorted(set(agent_names("FixedBudget")) - {"random"}))
def test_with_the_least_budgets_different_arms_are_still_named(name):
    for budget, top in itertools.product((7, 8, 15), (1, 3)):
        env = make("FixedBudget", n_arms=7, budget=budget, top=top)
        if top > 1 and not type(make_agent(name, "FixedBudget")).finds_several:
            with pytest.raises(InputError, match="one best arm, not top=3"):
                make_agent(name, env)
            continue
        actions = run_episode(env, make_agent(name, env), seed=budget)[0]
        assert len(set(actions[budget:])) == len(actions) - budget == top


def test_an_agent_is_refused_on_another_budget():
    for made_for in (make("BestArm"), make("FixedBudget", budget=50)):
        with pytest.raises(InputError, match="budget"):
            compare("FixedBudget", [make_agent("eb-tci", made_for)], 2)
