import gymnasium as gym
import numpy as np
import pytest

from bandit_agents.learned.batches import batch_of
from tests.support import make


@pytest.mark.parametrize("wrap", [lambda env: env, gym.Wrapper], ids=["plain", "wrapped"])
@pytest.mark.parametrize(("spread", "firsts"), [(0, [12] * 4), (12, [12, 9, 6, 3])])
def test_head_starts_shorten_the_first_episodes_alone(wrap, spread, firsts):
    batch = batch_of(wrap(make("CondorcetDuel", horizon=12)), 4, 100, spread)
    batch.reset()
    dones = np.array([batch.step(np.ones(4, int))[2] for _ in range(24)])
    ends = [(column.nonzero()[0] + 1).tolist() for column in dones.T]
    assert ends == [[first, first + 12] for first in firsts]
