"""Each duel that a rule asks for is one that a direct statement of the rule allows.

A referee yields the duels that it allows, and is sent the one played and whether its first arm won.
It looks at the agent only where the rule leaves a choice that the duels do not show.
"""

import itertools

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import stats

from bandit_agents import make_agent
from bandit_envs.dueling import KnownDuels
from tests.bandit_agents.dueling import textbook

pytestmark = pytest.mark.slow
HORIZON = 1500


def for_ever(winners):
    while True:
        yield {(arm, arm) for arm in winners}


def interleaved_filter(n, agent):
    candidates, rest = set(range(n)), set(range(n))
    while len(rest) > 1:
        wins, rounds, is_replaced = dict.fromkeys(rest, 0), 0, False
        while len(rest) > 1 and not is_replaced:
            met, rounds = set(), rounds + 1
            while len(met) < len(rest) - 1:
                host, guest, won = yield {(a, b) for a in candidates for b in rest - met - {a}}
                candidates, wins[guest] = {host}, wins[guest] + won
                met.add(guest)
            radius = np.sqrt(4 * np.log(1 / agent.delta) / rounds)
            rest -= {arm for arm in met if wins[arm] / rounds - radius > 0.5}
            if better := {arm for arm in met if wins[arm] / rounds + radius < 0.5}:
                rest -= {host} | {arm for arm in met if wins[arm] / rounds > 0.5}
                candidates, is_replaced = better, True
    yield from for_ever(rest)


def beat_the_mean(n, agent):
    rest, games, wins = set(range(n)), np.zeros((n, n)), np.zeros((n, n))
    while len(rest) > 1:
        arms = sorted(rest)
        hosted = games[:, arms].sum(1)
        hosts = [arm for arm in arms if hosted[arm] == hosted[arms].min()]
        host, guest, won = yield {(a, b) for a in hosts for b in rest - {a}}
        games[host, guest] += 1
        wins[host, guest] += won
        hosted = games[:, arms].sum(1)
        rates = np.where(hosted, wins[:, arms].sum(1) / np.maximum(hosted, 1), 0.5)
        least = hosted[arms].min()
        radius = 3 * agent.gamma**2 * np.sqrt(np.log(1 / agent.delta) / least) if least else 1
        if rates[arms].min() + radius <= rates[arms].max() - radius:
            (dropped,) = rest - set(agent.survivors[: agent.n_survivors])
            assert rates[dropped] == rates[arms].min()
            rest.remove(dropped)
    yield from for_ever(rest)


def borda_elimination(n, agent):
    rest, wins = set(range(n)), np.zeros(n)
    for t in range(1, agent.rounds + 1):
        if len(rest) == 1:
            break
        due = set(rest)
        while due:
            host, _, won = yield {(a, b) for a in due for b in range(n) if a != b}
            wins[host] += won
            due.remove(host)
        radius = np.sqrt(2 * np.log(4 * n * t * t / agent.delta) / t)
        rest = {arm for arm in rest if (wins.max() - wins[arm]) / t <= radius}
    yield from for_ever(np.flatnonzero(wins == wins.max()))


def savage(n, agent):
    wins = np.zeros((n, n))
    while True:
        games = wins + wins.T
        counted = np.maximum(games, 1)
        radii = np.sqrt(np.log(n * (n - 1) * HORIZON / agent.delta) / (2 * counted))
        surely_beats = wins / counted - radii > 0.5
        sure, possible = surely_beats.sum(1), n - 1 - surely_beats.sum(0)
        matters = ~(surely_beats | surely_beats.T | np.eye(n, dtype=bool))
        matters &= np.maximum.outer(possible, possible) > sure.max()
        if not matters.any():
            yield from for_ever(np.flatnonzero(sure == sure.max()))
        due = matters & (games == games[matters].min())
        host, guest, won = yield set(map(tuple, np.argwhere(due)))
        wins[(host, guest) if won else (guest, host)] += 1


def merge_rucb(n, agent):
    def batches():
        return [
            set(agent.members[row, : agent.sizes[row]]) for row in agent.batches[: agent.n_batches]
        ]

    def uppers():
        games = wins + wins.T
        counted = np.maximum(games, 1)
        return np.where(games, wins / counted + np.sqrt(alpha * np.log(t + c) / counted), np.inf)

    alpha, wins, stage, t = agent.alpha, np.zeros((n, n)), 1, 0
    c = ((4 * alpha - 1) * n * n / ((2 * alpha - 1) * agent.delta)) ** (1 / (2 * alpha - 1))
    groups, waiting = batches(), []
    assert len(groups) == max(n // agent.batch_size, 1)
    assert np.ptp(list(map(len, groups))) <= 1
    while sum(map(len, groups)) > 1:
        t, waiting = t + 1, waiting or [group for group in groups if len(group) > 1]
        upper = uppers()
        host, guest, won = yield {
            (a, b)
            for group in waiting
            for a, b in itertools.permutations(group, 2)
            if upper[b, a] >= max(upper[rival, a] for rival in group - {a}) - 1e-12
        }
        wins[(host, guest) if won else (guest, host)] += 1
        (group,), upper = [group for group in groups if host in group], uppers()
        waiting.remove(group)
        group -= {a for a, b in itertools.permutations(group, 2) if upper[a, b] < 0.5}
        sizes = sorted(map(len, groups))
        if len(groups) > 1 and (sum(sizes) <= n / 2**stage or sizes[-1] == 1):
            merged, stage, waiting = batches(), stage + 1, []
            assert all(any(old <= new for new in merged) for old in groups)
            half = len(sizes) // 2
            expected = [sizes[place] + sizes[-1 - place] for place in range(half)]
            if len(sizes) % 2 and sizes[half] == 1:
                expected[-1] += 1
            elif len(sizes) % 2:
                expected.append(sizes[half])
            assert sorted(map(len, merged)) == sorted(expected)
            groups = merged
    yield from for_ever(groups[0])


def ccb(n, agent):
    def keep(arm, witnesses, count):
        kept = set(np.flatnonzero(agent.beliefs.witnesses[arm]))
        assert kept <= witnesses
        assert len(kept) == count
        return kept

    wins, beliefs = np.zeros((n, n)), textbook.CopelandBeliefs(n, keep)
    for t in itertools.count(1):
        upper, lower = textbook.bounds(wins, t, agent.alpha)
        hopeful, doubts = beliefs.revise(upper, lower), beliefs.doubts(upper, lower)
        assert set(np.flatnonzero(agent.beliefs.favourites)) == beliefs.favourites
        assert [set(np.flatnonzero(row)) for row in agent.beliefs.witnesses] == beliefs.witnesses
        assert agent.beliefs.n_doubted == len(doubts)
        allowed = set(doubts)
        for arm in hopeful:
            anyone = set(np.flatnonzero(lower[:, arm] <= 0.5))
            for pool in (anyone, anyone & beliefs.witnesses[arm]):
                top = max((upper[rival, arm] for rival in pool), default=0)
                allowed |= {(arm, rival) for rival in pool if upper[rival, arm] > top - 1e-12}
        first, second, won = yield allowed
        wins[(first, second) if won else (second, first)] += first != second


#: The options loosen the bounds, so that arms go early, and now and then wrongly.
REFEREES = {
    "interleaved-filter:delta=0.7": interleaved_filter,
    "beat-the-mean:delta=0.9,gamma=1.1": beat_the_mean,
    "borda-elimination:delta=1,rounds=300": borda_elimination,
    "borda-elimination": borda_elimination,
    "savage:delta=1": savage,
    "merge-rucb:alpha=0.8,delta=1,batch_size=2": merge_rucb,
    "merge-rucb": merge_rucb,
    "ccb": ccb,
    "ccb:alpha=0.1": ccb,
}


@pytest.mark.parametrize("spelt", REFEREES)
@settings(max_examples=15)
@example(n=21, seed=0, is_ordered=True)  # five batches, of which one finds no partner
@given(n=st.integers(2, 11), seed=st.integers(0, 999), is_ordered=st.booleans())
def test_every_duel_is_one_that_the_rule_allows(spelt, n, seed, is_ordered):
    rng = np.random.default_rng(seed)
    leads = np.triu(rng.choice([0.1, 0.3, 0.45, 0.5], (n, n)), 1)
    leads *= 1 if is_ordered else rng.choice([-1, 1], (n, n))
    matrix, agent = 0.5 + leads - leads.T, make_agent(spelt, KnownDuels(n, HORIZON), seed)
    for _ in range(2):  # the second episode must owe nothing to the first
        agent.reset()
        action, referee = agent.ask(), REFEREES[spelt](n, agent)
        allowed = next(referee)
        for _ in range(HORIZON):
            duel = divmod(action, n)
            assert duel in allowed
            won = bool(rng.random() < matrix[duel])
            agent.tell(action, won)
            action, allowed = agent.ask(), referee.send((*duel, won))


@pytest.mark.parametrize("name", ["beat-the-mean", "borda-elimination:rounds=9000"])
def test_opponents_are_drawn_evenly(name):
    agent, met = make_agent(name, KnownDuels(4, 10**6), 0), np.zeros(16)
    for duel in range(12_000):
        met[action := agent.ask()] += 1
        agent.tell(action, duel // 4 % 2)
    assert stats.chisquare(met[~np.eye(4, dtype=bool).ravel()]).pvalue > 1e-4


def test_borda_elimination_settles_on_one_of_the_arms_that_tie():
    ring = np.array([[0.5, 0.9, 0.1], [0.1, 0.5, 0.9], [0.9, 0.1, 0.5]])
    agent, rng = make_agent("borda-elimination", KnownDuels(3, 3000), 0), np.random.default_rng(0)
    duels = []
    for _ in range(3000):
        duels.append(divmod(agent.ask(), 3))
        agent.tell(duels[-1][0] * 3 + duels[-1][1], rng.random() < ring[duels[-1]])
    # 1000^(2/3) (ln 3000)^(1/3) is 200.05.
    assert [first == second for first, second in duels] == [False] * 603 + [True] * 2397


@pytest.mark.parametrize(
    ("name", "delta"),
    [("interleaved-filter", 1 / 2500), ("beat-the-mean", 1 / 1000), ("savage", 1 / 100)],
)
def test_delta_is_the_papers_by_default(name, delta):
    assert make_agent(name, KnownDuels(5, 100)).delta == pytest.approx(delta)
