import functools
import itertools
import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from bandit_agents import compare, make_agent, train
from bandit_agents.reservoir_regret.optimum import MAX_EXACT_HORIZON
from bandit_agents.reservoir_regret.rules import MRun, expected_failures
from bandit_envs import InputError
from bandit_envs.drivers.env import BanditEnv
from bandit_envs.reservoir import KnownReservoirRegret
from bandit_envs.reservoir.regret import ReservoirRegret
from tests.support import assert_cost, assert_near, make

RULES = ["k-failure", "k-failure:k=3", "m-run", "m-run:m=2", "two-target", "two-target:m=2"]
#: Means and their weights. The ends of [0, 1] make some records impossible.
atoms = st.dictionaries(
    st.integers(0, 20).map(lambda step: step / 20), st.integers(1, 9), min_size=2, max_size=4
)
#: Outcomes, each with the action that overrules the agent's, or None.
scripts = st.lists(
    st.tuples(st.sampled_from([1, 1, 1, 0]), st.sampled_from([None] * 6 + [0, 1])),
    min_size=40,
    max_size=90,
)


def spelt(prior):
    return f"discrete({list(prior)}, {list(prior.values())})"


def chance_of_failure(prior, successes, failures):
    weights = {p: weight * p**successes * (1 - p) ** failures for p, weight in prior.items()}
    total = sum(weights.values())
    return sum((1 - p) * weight for p, weight in weights.items()) / total if total else 0.0


def failures_if_played(failing):
    """Bellman's equation as it stands, by the plays left and the record of the arm played next."""

    @functools.cache
    def played(left, successes, failures):
        if left == 0:
            return 0.0
        chance, new = failing(successes, failures), played(left - 1, 0, 0)
        after_failure = 1 + min(new, played(left - 1, successes, failures + 1))
        after_success = min(new, played(left - 1, successes + 1, failures))
        return chance * after_failure + (1 - chance) * after_success

    return played


def drops(rule, outcomes, horizon):
    """Whether a rule, as its paper words it, is done with an arm that gave these outcomes."""
    name, _, option = rule.partition(":")
    given = int(option[2:]) if option else None
    runs = [len(run) for run in "".join(map(str, outcomes)).split("0")[:-1]]  # the finished ones
    if name == "k-failure":
        return len(runs) >= (given or 1)
    if name == "m-run":
        return bool(runs) and runs[0] < (given or int(math.sqrt(horizon)))
    m = given or 3
    first, second = int((horizon / 2) ** (1 / 3) + 1e-9), int(m * math.sqrt(horizon / 2))
    return (bool(runs) and runs[0] < first) or (len(runs) >= m and sum(runs[:m]) < second)


@pytest.mark.slow
@pytest.mark.parametrize("rule", RULES)
@given(script=scripts, horizon=st.integers(1, 300))
def test_each_rule_does_as_stated_even_when_overruled(rule, script, horizon):
    agent, outcomes = make_agent(rule, KnownReservoirRegret(horizon=horizon)), []
    for outcome, forced in script:
        wanted = agent.ask()
        assert wanted == drops(rule, outcomes, horizon)
        action = wanted if forced is None else forced
        agent.tell(action, outcome)
        outcomes = [outcome] if action else [*outcomes, outcome]


@pytest.mark.parametrize(
    ("horizon", "targets"), [(1, (0, 2)), (1999, (9, 94)), (2000, (10, 94)), (20_000, (21, 300))]
)
def test_targets_are_rounded_down_exactly(horizon, targets):
    agent = make_agent("two-target", KnownReservoirRegret(horizon=horizon))
    assert (agent.first_target, agent.second_target) == targets


@given(atoms, st.sampled_from(RULES), st.integers(1, 8))
def test_a_rules_exact_value_is_the_sum_over_all_outcomes(prior, rule, horizon):
    expected = 0.0
    for episode in itertools.product((0, 1), repeat=horizon):
        chance, outcomes = 1.0, []
        for outcome in episode:
            outcomes = [] if drops(rule, outcomes, horizon) else outcomes
            failing = chance_of_failure(prior, outcomes.count(1), outcomes.count(0))
            chance *= 1 - failing if outcome else failing
            outcomes.append(outcome)
        expected += chance * episode.count(0)
    known = KnownReservoirRegret(spelt(prior), horizon)
    assert expected_failures(make_agent(rule, known), known) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("horizon", "rule", "simulated", "error"),
    [
        (100, "k-failure", 21.96, 0.05),
        (100, "m-run", 15.50, 0.05),
        (100, "two-target", 15.06, 0.05),
        (1000, "k-failure", 150.6, 0.3),
        (1000, "m-run", 57.3, 0.2),
        (1000, "two-target", 52.7, 0.2),
    ],
)
def test_the_rules_values_are_those_of_independent_simulations(horizon, rule, simulated, error):
    known = KnownReservoirRegret(horizon=horizon)
    assert_near(expected_failures(make_agent(rule, known), known), simulated, error)


@pytest.mark.slow
@pytest.mark.parametrize(("horizon", "optimum"), [(1, 0.5), (100, 14.465167), (1000, 49.540748)])
def test_the_optimum_for_a_uniform_prior(horizon, optimum):
    agent = make_agent("optimal", KnownReservoirRegret(horizon=horizon))
    assert agent.expected_failures == pytest.approx(optimum, abs=1e-6)


@pytest.mark.slow
@given(atoms, st.integers(1, 40), scripts)
def test_the_optimal_agent_solves_bellmans_equation_even_when_overruled(prior, horizon, script):
    played = failures_if_played(functools.partial(chance_of_failure, prior))
    agent = make_agent("optimal", KnownReservoirRegret(spelt(prior), horizon))
    assert agent.expected_failures == pytest.approx(played(horizon, 0, 0), abs=1e-9)
    outcomes = []
    for left, (outcome, forced) in zip(range(horizon, 0, -1), script, strict=False):
        values = played(left, outcomes.count(1), outcomes.count(0)), played(left, 0, 0)
        wanted = agent.ask()
        if set(prior) != {0, 1} or len(set(outcomes)) < 2:  # or the record is impossible
            assert values[wanted] <= min(values) + 1e-9
        action = wanted if forced is None else forced
        agent.tell(action, outcome)
        outcomes = [outcome] if action else [*outcomes, outcome]


@pytest.mark.slow
@pytest.mark.parametrize("prior", [stats.triang(0.3), stats.uniform(0.2, 0.5), stats.arcsine()])
def test_the_optimum_for_any_continuous_prior(prior):
    @functools.cache
    def moment(successes, failures):
        return prior.expect(lambda p: p**successes * (1 - p) ** failures, epsabs=0, epsrel=1e-9)

    played = failures_if_played(lambda s, f: moment(s, f + 1) / moment(s, f))
    agent = make_agent("optimal", KnownReservoirRegret(prior, 9))
    assert agent.expected_failures == pytest.approx(played(9, 0, 0), abs=1e-7)


@pytest.mark.slow
@pytest.mark.parametrize(
    "prior",
    [
        "uniform",
        "discrete([0, 0.4, 0.6], [0.5, 0.45, 0.05])",
        "truncated_beta(1, 2, high=0.95)",
        stats.triang(0.3),
    ],
)
def test_episodes_cost_the_exact_values_at_a_long_horizon(prior):
    results = compare("ReservoirRegret", episodes=3000, prior=prior, horizon=2000)
    summary = results.summary.drop(["learned", "random"])
    assert summary.exact.idxmin() == "optimal"
    assert summary.exact["optimal"] == results.run["facts"]["optimum"]
    for row in summary.itertuples():
        assert_cost(row, row.exact)


@pytest.mark.slow
def test_solve_gives_the_thresholds_of_the_first_arm(cli):
    played = failures_if_played(lambda s, f: (1 + f) / (2 + s + f))
    solution = json.loads(cli("solve", "ReservoirRegret", "--set", "horizon=61", "--json")[1])
    for failures, threshold in enumerate([*solution["keep_at"], 61], 1):
        for successes in range(61 - failures):
            left = 61 - successes - failures
            saving = played(left, 0, 0) - played(left, successes, failures)
            assert saving >= -1e-9 if successes >= threshold else saving <= 1e-9
    assert f"{played(61, 0, 0):.6f}" in cli("solve", "ReservoirRegret", "--set", "horizon=61")[1]


def test_past_the_limit_the_optimum_is_refused(cli):
    with pytest.raises(InputError, match="over the limit of 3,000"):
        make_agent("optimal", KnownReservoirRegret(horizon=MAX_EXACT_HORIZON + 1))
    code, _, errors = cli("solve", "ReservoirRegret", "--set", "horizon=1e9")
    assert code == 2
    assert "over the limit of 3,000" in errors


@pytest.mark.slow
def test_past_the_limit_a_comparison_goes_without_it():
    results = compare("ReservoirRegret", episodes=2, horizon=MAX_EXACT_HORIZON + 1)
    assert results.agents == ["two-target", "m-run", "k-failure", "learned", "random"]
    assert "optimum" not in results.run["facts"]


@pytest.mark.slow
def test_no_exact_value_is_claimed_for_other_rules():
    class Stubborn(MRun):
        def choose(self):
            return 0

    class Dearer(ReservoirRegret):
        def play(self, action):
            self.play_once(action)
            self.terminated = self.steps >= self.horizon
            return 1 - self.outcome + action

    assert compare("ReservoirRegret", [Stubborn], 2, horizon=9).summary.exact.isna().all()
    assert compare(BanditEnv(Dearer, horizon=9), ["m-run"], 2).summary.exact.isna().all()


@pytest.mark.parametrize(
    ("agent", "cause"),
    [
        ("k-failure:k=0", "k must be at least 1"),
        ("m-run:m=1.5", "whole number"),
        ("two-target:m=1", "m must be at least 2"),
        ("zero-failure", "not KnownReservoirRegret"),
    ],
)
def test_bad_options_are_refused(agent, cause):
    with pytest.raises(InputError, match=cause):
        make_agent(agent, KnownReservoirRegret())


@pytest.mark.slow
def test_the_optimal_agent_is_refused_where_it_is_not_optimal():
    agent = make_agent("optimal", make("ReservoirRegret", horizon=20))
    for settings in ({"horizon": 21}, {"horizon": 20, "prior": "beta(1, 2)"}):
        with pytest.raises(InputError, match="was made for"):
            compare("ReservoirRegret", [agent], 2, **settings)


@pytest.mark.slow
def test_the_preset_learns_to_keep_a_good_arm():
    model = train("ReservoirRegret", 0, steps=600_000, horizon=100)
    summary = compare(
        "ReservoirRegret", {"ppo": model, "k": "k-failure"}, 2000, horizon=100
    ).summary
    assert summary.interval["ppo"][1] < summary.exact["k"]
