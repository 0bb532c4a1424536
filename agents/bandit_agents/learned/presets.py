"""How PPO is set up for a problem. Its defaults learn nothing on any of them."""

from dataclasses import dataclass, field
from typing import Any

from bandit_agents.catalog import profile_of
from bandit_agents.learned.policies import SharedArmsPolicy, SortedArmsPolicy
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


def preset_for(env: Any) -> Preset:
    """The preset that `train` uses.

    Parameters
    ----------
    env : env, str or Problem

    Returns
    -------
    Preset
        From the problem's profile; failing that, a general one with a plain network.
    """
    problem = problem_of(env)
    return profile_of(problem).preset(problem) or Preset(
        steps=1_000_000,
        scale=5 / problem.typical_steps,
        gamma=0.99,
        gae_lambda=0.9,
        policy=SortedArmsPolicy,
    )
