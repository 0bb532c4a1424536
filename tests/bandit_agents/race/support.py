"""Races on outcomes that the tests draw themselves."""

import itertools

import numpy as np

from bandit_agents import compare, make_agent
from bandit_envs.best_arm import KnownBestArm
from bandit_envs.dueling import KnownBestDueler


def arm_race(n_arms, **settings):
    return make_agent("race", KnownBestArm(n_arms, stopping="agent", **settings), seed=0)


def duel_race(n_arms, **settings):
    return make_agent("race", KnownBestDueler(n_arms, **settings), seed=0)


def row_of(name, episodes, agent="race", **settings):
    settings |= {"stopping": "agent"} if name == "BestArm" else {}
    return compare(name, [agent], episodes, **settings).summary.iloc[0]


def race(agent, draw, batch=1, grouped=False, limit=10**6):
    """The answer, or None at the limit, and the trials. `draw` gets a batch and its number."""
    trials = 0
    for number in itertools.count():
        actions = [agent.ask() for _ in range(batch)]
        if agent.purses.n_rivals == 0 or trials >= limit:
            answer = None if agent.purses.n_rivals else actions[0] % agent.n
            agent.reset()
            return answer, trials
        actions = np.sort(actions) if grouped else np.array(actions)
        for action, outcome in zip(actions.tolist(), draw(actions, number).tolist(), strict=True):
            agent.tell(action, outcome)
        trials += batch


def coins(means, rng):
    return lambda arms, _: 1.0 * (rng.random(len(arms)) < np.take(means, arms))


def judge(preferences, rng, ties=0.0):
    def draw(duels, _):
        wins = 1.0 * (rng.random(len(duels)) < np.take(preferences, duels))
        return np.where(rng.random(len(duels)) < ties, 0.5, wins)

    return draw
