"""The ordinary bandit and its agents, against the same in other packages."""

from collections.abc import Iterator
from typing import Any

import gymnasium as gym

from bandit_envs import full_id
from benchmarks import peers, smpybandits_peer
from benchmarks.against_peers import ask, cell
from benchmarks.drivers import batch_rate
from benchmarks.timing import Row, compare_rate

#: gymnax's defaults. It too draws which arm is the better one for each episode.
_AS_IN_GYMNAX: dict[str, Any] = {"means": [0.1, 0.9], "shuffle": True, "horizon": 100}


def gymnax() -> Iterator[Row]:
    """Steps a second in `Bandit` / in gymnax 1.1.0, with the same arms and horizon."""
    for count in (16, 1024, 16_384):
        # gymnax begins the next episode in the step that ends the last.
        envs = gym.make_vec(full_id("Bandit"), count, autoreset_mode="SameStep", **_AS_IN_GYMNAX)
        rates = cell(batch_rate(envs), ask("gymnax", count, False))
        yield {"random actions": f"batch of {count}", "Bandit": rates}
    scanned = max(ask("gymnax", count, True) for count in (1024, 16_384))
    ours = compare_rate("Bandit", "random", least=1, **_AS_IN_GYMNAX)
    yield {"random actions": "compare / its scan", "Bandit": cell(ours, scanned)}


def smpybandits() -> Iterator[Row]:
    """Bernoulli pulls a second through `compare` / in SMPyBandits 0.9.7."""
    for agent in ("ucb1", "kl-ucb", "thompson"):
        row: Row = {"agent": agent}
        for n_arms, horizon in ((5, 100), (20, 1000), (100, 2000)):
            means = peers.arm_means(n_arms)
            ours = compare_rate("Bandit", agent, means=means, horizon=horizon)
            theirs = ask("smpybandits", agent, means, horizon, script=smpybandits_peer.__file__)
            row[f"{n_arms} arms, {horizon} pulls"] = cell(ours, theirs)
        yield row
