"""Every agent through every way in, and costs that should not grow."""

from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np

from bandit_agents import make_agent
from bandit_agents.catalog import agent_names
from bandit_envs import full_id
from benchmarks import peers
from benchmarks.drivers import LARGE, NAMES
from benchmarks.timing import Row, compare_rate, per_second, rate, ratio

#: These have the agents of another id, and steps that cost about the same.
_TWINS = ("ReservoirStreak", "BradleyTerryDuel", "GeneralDuel")
#: In place of the default and the large settings, for agents that refuse those.
_OWN_SETTINGS: dict[tuple[str, str], tuple[dict[str, Any], dict[str, Any]]] = {
    ("Bandit", "optimal"): ({"n_arms": 2}, {"n_arms": 2, "horizon": 200}),
    ("BestArm", "race"): ({"stopping": "agent"}, {"stopping": "agent", "n_arms": 80}),
}


def _by_hand(env: gym.Env, name: str) -> float:
    agent = make_agent(name, env, seed=0)

    def work(size: int) -> int:
        observation, _ = env.reset(seed=0)
        for _ in range(size):
            observation, _, terminated, truncated, _ = env.step(agent.act(observation))
            if terminated or truncated:
                observation, _ = env.reset()
        return size

    return rate(work, 0.04)


def _by_predict(envs: gym.vector.VectorEnv, name: str) -> float:
    agent, (observations, _), state = make_agent(name, envs, seed=0), envs.reset(seed=0), None

    def work(size: int) -> int:
        """Each run goes on from the last, so that only the warm-up makes the agent's copies."""
        nonlocal observations, state
        for _ in range(size):
            actions, state = agent.predict(observations, state)
            observations = envs.step(actions)[0]
        return size * envs.num_envs

    return rate(work, 0.04)


def agents() -> Iterator[Row]:
    """Steps a second, env included, at default / large settings. Episodes stop at 20,000 steps."""
    for name in (name for name in NAMES if name not in _TWINS):
        id = full_id(name)
        for agent in agent_names(name):
            spelt = "threshold:thresholds=20,50" if agent == "threshold" else agent
            rates: list[Any] = [
                (
                    _by_hand(gym.make(id, **settings), spelt),
                    _by_predict(gym.make_vec(id, 64, **settings), spelt),
                    compare_rate(gym.make(id, 20_000, **settings), spelt, 0.1),  # type: ignore[arg-type]
                )
                for settings in _OWN_SETTINGS.get((name, agent), ({}, LARGE[name]))
            ]
            cells = (" / ".join(map(per_second, pair)) for pair in zip(*rates, strict=True))
            yield {
                "id": name,
                "agent": agent,
                **dict(zip(("act", "predict, 64 envs", "compare"), cells, strict=True)),
            }


def families() -> Iterator[Row]:
    """Pulls a second through `compare` on `BestArm`, at 5 / 100 arms."""
    for family in ("bernoulli", "gaussian", "poisson", "exponential"):
        row: Row = {"family": family}
        for agent in ("eb-tci", "track-and-stop", "ttts", "ttps"):
            scale = {"gaussian": 3, "poisson": 2}.get(family, 1)
            rates = (
                compare_rate(
                    "BestArm",
                    agent,
                    0.15,
                    family=family,
                    means=scale * np.array(peers.arm_means(n)),
                )
                for n in (5, 100)
            )
            row[agent] = " / ".join(map(per_second, rates))
        yield row


def flat_costs() -> Iterator[Row]:
    """Nanoseconds a step through `compare`, in an easy case and in one that could cost far more."""
    for agent in ("btw", "mbtw", "ws-w"):
        easy, hard = (
            1e9 / compare_rate("CondorcetDuel", agent, n_arms=n, horizon=10**5) for n in (10, 1000)
        )
        yield {
            "case": f"{agent}, 10 and 1000 arms",
            "easy": f"{easy:.1f}",
            "hard": f"{hard:.1f}",
            "ratio": f"{hard / easy:.2f}",
        }
    easy, hard = (
        1e9 / compare_rate("BayesianBestArm", "ttts", means=peers.arm_means(5), delta=delta)
        for delta in (0.05, 1e-12)
    )
    yield {
        "case": "ttts, confidence 0.95 and 1 - 1e-12",
        "easy": f"{easy:.1f}",
        "hard": f"{hard:.1f}",
        "ratio": f"{hard / easy:.2f}",
    }


def condorcet_bayes() -> Iterator[Row]:
    """Duels a second through `compare` at 100 Condorcet arms, as multiples of `dts`'s."""
    for horizon in (200, 2000, 10**4, 10**5):
        settings: dict[str, Any] = {"n_arms": 100, "horizon": horizon}
        theirs = compare_rate("CondorcetDuel", "dts", **settings)
        row: Row = {"horizon": f"{horizon:,}", "dts": per_second(theirs)}
        for regret in ("weak", "strong", "top_two"):
            ours = compare_rate("CondorcetDuel", "condorcet-bayes", 1, regret=regret, **settings)
            row[regret] = ratio(ours / theirs)
        yield row
