"""A policy that waits for a test keeps delta, however little it has learned."""

import numpy as np
import pytest

from bandit_agents import compare, record, train
from bandit_envs import InputError
from tests.support import assert_keeps_delta, make, slow

UNTRAINED = {"steps": 64, "clone": False, "curve_points": 1}
#: The winner only just wins, and its nearest rival crushes the rest.
DECOY = [[0.5, 0.75, 0.75], [0.25, 0.5, 0.99], [0.25, 0.01, 0.5]]


@pytest.mark.parametrize("view", ["summary", slow("belief")])
def test_an_untrained_policy_names_the_best_dueler(view):
    settings = {"preferences": DECOY, "delta": 0.1, "observation": view}
    model = train("BestDueler", 0, **UNTRAINED, **settings)
    assert_keeps_delta(compare("BestDueler", [model], 500, **settings).summary.iloc[0], 0.1, 500)


@pytest.mark.slow
def test_it_answers_at_the_first_duel_after_which_one_arm_is_left():
    model = train("BestDueler", 0, **UNTRAINED, n_arms=3, epsilon=0.3)
    settings = {"n_arms": 4, "epsilon": 0.2, "delta": 0.01}  # the test follows the env
    steps, features = (
        record("BestDueler", model, 50, **settings),
        make("BestDueler", **settings).features,
    )
    wins, losses = (
        np.expm1(10 * features.read(steps.observations, name)).round()
        for name in ("log_wins", "log_losses")
    )
    is_in = wins * np.log(1.4) + losses * np.log(0.6) > np.log(0.01)
    assert ((is_in.sum(1) <= 1) == steps.terminated).all()
    alone = steps.terminated & is_in.any(1)
    assert (steps.actions[alone] == 16 + is_in[alone].argmax(1)).all()
    with pytest.raises(InputError, match="only with a known margin"):
        compare("BestDueler", [model], 5, margin_known=False)


@pytest.mark.slow
@pytest.mark.parametrize("view", ["summary", "belief"])
@pytest.mark.parametrize("top", [1, 2])
def test_an_untrained_policy_names_the_best_arms(view, top):
    settings = {"n_arms": 3, "min_gap": 0.3, "stopping": "agent", "observation": view, "top": top}
    model = train("BestArm", 0, **UNTRAINED, **settings)
    assert_keeps_delta(compare("BestArm", [model], 200, **settings).summary.iloc[0], 0.05, 200)


@pytest.mark.slow
def test_waiting_is_refused_where_the_env_answers():
    with pytest.raises(InputError, match="in which it gives the answer"):
        train("BestArm", overrides={"policy_kwargs": {"waits_for_test": True}}, **UNTRAINED)
