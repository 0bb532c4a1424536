"""What is kept of a run of episodes: the raw material of every table and plot."""

from typing import NamedTuple

import numpy as np

#: The columns of `Block.curve`. The three sums are of the cost so far, its square and its cube.
COUNT, TOTAL, SQUARES, CUBES, LEAST, MOST = range(6)
PER_EPISODE = ("cost", "steps", "correct", "truncated")


class Block(NamedTuple):
    """A value for each episode, then sums over the episodes."""

    cost: np.ndarray
    steps: np.ndarray
    correct: np.ndarray
    truncated: np.ndarray
    #: A row for each checkpoint, over the episodes that reached it.
    curve: np.ndarray
    shares: np.ndarray


def joined(blocks: list[Block]) -> Block:
    """One block with the episodes of all these, in order."""
    cost, steps, correct, truncated = (
        np.concatenate([getattr(block, name) for block in blocks]) for name in PER_EPISODE
    )
    curves = np.array([block.curve for block in blocks])
    curve = curves.sum(0)
    curve[:, LEAST], curve[:, MOST] = curves[..., LEAST].min(0), curves[..., MOST].max(0)
    shares = np.sum([block.shares for block in blocks], 0)
    return Block(cost, steps, correct, truncated, curve, shares)
