"""How PPO is set up for a problem. Its defaults learn nothing on any of them."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

from bandit_agents.catalog import profile_of
from bandit_agents.learned.policies import SharedArmsPolicy, SortedArmsPolicy
from bandit_agents.learned.recurrent import RecurrentArmsPolicy
from bandit_envs.core.problem import Problem
from bandit_envs.drivers.unwrapping import problem_of

PPO_BASE = {"n_steps": 64, "batch_size": 2048, "n_epochs": 2, "ent_coef": 0.002}


@dataclass(frozen=True)
class Preset:
    """The settings of `train`.

    Parameters
    ----------
    steps : int
        How long to train.
    scale : float
        Rewards are multiplied by this.
    gamma, gae_lambda : float
        PPO's.
    potential : (str, float), optional
        A feature and a weight for `FeaturePotential`. Shaping is undiscounted, so a lower `gamma`
        makes the learner seek early progress.
    policy : type, default SharedArmsPolicy
    policy_options : dict
        For the policy's constructor.
    n_envs : int, default 256
    patience : float, default 10
        Training episodes are cut at this many times the typical length, or one that is stuck would
        fill its env's share of the data for good.
    penalty : float, optional
        The penalty while training. Beside a larger one, the cost of never answering is lost in noise.
    first_gamma : float, optional
        Where the discount factor starts, if not at `gamma`.
    learning_rate : float, default 0.003
        It falls from this to 0.
    ppo : dict
        Further arguments for PPO.
    teacher : str, optional
        The agent that the policy clones before PPO.
    steps_after_cloning, rate_after_cloning : float, default 0.2 and 0.1
        The shares of `steps` and of `learning_rate` for a policy that already plays well.
    pays_at_once : bool, default False
        Whether training pays each step's regret then, in spite of `delay_reward`.
    staggered : bool, default False
        Whether the envs begin at different steps of the horizon, so that every rollout sees them all.
    """

    steps: int
    scale: float
    gamma: float
    gae_lambda: float
    potential: tuple[str, float] | None = None
    policy: type = SharedArmsPolicy
    policy_options: dict[str, Any] = field(default_factory=dict)
    n_envs: int = 256
    patience: float = 10
    penalty: float | None = None
    first_gamma: float | None = None
    learning_rate: float = 3e-3
    ppo: dict[str, Any] = field(default_factory=dict)
    teacher: str | None = None
    steps_after_cloning: float = 0.2
    rate_after_cloning: float = 0.1
    pays_at_once: bool = False
    staggered: bool = False

    def for_fine_tuning(self) -> "Preset":
        """The preset for a policy that already plays well."""
        return replace(
            self,
            steps=max(round(self.steps * self.steps_after_cloning), 1),
            learning_rate=self.learning_rate * self.rate_after_cloning,
        )


def preset_for(env: Any) -> Preset:
    """The preset that `train` uses.

    Parameters
    ----------
    env : env, str or Problem

    Returns
    -------
    Preset
        From the problem's profile; failing that, a general one with a plain network. For raw
        observations its policy is recurrent, and clones nothing.
    """
    problem = problem_of(env)
    preset = profile_of(problem).preset(problem) or Preset(
        steps=1_000_000,
        scale=5 / problem.typical_steps,
        gamma=0.99,
        gae_lambda=0.9,
        policy=SortedArmsPolicy,
    )
    view = problem.view_name
    if view != "summary":
        preset = _without_absent_features(preset, problem)
    if view == "raw":
        preset = _with_memory(preset, problem)
    if preset.teacher and _inherits_its_profile(problem):
        preset = replace(preset, teacher=None)
    return preset


def _without_absent_features(preset: Preset, problem: Problem) -> Preset:
    shown = problem.features.per_arm + problem.features.overall
    if preset.potential and preset.potential[0] not in shown:
        preset = replace(preset, potential=None)
    options = dict(preset.policy_options)
    if options.get("sort_by") not in shown:
        options.pop("sort_by", None)
    return replace(preset, policy_options=options)


def _with_memory(preset: Preset, problem: Problem) -> Preset:
    # A batch is about 3000 steps of whole episodes, and a rollout four batches.
    length = max(problem.horizon, 1)
    episodes = 2 ** min(max(int(math.log2(3200 / length)), 1), 6)
    return replace(
        preset,
        steps=1_000_000,
        policy=RecurrentArmsPolicy,
        policy_options={"always_sample": True},
        n_envs=4 * episodes,
        learning_rate=5e-3,
        ppo={"batch_size": episodes * length},
        teacher=None,
        staggered=False,
    )


def _inherits_its_profile(problem: Problem) -> bool:
    """Whether it is a user's variant of a built-in problem, whose rules the teacher does not know."""
    is_built_in = type(problem).__module__.startswith("bandit_envs.")
    return not is_built_in and type(profile_of(problem)).__module__.startswith("bandit_agents.")
