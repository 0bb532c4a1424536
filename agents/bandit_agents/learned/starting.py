"""Going on from a trained model."""

import copy
from os import PathLike
from typing import Any

from stable_baselines3.common.base_class import BaseAlgorithm

from bandit_agents.learned.layouts import check_same_kind, layout_of
from bandit_agents.learned.models import load_model
from bandit_agents.learned.policies import RowPolicy, ScoringPolicy
from bandit_envs.core.problem import Problem
from bandit_envs.errors import InputError


def checked_start(start: Any, algorithm: type, problem: Problem) -> Any:
    """The model, from itself or its file, if this algorithm can go on with it on this problem."""
    model: Any = load_model(start) if isinstance(start, str | PathLike) else start
    # Of any other model, nothing says whether it saw the plain observations.
    if not (isinstance(model, BaseAlgorithm) and hasattr(model, "trained_on")):
        raise InputError(f"start is a model that train made, or its file, unlike {start!r}.")
    if not isinstance(model, algorithm):
        name = type(model).__name__
        raise InputError(
            f"The model to start from is {name}'s, not {algorithm.__name__}'s. Set the algorithm "
            f"to {name}."
        )
    policy, trained_on = model.policy, model.trained_on
    if isinstance(policy, RowPolicy):
        check_same_kind(policy.layout, policy.n_actions, problem)
    is_alike = trained_on["interface"] == problem.interface
    if not isinstance(policy, ScoringPolicy) and not (
        is_alike and policy.observation_space == problem.features.space()
    ):
        raise InputError(
            f"The model to start from does not fit this env: it is for {trained_on['id']} with the "
            f"settings {trained_on['settings']}, and only a shared-arm policy changes size."
        )
    return model


def policy_like(model: Any, problem: Problem) -> dict[str, Any]:
    """The options with which an algorithm builds a policy that the model's weights fit."""
    options = copy.deepcopy(model.policy_kwargs)
    if isinstance(model.policy, RowPolicy):
        options["layout"] = layout_of(problem)
    return {"policy": type(model.policy), "policy_kwargs": options}
