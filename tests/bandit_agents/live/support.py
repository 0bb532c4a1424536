"""Experiments on outcomes that the tests draw themselves."""

import contextlib
import sqlite3

import numpy as np

from bandit_agents import Experiment

ABC = ["a", "b", "c"]


def create(folder, id="BestArm", arms=ABC, **options):
    return Experiment.create(folder / "live.db", id, arms, **options)


def reopen(folder, **options):
    return Experiment.open(folder / "live.db", **options)


def sql(folder, query):
    with contextlib.closing(sqlite3.connect(folder / "live.db")) as connection, connection:
        return connection.execute(query).fetchall()


def coins(means, seed=0):
    """A judge of arms that are named a, b, c and so on."""
    rng = np.random.default_rng(seed)
    return lambda arm: float(rng.random() < means[ord(arm) - ord("a")])


def duels(strengths, ties=0.0, seed=0):
    rng = np.random.default_rng(seed)

    def judge(*arms):
        first, second = (strengths[ord(arm) - ord("a")] for arm in arms)
        return 0.5 if rng.random() < ties else float(rng.random() < first / (first + second))

    return judge


def play_batch(experiment, judge, size):
    trials = experiment.ask(size)
    experiment.tell_many({trial: judge(*trial.arms) for trial in trials})
    return trials


def same_status(one, other):
    return repr(one.status) == repr(other.status)  # which holds NaN
