"""Skipping the integration never moves the step at which the posterior is found to be sure."""

import numpy as np
import pytest
from scipy import integrate

from bandit_agents import compare, record
from bandit_envs.best_arm.certainty import Certainty
from bandit_envs.best_arm.settings import make_family, prior_or_default
from tests.support import FAMILIES, make, mostly_slow, slow


@pytest.mark.parametrize("family", FAMILIES)
def test_the_overlap_is_bhattacharyyas_coefficient(family):
    model = make_family(family, 2, prior_or_default(family, None))
    certainty = Certainty(model, 2, 0.05)
    certainty.tested.put(0, 3.0, 7.0)
    certainty.posterior.beliefs.put(0, 8.0, 12.0)
    before, after = model.posterior(3.0, 7.0), model.posterior(8.0, 12.0)
    overlap, _ = integrate.quad(lambda x: np.sqrt(before.pdf(x) * after.pdf(x)), *before.support())
    assert certainty.log_overlap(0) == pytest.approx(np.log(overlap), abs=1e-6)


@pytest.mark.parametrize("family", mostly_slow(FAMILIES, "bernoulli"))
@pytest.mark.parametrize(
    "settings",
    [
        {},
        slow({"n_arms": 2, "delta": 0.3}),
        slow({"n_arms": 30, "delta": 1e-5, "budget": 3000}),
        slow({"means": [0.3, 0.6, 0.7], "budget": 2000}),
    ],
)
def test_an_episode_ends_at_the_first_pull_that_shows_a_sure_arm(family, settings):
    env = make("BayesianBestArm", family=family, **settings)
    problem, steps = env.unwrapped.problem, record(env, "eb-tci", 100)
    errors = 1 - problem.features.read(steps.next_observations, "p_best").max(1)
    assert (errors[~steps.terminated] > problem.delta - 1e-6).all()
    stopped_early = steps.lengths < problem.budget
    assert stopped_early.sum() > 10
    assert (errors[steps.terminated][stopped_early] < problem.delta + 1e-6).all()
    assert compare(env, ["eb-tci"], 100).episodes.steps.tolist() == steps.lengths.tolist()
