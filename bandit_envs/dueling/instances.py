"""Who beats whom, and how often: drawn as in the thesis, or given by the user."""

from typing import Any

import numpy as np

from bandit_envs.core import checks
from bandit_envs.core.arms import Arms
from bandit_envs.core.kernels import Batch, Kernel, call, helper, shared
from bandit_envs.core.priors import Quantiles, as_distribution, spelling
from bandit_envs.core.random import Stream, keyed_uniform
from bandit_envs.errors import InputError

_ROUNDING = 0.0101  # two numbers printed to two places


class Instance(Kernel):
    """`best` beats every other arm, and `second` all but `best`. Either is -1 if none is sought."""

    def __init__(self) -> None:
        self.best = self.second = -1

    def start(self, arms: Arms, stream: Stream) -> None:
        """Set the instance for an episode."""
        raise NotImplementedError

    def chance(self, arms: Arms, first: int, second: int) -> float:
        """The probability that `first` beats `second`."""
        raise NotImplementedError

    def hidden(self, arms: Arms) -> dict[str, Any]:
        """The present episode's `preferences`, and whatever else lies behind them."""
        matrix = np.empty((arms.count, arms.count))
        call(_write_chances, Batch(self), Batch(arms), matrix)
        return {"preferences": matrix}


def _write_chances(instance: Instance, arms: Arms, matrix: np.ndarray) -> None:
    for first in range(arms.count):
        for second in range(arms.count):
            matrix[first, second] = instance.chance(arms, first, second)


@helper
def _pair_draw(key: np.uint64, arms: Arms, first: int, second: int) -> float:
    """A uniform number that belongs to a pair, whichever way round."""
    return keyed_uniform(key, min(first, second) * arms.count + max(first, second))


@helper
def _ordinary_chance(draw: float) -> float:
    return 0.2 + 0.6 * draw


class DrawnMatrix(Instance):
    """Every pair's chance is U(0.2, 0.8). It is computed from a key when needed, and never stored."""

    def __init__(self) -> None:
        super().__init__()
        self.key = np.uint64(0)

    def start(self, arms: Arms, stream: Stream) -> None:
        self.key = stream.word()

    def chance(self, arms: Arms, first: int, second: int) -> float:
        lower_wins = _ordinary_chance(_pair_draw(self.key, arms, first, second))
        chance = lower_wins if first < second else 1 - lower_wins
        return 0.5 if first == second else chance


class DrawnPreferences(DrawnMatrix):
    """The same with a winner planted, whose row is U(1/2 + margin, 0.8)."""

    def __init__(self, margin: float, plant_second: bool) -> None:
        super().__init__()
        self.low, self.high = 0.5 + margin, max(0.8, 0.5 + margin)
        self.plant_second = plant_second

    def start(self, arms: Arms, stream: Stream) -> None:
        self.key = stream.word()
        self.best = stream.below(arms.count)
        if self.plant_second:
            self.second = (self.best + 1 + stream.below(arms.count - 1)) % arms.count

    def chance(self, arms: Arms, first: int, second: int) -> float:
        draw = _pair_draw(self.key, arms, first, second)
        rank = 2 * (first == self.best) + (first == self.second)
        rival_rank = 2 * (second == self.best) + (second == self.second)
        planted = self.high - (self.high - self.low) * draw
        favourite = planted if rank != rival_rank else _ordinary_chance(draw)
        is_favourite = (rank > rival_rank) | ((rank == rival_rank) & (first < second))
        chance = favourite if is_favourite else 1 - favourite
        return 0.5 if first == second else chance


class GivenMatrix(Instance):
    """A matrix whose row beats its column."""

    def __init__(self, matrix: np.ndarray) -> None:
        super().__init__()
        self.matrix = shared(matrix)

    def start(self, arms: Arms, stream: Stream) -> None:
        arms.start(stream)

    def chance(self, arms: Arms, first: int, second: int) -> float:
        return self.matrix[arms.order[first], arms.order[second]]


class GivenPreferences(GivenMatrix):
    """One that has a Condorcet winner or, if it `may_tie`, an arm that no other beats."""

    def __init__(
        self, matrix: np.ndarray, arms: Arms, needs_second: bool, may_tie: bool = False
    ) -> None:
        super().__init__(matrix)
        wanted = "an unbeaten arm" if may_tie else "a Condorcet winner"
        self.given_best = _winner(matrix, np.arange(arms.count), arms, wanted, may_tie)
        rest = np.delete(np.arange(arms.count), self.given_best)
        self.given_second = -1
        if needs_second:
            self.given_second = _winner(matrix, rest, arms, "a clear second best for top_two")
        self.margin = float(matrix[self.given_best, rest].min() - 0.5)

    def start(self, arms: Arms, stream: Stream) -> None:
        arms.start(stream)
        for arm in range(arms.count):
            if arms.order[arm] == self.given_best:
                self.best = arm
            elif arms.order[arm] == self.given_second:
                self.second = arm


class Strengths(Instance):
    """Bradley-Terry arms: i beats j with probability v_i / (v_i + v_j)."""

    def __init__(
        self, arms: Arms, given: Any, prior: Any, needs_second: bool, may_tie: bool = False
    ) -> None:
        super().__init__()
        self.values = np.zeros(arms.count)
        strengths = np.zeros(0)
        if given is not None:
            strengths = _checked_strengths(given, arms, needs_second, may_tie)
        self.unit = float(strengths.max()) if len(strengths) else 1.0  # so that no sum overflows
        self.given = shared(np.maximum(strengths / self.unit, 1e-300))
        self.prior = Quantiles(None if prior is None else _positive(as_distribution(prior)))
        if given is not None:
            runner_up, top = np.sort(self.given)[-2:]
            self.margin = float(top / (top + runner_up) - 0.5)

    def start(self, arms: Arms, stream: Stream) -> None:
        arms.start(stream)
        values = self.values
        for arm in range(arms.count):
            if arms.given:
                values[arm] = self.given[arms.order[arm]]
            elif len(self.prior.table):
                values[arm] = max(self.prior.draw(stream), 1e-300)
            else:
                values[arm] = stream.exponential()
        best, second = (0, 1) if values[0] > values[1] else (1, 0)
        for arm in range(2, arms.count):
            if values[arm] > values[best]:
                best, second = arm, best
            elif values[arm] > values[second]:
                second = arm
        self.best, self.second = best, second

    def chance(self, arms: Arms, first: int, second: int) -> float:
        strength = self.values[np.uint64(first)]
        return strength / (strength + self.values[np.uint64(second)])

    def hidden(self, arms: Arms) -> dict[str, Any]:
        return super().hidden(arms) | {"strengths": self.values * self.unit}


def implied_preferences(strengths: np.ndarray) -> np.ndarray:
    """The chance that each arm of these strengths beats each other."""
    return strengths[:, None] / np.add.outer(strengths, strengths)


def checked_preferences(preferences: Any, arms: Arms) -> np.ndarray:
    """A float64 matrix with p_ij + p_ji = 1 exactly. A DataFrame's columns are matched by label."""
    if hasattr(preferences, "columns"):
        rows, columns = list(map(str, preferences.index)), list(map(str, preferences.columns))
        numbers = list(map(str, range(len(rows))))
        if sorted(rows) == sorted(columns):
            preferences = preferences.iloc[:, [columns.index(row) for row in rows]]
        elif len(rows) == len(columns) and numbers not in (rows, columns):
            stray = sorted(set(rows) ^ set(columns))[:4]
            raise InputError(f"The preferences' rows and columns have different labels: {stray}.")
    matrix = checks.floats("preferences", preferences, 2)
    if matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"preferences must be square, not of shape {matrix.shape}.")

    def cell(row: int, column: int) -> str:
        pair = f"{arms.mention(row)} against {arms.mention(column)}"
        return f"preferences[{row}, {column}] ({pair}) is {matrix[row, column]:g}"

    impossible = np.argwhere(~((matrix >= 0) & (matrix <= 1)))
    if len(impossible):
        raise InputError(f"{cell(*impossible[0])}, which is not a probability in [0, 1].")
    unbalanced = np.argwhere(abs(matrix + matrix.T - 1) > _ROUNDING)
    if len(unbalanced):
        row, column = unbalanced[0]
        if row == column:
            raise InputError(f"{cell(row, column)}, but the diagonal must be 0.5.")
        raise InputError(f"{cell(row, column)} and {cell(column, row)}: they must sum to 1.")
    return 0.5 + (matrix - matrix.T) / 2


def _winner(
    matrix: np.ndarray, among: np.ndarray, arms: Arms, wanted: str, may_tie: bool = False
) -> int:
    table = matrix[np.ix_(among, among)] + np.eye(len(among))
    nearest = int(np.lexsort((table.min(1), (table > 0.5).sum(1), table.min(1) >= 0.5))[-1])
    obstacle = int(table[nearest].argmin())
    is_tie = table[nearest, obstacle] == 0.5
    if table[nearest, obstacle] > 0.5 or (is_tie and may_tie):
        return int(among[nearest])
    fate = "ties with" if is_tie else "loses to"
    raise InputError(
        f"The preferences lack {wanted}: the nearest is {arms.mention(among[nearest])}, "
        f"which {fate} {arms.mention(among[obstacle])}. GeneralDuel takes any matrix."
    )


def _checked_strengths(given: Any, arms: Arms, needs_second: bool, may_tie: bool) -> np.ndarray:
    strengths = checks.floats("strengths", given, 1)
    is_usable = (strengths > 0) & np.isfinite(strengths)
    if not is_usable.all():
        arm = int(is_usable.argmin())
        raise InputError(
            f"strengths must be positive and finite, but {arms.mention(arm)} has {strengths[arm]}."
        )
    order = np.argsort(-strengths, kind="stable")

    def refuse_tie(arm: int, rival: int, title: str) -> None:
        if strengths[arm] == strengths[rival]:
            raise InputError(f"{arms.mention(arm)} and {arms.mention(rival)} tie for {title}.")

    if not may_tie:
        refuse_tie(order[0], order[1], "best")
    if needs_second and len(order) > 2:
        refuse_tie(order[1], order[2], "second best, which top_two needs")
    return strengths


def _positive(prior: Any) -> Any:
    if prior.support()[0] < 0:
        raise InputError(
            f"Strengths must be positive, but the prior {spelling(prior)} goes below 0."
        )
    return prior
