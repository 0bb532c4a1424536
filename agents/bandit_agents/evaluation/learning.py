"""A learning curve, set beside a comparison."""

from typing import Any

lazy from matplotlib.figure import Figure

from bandit_agents.evaluation.comparison import compare
from bandit_agents.reports.canvas import checked_scales
from bandit_agents.reports.plots import plot_curve
from bandit_agents.reports.results import Results
from bandit_envs.errors import InputError


def plot_learning(
    model: Any,
    results: Results | None = None,
    *,
    ax: Any = None,
    logx: bool | None = None,
    logy: bool | None = None,
) -> Figure:
    """Draw a trained model's learning curve, against the levels of other agents.

    Parameters
    ----------
    model : stable-baselines3 model
        From `train`.
    results : Results, optional
        By default, the problem's line-up is run on the settings that the model was trained on.
    ax : matplotlib.axes.Axes, optional
        Your own, to draw on. Where the model gives an answer, a second one shows its accuracy.
    logx, logy : bool, optional
        Whether the steps and the cost are logarithmic. By default the cost is, if levels are far apart.

    Returns
    -------
    matplotlib.figure.Figure
    """
    if not hasattr(model, "learning_curve"):
        raise InputError("Only a model from train has a learning curve.")
    scales = checked_scales(logx, logy)
    if results is None:
        results = compare(model.trained_on["id"], **model.trained_on["settings"])
    return plot_curve(model.learning_curve, type(model).__name__, results, ax, scales)
