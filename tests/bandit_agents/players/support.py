"""Small players of every kind, whose play is easy to repeat by hand."""

import numpy as np

from bandit_agents import compare

DUELS = {"n_arms": 3, "horizon": 12, "regret": "average"}


def linear(n_actions, observations):
    """Fixed logits for observations of any shape, each row's from that row alone."""
    rows = observations.reshape(len(observations), -1).astype(float)
    weights = np.random.default_rng(0).normal(0, 3, (rows.shape[1], n_actions))
    return (rows[:, :, None] * weights).sum(1) + weights[0]


def duel_logits(observations):
    return linear(9, observations)


class Greedy:
    """The largest of `duel_logits` that the env allows, one observation at a time."""

    def __init__(self, env):
        self.env = env

    def act(self, observation):
        allowed = self.env.get_wrapper_attr("action_masks")()
        return np.where(allowed, duel_logits(observation[None])[0], -np.inf).argmax()


def costs(env, player, episodes=20, **options):
    return compare(env, [player], episodes, workers=1, **options).episodes.cost.tolist()
