"""Times one peer. It runs in that peer's own environment, so it imports nothing of the project."""

import contextlib
import json
import sys
import time
from typing import Any

import numpy as np

DUELS = 20_000
DUEL_SECONDS = 30
COLUMN_TYPES = ("str", "object", "category")


def arm_means(n_arms: int) -> list[float]:
    return [*np.linspace(0.1, 0.4, n_arms - 1).tolist(), 0.5]


def strengths(n_arms: int) -> np.ndarray:
    return np.exp(np.linspace(0, 2, n_arms))


def games(n_players: int, n_games: int) -> list[tuple[int, int]]:
    """(winner, loser) between random players of standard normal log strength."""
    rng = np.random.default_rng(0)
    logs, first = rng.normal(size=n_players), rng.integers(n_players, size=n_games)
    second = (first + rng.integers(1, n_players, n_games)) % n_players
    won = rng.logistic(size=n_games) < logs[first] - logs[second]
    return list(
        zip(
            np.where(won, first, second).tolist(),
            np.where(won, second, first).tolist(),
            strict=True,
        )
    )


def named(pairs: list[tuple[int, int]]) -> list[tuple[str, str]]:
    names = [f"p{player}" for player in range(max(map(max, pairs)) + 1)]
    return [(names[winner], names[loser]) for winner, loser in pairs]


def duelpy(agent: str, n_arms: int) -> float:
    """Duels a second over 20,000 duels, or over as many as it plays in 30 seconds."""
    vars(np).update(float=float, infty=np.inf)  # which NumPy has dropped, and duelpy still uses
    from duelpy import algorithms
    from duelpy.feedback import MatrixFeedback

    cls = {
        "ws-w": algorithms.WinnerStaysWeakRegret,
        "rucb": algorithms.RelativeUCB,
        "rcs": algorithms.RelativeConfidenceSampling,
        "dts": algorithms.DoubleThompsonSampling,
        "rmed1": algorithms.Rmed1,
        "rmed2": algorithms.Rmed2,
        "self-sparring": algorithms.DoubleThompsonSampling,  # the nearest that it has
        "interleaved-filter": algorithms.InterleavedFiltering,
        "beat-the-mean": algorithms.BeatTheMeanBandit,
        "merge-rucb": algorithms.MergeRUCB,
        "savage": algorithms.Savage,
        "ccb": algorithms.CopelandConfidenceBound,
        "borda-elimination": algorithms.SuccessiveElimination,
    }[agent]
    values, rng = strengths(n_arms), np.random.RandomState(0)
    feedback = MatrixFeedback(values[:, None] / np.add.outer(values, values), random_state=rng)
    started = time.perf_counter()
    options = {} if agent == "savage" else {"random_state": rng}
    policy = cls(feedback, time_horizon=DUELS, **options)
    while not policy.is_finished() and time.perf_counter() - started < DUEL_SECONDS:
        with contextlib.suppress(policy.wrapped_feedback.exception_class):  # its horizon
            policy.step()
    return policy.wrapped_feedback.duels_conducted / (time.perf_counter() - started)


def best_arm(agent: str, n_arms: int) -> float:
    """Pulls a second over ten seconds of episodes, with its lighter stopping threshold."""
    from best_arm.algorithms.top_two import TopTwoBAI
    from best_arm.algorithms.track_and_stop import DTracking, TrackAndStop
    from best_arm.environment import BaseEnvironment
    from best_arm.stopping_conditions import ChernoffStoppingCondition

    env = BaseEnvironment.from_dict(
        {"env_name": "bernoulli", "state": {"probs": arm_means(n_arms)}}
    )
    np.random.seed(0)  # noqa: NPY002
    pulls, started = 0, time.perf_counter()

    class UntilTimeIsUp(ChernoffStoppingCondition):
        def should_stop(self, *args: Any) -> bool:
            return time.perf_counter() - started > 10 or super().should_stop(*args)

    while time.perf_counter() - started < 10:
        if agent == "track-and-stop":
            policy = TrackAndStop(env, 0.05, DTracking(n_arms), UntilTimeIsUp())
        else:
            leader, challenger = ("EB", "TCI") if agent == "eb-tci" else ("TS", "RS")
            options = {"beta": 0.5, "leader_type": leader, "challenger_type": challenger}
            policy = TopTwoBAI(env, 0.05, stopping_condition=UntilTimeIsUp(), **options)
        pulls += int(policy.run()[1].sum())
    return pulls / (time.perf_counter() - started)


def choix(n_players: int, n_games: int) -> float:
    """Seconds for the posterior."""
    from choix import ep_pairwise

    pairs, started = games(n_players, n_games), time.perf_counter()
    ep_pairwise(n_players, pairs, alpha=1.0)
    return time.perf_counter() - started


def evalica(n_players: int, n_games: int) -> tuple[dict[str, float], dict[str, float]]:
    """Its best times at its default tolerance by form of input, and its converged scores.

    Each form is built beforehand, and the best time may be with a ready index of the players.
    """
    import pandas as pd
    from evalica import Winner, bradley_terry

    pairs, results = named(games(n_players, n_games)), [Winner.X] * n_games
    lists = [winner for winner, _ in pairs], [loser for _, loser in pairs]
    index = pd.Index(sorted({*lists[0], *lists[1]}))

    def best_time(sides: Any) -> float:
        times = []
        for players in (None, index, index, index):
            started = time.perf_counter()
            bradley_terry(*sides, results, players)
            times.append(time.perf_counter() - started)
        return min(times)

    times = {"lists": best_time(lists)}
    for dtype in COLUMN_TYPES:
        times[dtype] = best_time([pd.Series(side, dtype=dtype) for side in lists])
    scores = bradley_terry(*lists, results, tolerance=1e-11, limit=1000).scores
    return times, (scores / scores.sum()).to_dict()


def gymnax(n_envs: int, scanned: bool) -> float:
    """Steps a second of its Bernoulli bandit, jitted and batched, with random actions."""
    import jax
    from gymnax import make

    env, params = make("BernoulliBandit-misc")
    keys = jax.random.split(jax.random.PRNGKey(0), n_envs)
    state = jax.vmap(env.reset, (0, None))(keys, params)[1]
    actions = np.random.default_rng(0).integers(2, size=(1000, n_envs), dtype=np.int32)

    def step(carry: Any, action: Any) -> Any:
        key, own = jax.random.split(carry[0])
        observation, state, reward, *_ = jax.vmap(env.step, (0, 0, 0, None))(
            jax.random.split(own, n_envs), carry[1], action, params
        )
        return (key, state), reward.sum() if scanned else (observation, reward)

    scan, jitted = jax.jit(lambda carry: jax.lax.scan(step, carry, actions)), jax.jit(step)
    times = []
    for _ in range(4):
        carry, started = (keys[0], state), time.perf_counter()
        if scanned:
            carry = scan(carry)
        else:
            for action in actions:
                carry = jitted(carry, action)[0]
        jax.block_until_ready(carry)
        times.append(time.perf_counter() - started)
    return actions.size / min(times)


if __name__ == "__main__":
    function, *arguments = json.loads(sys.argv[1])
    print(json.dumps(globals()[function](*arguments)))
