"""Evidence that a stored run is this one: its episodes come out the same when played again.

No inspection of an agent or an env can see everything that they depend on. Their play can.
"""

import dataclasses
import math
from collections.abc import Mapping

import numpy as np

from bandit_agents.evaluation.loops import Job
from bandit_agents.evaluation.scheduling import Runner, work_per_episode
from bandit_agents.reports.blocks import PER_EPISODE, Block
from bandit_envs.drivers.unwrapping import problem_of

#: A block's player, by number, and its first episode.
Key = tuple[int, int]

_SHARE = 0.05  # of each player's stored episodes
_LEAST_EPISODES = 20  # unless they would take more than this much work:
_LITTLE_WORK = 2e7
_MOST_BLOCKS = 10


def first_mismatch(
    jobs: Mapping[Key, Job], stored: Mapping[Key, Block], runner: Runner
) -> tuple[int, int] | None:
    """The player and the episode of a replay that differs from what is stored, if one does."""
    replays: dict[Key, Job] = {}
    for player in {player for player, _ in stored}:
        replays |= _spread({key: jobs[key] for key in sorted(stored) if key[0] == player})
    mismatches = []

    def check(key: Key, replayed: Block) -> None:
        for name in PER_EPISODE:
            now = getattr(replayed, name)
            before = getattr(stored[key], name)[: len(now)]
            differs = ~np.isclose(now, before, rtol=0, atol=0, equal_nan=True)
            if differs.any():
                mismatches.append((key[0], key[1] + int(differs.argmax())))

    if replays:
        runner.run("Checking the stored run", replays, check)
    return min(mismatches, default=None)


def _spread(jobs: dict[Key, Job]) -> dict[Key, Job]:
    """The beginnings of evenly spaced blocks of one player.

    Only from a block's beginning is an agent that remembers earlier episodes in the same state.
    """
    keys, count = list(jobs), sum(job.count for job in jobs.values())
    affordable = _LITTLE_WORK / work_per_episode(problem_of(jobs[keys[0]].env))
    wanted = math.ceil(max(_SHARE * count, min(_LEAST_EPISODES, affordable), 2))
    block_size = jobs[keys[0]].count
    n_blocks = min(len(keys), max(min(wanted, _MOST_BLOCKS), math.ceil(wanted / block_size)))
    chosen = [keys[place] for place in np.linspace(0, len(keys) - 1, n_blocks).round().astype(int)]
    each = math.ceil(wanted / n_blocks)
    return {key: dataclasses.replace(jobs[key], count=min(each, jobs[key].count)) for key in chosen}
