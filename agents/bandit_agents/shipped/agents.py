"""How each kind of problem turns a network's scores into actions. `scripts/train-shipped` trains them."""

import math
from typing import Any, ClassVar

from bandit_agents.agent import Agent
from bandit_agents.bandit.base import BanditAgent
from bandit_agents.best_arm.base import ArmAgent
from bandit_agents.best_dueler.base import MarginAgent
from bandit_agents.shipped.network import Network, shipped_weights
from bandit_envs.best_arm import belief_views as arm_views
from bandit_envs.best_arm.known import KnownBestArm
from bandit_envs.core.known import Known
from bandit_envs.dueling import belief_views as duel_views
from bandit_envs.dueling.known import KnownDuels
from bandit_envs.reservoir import belief_views as reservoir_views
from bandit_envs.reservoir.known import NEW_ARM, STAY, KnownReservoir, KnownReservoirRegret

_LONG_SEARCH = 1000  # pulls


class LearnedBandit(BanditAgent):
    """Pulls the arm of highest score.

    Parameters
    ----------
    env : env, str or KnownBandit
    seed : int, optional
    """

    tries_all = False
    relies_on = ("prior", "horizon")

    def __init__(self, env: Any, seed: int | None = None) -> None:
        super().__init__(env, seed)
        belief = arm_views.IndexView(self.known_in(env))
        self.network = Network(belief, self.n, shipped_weights("bandit"))

    def clear(self) -> None:
        self.network.belief.restart()

    def pick(self) -> int:
        self.network.score()
        return self.stream.argmax(self.network.first, 0.0)

    def observe(self, arm: int, outcome: float) -> None:
        self.network.belief.follow(arm, outcome)


class LearnedSearch(ArmAgent):
    """Pulls the arm of highest score. It stops and answers as the hand-crafted rules do.

    Parameters
    ----------
    env : env, str or KnownArms
    seed : int, optional
    """

    tries_all = finds_several = takes_late_outcomes = True
    relies_on = ("prior",)

    def __init__(self, env: Any, seed: int | None = None) -> None:
        super().__init__(env, seed)
        known = self.known_in(env)
        name = "best-arm" if isinstance(known, KnownBestArm) else "bayesian-best-arm"
        weights = shipped_weights("fixed-budget" if known.budget else name)
        self.network = Network(arm_views.SearchView(known), self.n, weights)

    def clear(self) -> None:
        self.network.belief.restart()

    def pick(self) -> int:
        # Scores are bounded, so two equal arms could keep an unlucky best one waiting for ever.
        pulls, counts = self.evidence.pulls, self.evidence.counts
        if pulls > _LONG_SEARCH:
            rarest = int(counts.argmin())
            if counts[rarest] ** 2 < pulls / self.n:
                return rarest
        self.network.score()
        return self.stream.argmax(self.network.first, 0.0)

    def observe(self, arm: int, outcome: float) -> None:
        evidence = self.evidence
        self.network.belief.follow(arm, evidence.origin + evidence.family.unit * outcome)


class LearnedDuels(Agent):
    """Duels the arm of highest first score against that of highest second score.

    Parameters
    ----------
    env : env, str or KnownDuels
        With no `regret`, it plays as for strong regret.
    seed : int, optional
    """

    needs = KnownDuels
    relies_on = ("regret", "horizon")
    takes_ties = takes_late_outcomes = True

    def __init__(self, env: Any, seed: int | None = None) -> None:
        super().__init__(env, seed)
        known = self.known_in(env)
        self.n, self.needs_two = known.n_arms, known.needs_distinct_arms
        weights = shipped_weights(f"duels-{known.regret or 'strong'}")
        self.network = Network(duel_views.belief_view(known), self.n, weights)

    def start(self) -> None:
        self.network.belief.restart()

    def choose(self) -> int:
        network = self.network
        network.score()
        first = self.stream.argmax(network.first, 0.0)
        if self.needs_two:
            network.second[first] = -math.inf
        return first * self.n + self.stream.argmax(network.second, 0.0)

    def learn(self, action: int, outcome: float) -> None:
        self.network.belief.follow(action, outcome)


class LearnedBestDueler(MarginAgent):
    """Chooses duels among the survivors by their scores. The test of `betting` rules arms out.

    Parameters
    ----------
    env : env, str or KnownBestDueler
    seed : int, optional
    """

    def __init__(self, env: Any, seed: int | None = None) -> None:
        super().__init__(env, seed)
        known = self.known_in(env)
        self.n = known.n_arms
        self.network = Network(duel_views.WagerView(known), self.n, shipped_weights("best-dueler"))

    def start(self) -> None:
        self.network.belief.restart()

    def choose(self) -> int:
        network: Any = self.network
        network.score()
        for arm in range(self.n):
            if network.belief.wagers.is_out(arm):
                network.first[arm] = network.second[arm] = -math.inf
        first = self.stream.argmax(network.first, 0.0)
        if network.belief.survivors == 1:
            return self.n * self.n + first
        network.second[first] = -math.inf
        return first * self.n + self.stream.argmax(network.second, 0.0)

    def learn(self, action: int, outcome: float) -> None:
        self.network.belief.follow(action, outcome)


class LearnedReservoir(Agent):
    """After a failure, drops the arm if its score is below 0.

    Parameters
    ----------
    env : env, str or KnownReservoir
    seed : int, optional
    """

    needs: ClassVar[type[Known]] = KnownReservoir
    relies_on: ClassVar[tuple[str, ...]] = ("alpha", "beta", "prior")
    weights_name = "reservoir"

    def __init__(self, env: Any, seed: int | None = None) -> None:
        super().__init__(env, seed)
        belief = reservoir_views.belief_view(self.known_in(env))
        self.network = Network(belief, 1, shipped_weights(self.weights_name))

    def start(self) -> None:
        self.network.belief.restart()

    def choose(self) -> int:
        network: Any = self.network
        if not network.belief.has_failed:
            return STAY
        network.score()
        return NEW_ARM if network.first[0] < 0 else STAY

    def learn(self, action: int, outcome: float) -> None:
        self.network.belief.follow(action, outcome)


class LearnedReservoirRegret(LearnedReservoir):
    """The same, for a fixed number of plays.

    Parameters
    ----------
    env : env, str or KnownReservoirRegret
    seed : int, optional
    """

    needs = KnownReservoirRegret
    relies_on = ("prior", "horizon")
    weights_name = "reservoir-regret"
