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
    #: The learning rate falls from this to 0.
    learning_rate: float = 3e-3
    ppo: dict[str, Any] = field(default_factory=dict)


PPO_BASE = {"n_steps": 64, "batch_size": 1024, "n_epochs": 2}


def preset_for(problem: Problem) -> Preset:
    typical = problem.typical_steps
    if isinstance(problem, Reservoir):
        return Preset(
            steps=3_000_000,
            scale=5 / typical,
            gamma=1.0,
            gae_lambda=0.8,
            potential=("p_good", 0.8 * typical),
            policy=SortedArmsPolicy,
        )
    if isinstance(problem, RegretDuel):
        if problem.delay_reward:
            return Preset(6_000_000, 5 / typical, 1.0, 0.98)
        if problem.regret == "weak":
            return Preset(6_000_000, 0.3, 0.9, 0.8)
        return Preset(6_000_000, 0.05, 0.99, 0.8)
    if isinstance(problem, BestDueler):
        return Preset(6_000_000, 5 / problem.penalty, 1.0, 0.8, ("belief", problem.penalty))
    if isinstance(problem, BayesianBestArm):
        return Preset(5_000_000, 5 / typical, 1.0, 0.8, ("p_best", typical))
    if isinstance(problem, BestArm):
        return Preset(6_000_000, 20 / typical, 0.97, 0.8, ("progress", typical))
    return Preset(1_000_000, 5 / typical, 0.99, 0.9, policy=SortedArmsPolicy)
