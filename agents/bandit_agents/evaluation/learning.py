"""A learning curve, set beside a comparison."""

from typing import TYPE_CHECKING, Any

from bandit_agents.evaluation.comparison import compare
from bandit_agents.reports.plots import plot_curve
from bandit_agents.reports.results import Results
from bandit_envs.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_learning(model: Any, results: Results | None = None) -> "Figure":
    """Draw a trained model's learning curve, against the levels of other agents.

    Parameters
    ----------
    model : stable-baselines3 model
        From `train`.
    results : Results, optional
        By default, the problem's line-up is run on the settings that the model was trained on.

    Returns
    -------
    matplotlib.figure.Figure
    """
    if not hasattr(model, "learning_curve"):
        raise InputError("Only a model from train has a learning curve.")
    if results is None:
        results = compare(model.trained_on["id"], **model.trained_on["settings"])
    return plot_curve(model.learning_curve, type(model).__name__, results)
