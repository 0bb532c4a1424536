"""Plots on a user's axes, their scales, and a sweep's plot of itself."""

import numpy as np
import pytest
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bandit_agents import compare, plot_learning, plot_sweep, sweep, train
from bandit_agents.bradley_terry import fit
from bandit_envs import InputError


@pytest.fixture(scope="module")
def lopsided():
    return compare("CondorcetDuel", ["ws-w", "btw", "random"], 40, horizon=10_000)


@pytest.fixture(scope="module")
def grid():
    return sweep(
        "CondorcetDuel", {"regret": ["weak", "strong"], "n_arms": [16, 4, 8]}, ["btw", "ws-w"], 40
    )


def scales(axes):
    return axes.get_xscale(), axes.get_yscale()


def test_a_plot_keeps_to_the_axes_that_it_is_given(lopsided):
    figure = Figure()
    mine, other = figure.subplots(1, 2)
    assert lopsided.plot(ax=mine) is figure
    assert [line.get_ydata()[-1] for line in mine.lines] == pytest.approx(
        lopsided.summary.mean_cost.tolist()
    )
    assert len(mine.get_legend().texts) == 3
    assert (figure.legends, figure.get_suptitle(), other.has_data()) == ([], "", False)
    assert mine.xaxis.label.get_size() == other.xaxis.label.get_size()
    assert all(axes.has_data() for axes in lopsided.plot(ax=Figure().subplots(1, 2)).axes)
    with pytest.raises(InputError, match="needs 2 axes, but ax has 3"):
        lopsided.plot(ax=Figure().subplots(3))
    with pytest.raises(InputError, match="must be matplotlib Axes, not Figure"):
        lopsided.plot(ax=figure)


def test_a_hopeless_agent_does_not_flatten_the_rest(lopsided):
    costs, regret = lopsided.plot().axes
    assert (scales(costs), scales(regret)) == (("log", "linear"), ("linear", "log"))
    heights = (regret.transScale + regret.transLimits).transform(
        [(1, line.get_ydata()[-1]) for line in regret.lines]
    )
    assert 0.25 < heights[:, 1].min() < heights[:, 1].max() < 1
    assert (
        scales(compare("CondorcetDuel", ["ws-w", "btw"], 40).plot("regret").axes[0])[1] == "linear"
    )


@pytest.mark.slow
def test_beside_the_bound_a_hopeless_agent_runs_off_the_top():
    results = compare("Bandit", ["thompson", "random"], 40, means=[0.3, 0.6], horizon=5000)
    (axes,) = results.plot("regret", bound=True).axes
    best, hopeless = results.summary.mean_cost
    assert scales(axes) == ("log", "linear")
    assert best < axes.get_ylim()[1] < hopeless / 5


def test_the_users_scales_take_effect_or_are_refused(lopsided):
    assert scales(lopsided.plot("regret", logx=True, logy=False).axes[0]) == ("log", "linear")
    assert scales(lopsided.plot("costs", logx=False).axes[0]) == ("linear", "linear")
    with pytest.raises(InputError, match='logy does not suit the "costs" plot'):
        lopsided.plot("costs", logy=True)
    with pytest.raises(InputError, match="logx"):
        lopsided.plot(logx="yes")


def test_a_sweep_draws_each_agent_against_its_numeric_setting(grid):
    figure = grid.plot()
    assert [axes.get_title() for axes in figure.axes] == ["regret=weak", "regret=strong"]
    weak = grid[(grid.regret == "weak") & (grid.agent == "ws-w")].sort_values("n_arms")
    assert (
        figure.axes[0].lines[1].get_xydata().tolist()
        == weak[["n_arms", "mean_cost"]].to_numpy().tolist()
    )
    assert (figure.axes[0].get_xscale(), figure.axes[0].get_ylabel()) == ("log", "mean regret")
    by_name = plot_sweep(grid[grid.n_arms == 4], against="regret", ax=Figure().subplots())
    assert [tick.get_text() for tick in by_name.axes[0].get_xticklabels()] == ["weak", "strong"]
    for options, reason in (
        ({"value": "error"}, "has no answer"),
        ({"against": "arms"}, "Did you mean 'n_arms'"),
        ({"against": "regret", "logx": True}, "needs numbers"),
        ({"against": "n_arms", "x": "regret"}, "'x'"),
    ):
        with pytest.raises(InputError, match=reason):
            grid.plot(**options)


def test_with_pandas_arguments_a_sweeps_plot_is_pandas(grid):
    assert isinstance(grid.plot(x="n_arms", y="mean_cost", ax=Figure().subplots()), Axes)
    assert isinstance(grid.plot.scatter("n_arms", "mean_cost", ax=Figure().subplots()), Axes)


@pytest.mark.slow
def test_error_against_budget_keeps_a_zero_in_sight():
    table = sweep("FixedBudget", {"budget": [4, 30, 2000]}, ["round-robin"], 500, means=[0.3, 0.6])
    (axes,) = table.plot(value="error").axes
    assert axes.lines[0].get_ydata() == pytest.approx(table.mean_cost.tolist())
    assert table.mean_cost.iloc[-1] == 0
    assert axes.get_ylim()[0] <= 0
    assert table.plot(logy=True).axes[0].get_ylim()[0] <= 0


@pytest.mark.slow
def test_learning_curves_and_rankings_take_axes(lopsided):
    model, (left, right) = train("CondorcetDuel", 0, steps=2048), Figure().subplots(1, 2)
    assert plot_learning(model, lopsided, ax=left, logx=True, logy=False) is left.figure
    assert scales(left) == ("log", "linear")
    ranking = fit(np.array([[0, 3], [1, 0]]), "mm")
    assert ranking.plot(ax=right) is right.figure
    assert right.lines[0].get_xdata().tolist() == ranking.table.rating.tolist()
