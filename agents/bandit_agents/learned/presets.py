"""How PPO is set up for each problem. Its defaults learn nothing on any of them."""

from dataclasses import dataclass, field
from typing import Any

from bandit_agents.learned.policies import SharedArmsPolicy, SortedArmsPolicy
from bandit_envs.best_arm.rules import BayesianBestArm, BestArm
from bandit_envs.core.problem import Problem
from bandit_envs.dueling.best_dueler import BestDueler
from bandit_envs.dueling.regret import RegretDuel
from bandit_envs.reservoir.rules import Reservoir


@dataclass(frozen=True)
class Preset:
    steps: int
    #: Rewards are multiplied by this.
    scale: float
    #: PPO's `gamma` and `gae_lambda`.
    gamma: float
    gae_lambda: float
    #: A feature and a weight for `FeaturePotential`. Shaping is undiscounted, so a lower `gamma`
    #: makes the learner seek early progress.
    potential: tuple[str, float] | None = None
    policy: type = SharedArmsPolicy
    policy_options: dict[str, Any] = field(default_factory=dict)
    n_envs: int = 256
    #: Training episodes are cut at this many times the typical length, or one that is stuck would
    #: fill its env's share of the data for good.
    patience: float = 10
    #: The penalty while training. Beside a larger one, the cost of never answering is lost in noise.
    penalty: float | None = None
    #: Where the discount factor starts, if not at `gamma`.
    first_gamma: float | None = None
    #: The learning rate falls from this to 0.
    learning_rate: float = 3e-3
    ppo: dict[str, Any] = field(default_factory=dict)


PPO_BASE = {"n_steps": 64, "batch_size": 2048, "n_epochs": 2, "ent_coef": 0.002}
_SAMPLES = {"always_sample": True}


def preset_for(problem: Problem) -> Preset:
    typical = problem.typical_steps
    if isinstance(problem, Reservoir):
        return Preset(
            steps=3_000_000 if problem.by_streak else 5_000_000,
            scale=5 / typical,
            gamma=1.0,
            gae_lambda=0.8,
            potential=("p_good", 0.8 * typical),
            policy=SortedArmsPolicy,
            patience=3,
            first_gamma=0.97,
            learning_rate=1e-3,
            ppo={"batch_size": 1024, "ent_coef": 0.003},
        )
    if isinstance(problem, RegretDuel):
        if problem.delay_reward:
            return Preset(10_000_000, 5 / typical, 1.0, 0.98, policy_options=_SAMPLES)
        if problem.regret == "weak":
            return Preset(8_000_000, 0.1, 0.97, 0.6, policy_options=_SAMPLES)
        return Preset(10_000_000, 6 / typical, 1.0, 0.9, policy_options=_SAMPLES)
    if isinstance(problem, BayesianBestArm):
        return Preset(
            4_000_000,
            5 / typical,
            1.0,
            0.8,
            ("p_best", typical),
            policy_options=_SAMPLES,
            ppo={"n_epochs": 4},
        )
    if isinstance(problem, BestDueler):
        penalty = min(problem.penalty, 0.4 * typical / problem.delta)
        return Preset(
            steps=4_000_000,
            scale=5 / max(penalty, typical),
            gamma=1.0,
            gae_lambda=0.8,
            potential=("belief", penalty),
            policy_options=_SAMPLES,
            penalty=penalty,
            patience=2,
            ppo={"batch_size": 1024},
        )
    if isinstance(problem, BestArm):
        sorted_by_lead = {"sort_by": "lead", "width": 64, **_SAMPLES}
        return Preset(
            5_000_000,
            20 / typical,
            0.97,
            0.8,
            ("progress", typical),
            SortedArmsPolicy,
            sorted_by_lead,
        )
    return Preset(1_000_000, 5 / typical, 0.99, 0.9, policy=SortedArmsPolicy)
