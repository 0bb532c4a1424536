import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from bandit_envs import InputError
from bandit_envs.rendering.figures import new_figure
from bandit_envs.reservoir import KnownReservoir, KnownReservoirRegret
from bandit_envs.reservoir.posterior import posterior_for
from tests.support import assert_near, assert_rate, make, mostly_slow

RESERVOIRS = ["Reservoir", "ReservoirStreak", "ReservoirRegret"]


@given(st.floats(0.3, 30), st.floats(0.3, 30))
def test_chances_of_failure_are_those_of_a_beta_posterior(a, b):
    plays, failures = np.tril_indices(60)
    chances = posterior_for(stats.beta(a, b)).failure_chances(60)[plays, failures]
    np.testing.assert_allclose(chances, (b + failures) / (a + b + plays), atol=1e-7)


def test_arms_that_always_fail_or_never_do_survive_long_records():
    chances = posterior_for("discrete([0, 0.5, 1])").failure_chances(1500)
    # After n failures and nothing else, the odds of the mean 0 against 0.5 are 2^n.
    assert chances[[0, 1, 3, 3, 9], [0, 1, 3, 0, 4]] == pytest.approx(
        [1 / 2, 5 / 6, 17 / 18, 1 / 18, 1 / 2]
    )


@pytest.mark.parametrize("prior", mostly_slow([stats.triang(0.6), stats.beta(2, 3)]))
def test_features_follow_the_present_arms_record(prior):
    def posterior_mean(successes, failures):
        def weighted(p, power):
            return p**power * prior.pdf(p) * stats.binom.pmf(successes, successes + failures, p)

        low, high = (integrate.quad(weighted, 0, 1, (k,), points=[0.6])[0] for k in (0, 1))
        return high / low

    env = make("ReservoirRegret", prior=prior, horizon=400)
    env.reset(seed=0)
    outcomes, total = [], 0
    for play in range(1, 401):
        action = int(play in (3, 4, 50))
        observation, reward, terminated, truncated, info = env.step(action)
        outcome = env.unwrapped.last_step(observation)[1]
        outcomes = [outcome] if action else [*outcomes, outcome]
        total += 1 - outcome
        assert (reward, info["cost"]) == (outcome - 1, total)
        assert (terminated, truncated) == (play == 400, False)
        if play < 6 or play % 50 == 0:
            record = outcomes.count(1), outcomes.count(0)
            expected = [
                *np.log1p(record) / 10,
                posterior_mean(*record),
                1 - play / 400,
                np.log1p(400 - play) / 10,
            ]
            np.testing.assert_allclose(observation[:5], expected, atol=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("name", RESERVOIRS)
def test_the_hidden_mean_comes_from_the_prior_and_gives_the_outcomes(name):
    env, means, successes = make(name, prior="beta(2, 1)"), [], []
    for seed in range(1500):
        env.reset(seed=seed)
        first = env.unwrapped.hidden_instance()["mean"]
        observation = env.step(1)[0]
        hidden = env.unwrapped.hidden_instance()
        assert hidden["best_mean"] == max(first, hidden["mean"])
        assert hidden["best_arm"] == (hidden["mean"] > first)
        means.append(hidden["mean"])
        successes.append(env.unwrapped.last_step(observation)[1] > 0)
    means, successes = np.array(means), np.array(successes)
    assert_rate(np.sum(means < 0.5), 1500, 0.25)
    for half in (means < 0.7, means >= 0.7):
        spread = np.sqrt(np.sum(means[half] * (1 - means[half])))
        assert_near(successes[half].sum(), means[half].sum(), spread)


@pytest.mark.slow
def test_equal_histories_look_equal_whatever_the_arms():
    env, by_history = make("ReservoirRegret", horizon=5, render_mode="ansi"), {}
    for seed in range(100):
        env.reset(seed=seed)
        steps = [env.step(action) for action in (0, 1, 0)]
        history = tuple(step[1] for step in steps)
        shown = [(step[0].tolist(), step[4]) for step in steps], env.render()
        assert by_history.setdefault(history, shown) == shown
    assert len(by_history) == 8


@pytest.mark.slow
def test_the_time_line_marks_new_arms():
    env = make("ReservoirRegret", horizon=8, render_mode="ansi")
    env.reset(seed=0)
    for action in (0, 1, 0, 0, 1):
        env.step(action)
    assert env.render().splitlines()[1].startswith("─x──x··· ")


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", RESERVOIRS)
@pytest.mark.parametrize("steps", [0, 3])
def test_no_legend_lies_over_a_plot(name, steps):
    env, figure = make(name, render_mode="rgb_array"), new_figure()
    env.reset(seed=0)
    for _ in range(steps):
        env.step(0)
    env.state().draw(figure, True)
    figure.canvas.draw()
    (legend,) = filter(None, (axes.get_legend() for axes in figure.axes))
    assert not any(legend.get_window_extent().overlaps(axes.bbox) for axes in figure.axes)


def test_policies_for_finding_an_arm_do_not_play_it():
    assert not isinstance(KnownReservoirRegret(), KnownReservoir)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"horizon": 0}, "at least 1"),
        ({"horizon": 2.5}, "whole number"),
        ({"horizon": 10**11}, "over the limit"),
        ({"prior": "norm"}, r"must lie in \[0, 1\]"),
        ({"prior": "discrete([0.3, 0.9], [1, 0])"}, "every arm the mean 0.3"),
        ({"alpha": 0.1}, "alpha"),
    ],
)
def test_bad_settings_are_refused_with_their_cause(settings, cause):
    with pytest.raises(InputError, match=cause):
        make("ReservoirRegret", **settings)
