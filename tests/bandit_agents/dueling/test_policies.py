import gymnasium as gym
import numpy as np
import pytest
from scipy import stats

from bandit_agents import compare, make_agent
from bandit_agents.catalog import agent_names
from bandit_envs import InputError, full_id
from bandit_envs.dueling import KnownDuels
from tests.bandit_agents.dueling import textbook
from tests.support import (
    Puppet,
    assert_cost,
    assert_near,
    assert_rate,
    make,
    mostly_slow,
    next_actions,
    slow,
)

#: These wait for bounds that are sure to hold over the whole horizon.
PATIENT = ("interleaved-filter", "beat-the-mean", "merge-rucb", "savage", "borda-elimination")
QUICK = ("btw", "mbtw", "bt-thompson", "ws-w", "ws-s", "rucb", "rcs", "dts", "rmed1")


def script(name, outcomes, n=3, **options):
    """The duels that follow these outcomes, with arms lettered in order of first appearance."""
    env, letters = make("CondorcetDuel", n_arms=n), {}
    puppet = Puppet(env, make_agent(name, env, 0, **options))
    actions = [puppet.action, *(puppet.tell(int(outcome)) for outcome in outcomes)]
    return " ".join(
        "".join(letters.setdefault(arm, "abcd"[len(letters) % 4]) for arm in divmod(action, n))
        for action in actions
    )


def test_beat_the_winner_by_hand():
    # Round 1: b wins. Round 2: b beats c 2-1. Round 3: a beats b 3-0. Then c returns.
    assert script("btw", "0" "101" "000") == "ab bc bc bc ba ba ba ac"  # fmt: skip


def test_modified_beat_the_winner_by_hand():
    # a wins to 1, then to 2; b wins to 3 and hosts with 2 points, then loses 0-2.
    assert script("mbtw", "1" "101" "000" "00", n=2) == "ab ab ab ab ab ab ab ba ba ab"  # fmt: skip


def test_winner_stays_by_hand():
    # Scores: (1,-1,0) (0,-1,1) (-1,-1,2); a meets c again as the last player, then b gets its turn.
    assert script("ws-w", "1" "00" "1" "1") == "ab ac ac ca cb cb"  # fmt: skip
    # The same rounds, with 2 solo duels after the first and 4 after the second.
    assert script("ws-s", "100" "11" "11" "1111", b=2) == "ab ac ac cc cc ca cb cc cc cc cc cb"  # fmt: skip


@pytest.mark.parametrize("name", textbook.POLICIES)
@pytest.mark.slow
def test_duels_are_distributed_as_under_the_textbook_policy(name):
    episodes = 1500
    matrix, horizon = (
        np.array(
            [[0.5, 0.8, 0.7, 0.9], [0.2, 0.5, 0.3, 0.9], [0.3, 0.7, 0.5, 0.4], [0.1, 0.1, 0.6, 0.5]]
        ),
        120,
    )
    rng, theirs = np.random.default_rng(0), np.zeros((episodes, 4, 4))
    for played in theirs:
        wins = np.zeros((4, 4))
        for _, (first, second) in zip(
            range(horizon), textbook.POLICIES[name](wins, rng), strict=False
        ):
            played[first, second] += 1
            wins[(first, second) if rng.random() < matrix[first, second] else (second, first)] += (
                first != second
            )
    envs = gym.make_vec(full_id("CondorcetDuel"), 5000, preferences=matrix, horizon=horizon)
    agent, observations, ours = (
        make_agent(name, envs, 0),
        envs.reset(seed=0)[0],
        np.zeros((5000, 16)),
    )
    for _ in range(horizon):
        actions = agent.predict(observations)[0]
        ours[np.arange(5000), actions] += 1
        observations = envs.step(actions)[0]
    ours, theirs = (
        counts + counts.transpose(0, 2, 1) for counts in (ours.reshape(-1, 4, 4), theirs)
    )
    spread = np.maximum(ours.std(0), theirs.std(0))
    assert_near(ours.mean(0), theirs.mean(0), spread / np.sqrt(episodes), spread / np.sqrt(5000))


@pytest.mark.parametrize("name", ["dts", slow("dts+")])
def test_lazy_sampling_keeps_the_distribution_of_one_choice(name):
    wins = np.array([[0, 3, 1, 0], [2, 0, 4, 1], [2, 1, 0, 0], [1, 0, 6, 0]])
    history = [(4 * i + j, 1.0) for (i, j), count in np.ndenumerate(wins) for _ in range(count)]
    env, rng = make("CondorcetDuel", n_arms=4), np.random.default_rng(0)
    ours = np.bincount(next_actions(env, make_agent(name, env, 0), history), minlength=16)
    policy = textbook.POLICIES[name](wins, rng)
    with pytest.MonkeyPatch.context() as patch:
        fixed = textbook.bounds(wins, len(history) + 1)
        patch.setattr(textbook, "bounds", lambda *_: fixed)
        theirs = np.bincount(
            [np.ravel_multi_index(next(policy), (4, 4)) for _ in range(8000)], minlength=16
        )
    seen = ours + theirs > 0
    assert stats.chi2_contingency([ours[seen], theirs[seen]]).pvalue > 1e-4


@pytest.mark.slow
def test_the_opponent_among_many_is_the_best_of_their_samples():
    """Arm 0 alone has not been beaten for sure, so it is the champion."""
    wins, rng = np.zeros((14, 14), int), np.random.default_rng(0)
    wins[1:13, 0] = 0, 0, 1, 1, 2, 3, 0, 1, 2, 5, 9, 12
    wins[0, 1:13] = 0, 1, 0, 1, 1, 1, 3, 4, 6, 6, 12, 11
    wins[0, 13], wins[13, 1:13] = 40, 40
    history = [(14 * i + j, 1.0) for (i, j), count in np.ndenumerate(wins) for _ in range(count)]
    env = make("CondorcetDuel", n_arms=14)
    champions, opponents = divmod(next_actions(env, make_agent("dts", env, 0), history), 14)
    assert (champions == 0).all()
    samples = rng.beta(wins[:, 0] + 1, wins[0] + 1, (400_000, 14))
    samples[:, 0] = 0.5
    counts = [np.bincount(chosen, minlength=14)[:13] for chosen in (opponents, samples.argmax(1))]
    assert stats.chi2_contingency(counts).pvalue > 1e-4


@pytest.mark.parametrize("sampler", ["gibbs:steps=30", slow("metropolis:steps=300")])
@pytest.mark.parametrize("wins", [[[0, 4], [1, 0]], [[0, 3, 1], [1, 0, 2], [2, 0, 0]]])
def test_both_samplers_match_the_integrated_posterior(sampler, wins):
    n, wins = len(wins), np.array(wins)
    grid = (np.arange(600) + 0.5) / 600
    shares = np.stack(np.meshgrid(*[grid] * (n - 1)), -1).reshape(-1, n - 1)
    shares = np.column_stack([shares, 1 - shares.sum(1)])[shares.sum(1) < 1 - 1e-9]
    density = np.prod((shares[:, :, None] / (shares[:, :, None] + shares[:, None])) ** wins, (1, 2))
    p_best = np.bincount(shares.argmax(1), density) / density.sum()
    env = make("BradleyTerryDuel", n_arms=n, regret="strong")
    agent = make_agent(f"bt-thompson:sampler={sampler.replace(':', ',')}", env, 0)
    history = [(n * i + j, 1.0) for (i, j), count in np.ndenumerate(wins) for _ in range(count)]
    actions = next_actions(env, agent, history, 10_000)
    assert_rate(np.bincount(actions, minlength=n * n), 10_000, np.outer(p_best, p_best).ravel())


@pytest.mark.parametrize(
    "name", mostly_slow([name for name in agent_names("CondorcetDuel") if name != "random"], *QUICK)
)
def test_every_policy_learns(name):
    horizon = 100_000 if name in PATIENT else 4000
    curve = compare(
        "BradleyTerryDuel", [name], 200, strengths=[1, 2, 1.5, 8], horizon=horizon
    ).curves
    late = np.diff(curve.mean_cost.iloc[[-5, -1]]) / np.diff(curve.step.iloc[[-5, -1]])
    assert late < 0.03  # a policy blind to outcomes has 0.5


@pytest.mark.slow
def test_the_figures_for_five_bradley_terry_arms():
    weak = compare("BradleyTerryDuel", ["random", "ws-w"], 20_000).summary
    assert_cost(weak.loc["random"], 120)
    assert_cost(weak.loc["ws-w"], 16.7, 0.5)
    names = ["random", "bt-thompson", "ws-s:b=1.1", "ws-s:b=10", "ws-s"]
    strong = compare("BradleyTerryDuel", names, 10_000, regret="strong").summary
    for name, expected in zip(names, (192, 92, 166, 73), strict=False):
        assert_cost(strong.loc[name], expected, 0.3)  # the reference is rounded
    assert strong.index[0] == "ws-s"


@pytest.mark.slow
def test_the_arxiv_rankers_regrets():
    episodes = 3000
    expected = {
        "rucb": (397, 3),
        "rcs": (248, 4),
        "rmed1": (197, 2),
        "dts": (95, 3),
        "dts+": (96, 3),
    }
    summary = compare(
        "CondorcetDuel",
        list(expected),
        episodes,
        preferences="arxiv",
        regret="average",
        horizon=10_000,
    ).summary
    for name, reference in expected.items():
        assert_cost(summary.loc[name], *reference)


@pytest.mark.parametrize(
    ("settings", "episodes", "expected"),
    [
        slow({"n_arms": 100, "horizon": 10**5}, 400, [(79_026, 230), (5655, 148), (19_703, 448)]),
        slow(
            {"n_arms": 1000, "horizon": 10**6, "margin": 0.05},
            400,
            [(336e3, 14e3), (34.2e3, 2.8e3), (523e3, 21e3)],
        ),
    ],
)
def test_the_thesis_weak_regrets(settings, episodes, expected):
    summary = compare("CondorcetDuel", ["btw", "mbtw", "ws-w"], episodes, **settings).summary
    for name, reference in zip(("btw", "mbtw", "ws-w"), expected, strict=True):
        assert_cost(summary.loc[name], *reference)


@pytest.mark.parametrize(("n", "p"), [(3, 0.9), (5, 0.7), (12, 0.8)])
def test_both_regret_bounds_hold(n, p):
    matrix = np.full((n, n), 0.5)
    matrix[0, 1:], matrix[1:, 0] = p, 1 - p
    summary = compare(
        "CondorcetDuel", ["btw", "ws-w"], 300, preferences=matrix, horizon=50_000
    ).summary
    a = 2 * p - 1
    k = 1 / (1 - np.exp(-a * a))
    assert summary.interval["btw"][1] <= (n - 2) ** 2 + np.exp(-a * a) * (
        2 * k**3 + (2 * n - 5) * k**2
    )
    assert summary.interval["ws-w"][1] <= 2 * p * p * n * (n - 1) / a**2


@pytest.mark.slow
def test_every_policy_runs_at_the_largest_sizes():
    for name in agent_names("CondorcetDuel"):
        assert (
            compare("CondorcetDuel", [name], 1, n_arms=1000, horizon=2000).episodes.steps[0] == 2000
        )
        assert (
            compare("CondorcetDuel", [name], 1, n_arms=2, horizon=10**7).episodes.steps[0] == 10**7
        )


@pytest.mark.slow
def test_self_sparring_on_twenty_arms():
    results = compare(
        "CondorcetDuel", ["self-sparring"], 200, n_arms=20, regret="strong", horizon=10**4
    )
    assert_cost(results.summary.iloc[0], 2784, 234)


@pytest.mark.slow
def test_rmed2_nears_the_bound_where_rmed1_cannot():
    settings = {"preferences": "cyclic", "regret": "average"}
    early, late = (
        compare("CondorcetDuel", ["rmed1", "rmed2"], 200, horizon=horizon, **settings).summary
        for horizon in (10**4, 10**6)
    )
    slopes = (late.mean_cost - early.mean_cost) / np.log(100)
    errors = np.hypot(late.std_error, early.std_error) / np.log(100)
    # Three arms are ruled out by the winner at a regret of 0.05 a duel, or by each other at 0.1.
    through_winner, least = 0.15 / textbook.divergence(0.6), 0.3 / textbook.divergence(0.9)
    assert_near(slopes["rmed1"], through_winner, errors["rmed1"])
    assert least - 4 * errors["rmed2"] < slopes["rmed2"] < through_winner / 2


@pytest.mark.parametrize(
    ("name", "winner"),
    [(name, "copeland") for name in ("dts", "dts+", "ccb", "savage")]
    + [("borda-elimination", "borda")],
)
@pytest.mark.slow
def test_those_made_for_a_winner_find_it_where_the_two_differ(name, winner):
    # Arm 0 beats three of four, narrowly; the Borda winner, arm 1, beats two, widely.
    leads = np.zeros((5, 5))
    leads[np.triu_indices(5, 1)] = [0.15, 0.15, 0.15, -0.15, 0.45, -0.15, 0.45, 0.15, 0.15, 0.15]
    settings = {"preferences": 0.5 + leads - leads.T, "winner": winner, "horizon": 100_000}
    results = compare("GeneralDuel", [name], 30, **settings)
    curve = results.curves
    late = np.diff(curve.mean_cost.iloc[[-5, -1]]) / np.diff(curve.step.iloc[[-5, -1]])
    assert late < 0.002  # the other kind of winner costs 0.25 or 0.075 a duel


@pytest.mark.parametrize("name", ["rmed2", "self-sparring", "ccb", "condorcet-bayes", *PATIENT])
@pytest.mark.slow
def test_duels_that_were_not_asked_for_do_no_harm(name):
    horizon, strengths, rng = 60_000, np.array([1, 30, 2]), np.random.default_rng(0)
    agent = make_agent(name, KnownDuels(3, horizon), 0)
    for other, draw in zip(rng.integers(18, size=horizon), rng.random(horizon), strict=True):
        action = other if other < 9 else agent.ask()
        first, second = strengths[list(divmod(action, 3))]
        agent.tell(action, draw < first / (first + second))
    assert np.bincount([agent.ask() for _ in range(50)]).argmax() == 4  # arm 1 against itself


@pytest.mark.parametrize(
    ("spelt", "cause"),
    [
        ("savage", "savage needs its option delta, or a known horizon"),
        ("interleaved-filter:delta=0", "delta must be"),
        ("beat-the-mean:delta=0.1,gamma=0.5", "gamma must be"),
        ("borda-elimination:delta=0.1,rounds=0", "rounds must be at least 1"),
        ("merge-rucb:alpha=0.5", "alpha must be"),
        ("merge-rucb:batch_size=1", "batch_size must be at least 2"),
        ("self-sparring:eta=0", "eta must be"),
        ("rmed2:alpha=-1", "alpha must be"),
    ],
)
def test_bad_options_are_refused(spelt, cause):
    with pytest.raises(InputError, match=cause):
        make_agent(spelt, KnownDuels(4))
