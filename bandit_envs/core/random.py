"""Random numbers for kernels: NumPy's SFC64 generator, keyed by seed, episode and role."""

import hashlib
import math
import secrets
from typing import Any

import numpy as np

from bandit_envs.core import checks
from bandit_envs.core.kernels import Kernel, helper, outlined

INSTANCE, OUTCOMES, AGENT = range(3)

U64 = np.uint64
GOLDEN = U64(0x9E3779B97F4A7C15)


def seed_key(seed: int | None) -> int:
    """A user's seed as the 63 bits that key streams.

    Parameters
    ----------
    seed : int or None
        Of any size. None takes fresh entropy.

    Returns
    -------
    int
    """
    if seed is None:
        return secrets.randbits(63)
    seed = checks.integer("seed", seed, 0, math.inf)
    return seed if seed < 2**63 else derived_seed(seed, bits=63)


def derived_seed(*key: object, bits: int = 32) -> int:
    """A seed for other generators.

    Parameters
    ----------
    *key
        Numbers and strings, on which alone it depends.
    bits : int, default 32
        Its size, up to 64.

    Returns
    -------
    int
    """
    return int.from_bytes(hashlib.sha256(repr(key).encode()).digest()[:8]) >> (64 - bits)


@helper
def scramble(word: Any) -> Any:
    """SplitMix64's output function. Inputs that are multiples of GOLDEN apart look independent."""
    word = (word ^ (word >> U64(30))) * U64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> U64(27))) * U64(0x94D049BB133111EB)
    return word ^ (word >> U64(31))


@helper
def unit(word: np.uint64) -> float:
    """A word's top 53 bits, as a number in [0, 1)."""
    return np.int64(word >> U64(11)) * 2.0**-53


@helper
def keyed_uniform(key: np.uint64, index: int) -> float:
    """A uniform number from a sequence that can be read in any order.

    Parameters
    ----------
    key : numpy.uint64
        Which sequence, such as a `Stream.word`.
    index : int
        Which of its numbers.

    Returns
    -------
    float
        In [0, 1).
    """
    return unit(scramble(key + U64(index) * GOLDEN))


def _ziggurat(tail: float, tail_area: float, power: int) -> tuple[np.ndarray, np.ndarray]:
    """Edges and heights of 256 layers of equal area under exp(-x^power / power).

    The method, and the two starts of the tail, are Marsaglia and Tsang's (2000).
    """
    height = math.exp(-(tail**power) / power)
    area = tail * height + tail_area
    edges = [area / height, tail]
    while len(edges) < 256:
        height += area / edges[-1]
        edges.append((-power * math.log(height)) ** (1 / power))
    all_edges = np.array([*edges, 0.0])
    return all_edges, np.exp(-(all_edges**power) / power)


_BELL_TAIL, _DECAY_TAIL = 3.6541528853610088, 7.69711747013105
BELL_EDGES, BELL_HEIGHTS = _ziggurat(
    _BELL_TAIL, math.sqrt(math.pi / 2) * math.erfc(_BELL_TAIL / math.sqrt(2)), 2
)
DECAY_EDGES, DECAY_HEIGHTS = _ziggurat(_DECAY_TAIL, math.exp(-_DECAY_TAIL), 1)


class Stream(Kernel):
    """The random numbers of compiled code.

    An agent's is `self.stream`, and a problem's are `self.chance` and `self.luck`. `word` and
    `uniform` match NumPy's SFC64 bit for bit.
    """

    def __init__(self) -> None:
        self.a = self.b = self.c = self.counter = U64(0)

    def open(self, seed: int, episode: int, role: int) -> None:
        """Start the sequence that belongs to one role in one episode.

        Parameters
        ----------
        seed : int
            From `seed_key`.
        episode : int
        role : int
            `INSTANCE`, `OUTCOMES` or `AGENT`.
        """
        self.a = scramble(U64(seed) + GOLDEN)
        self.b = scramble(self.a + U64(episode + 1) * GOLDEN)
        self.c = scramble(self.b + U64(role + 1) * GOLDEN)
        self.counter = U64(1)
        for _ in range(6):
            self.word()

    def word(self) -> np.uint64:
        """64 random bits."""
        a, b, c, counter = self.a, self.b, self.c, self.counter
        word = a + b + counter
        self.a = b ^ (b >> U64(11))
        self.b = c + (c << U64(3))
        self.c = ((c << U64(24)) | (c >> U64(40))) + word
        self.counter = counter + U64(1)
        return word

    def uniform(self) -> float:
        """A number in [0, 1)."""
        return unit(self.word())

    def below(self, count: int) -> int:
        """A whole number in [0, count)."""
        return int(self.uniform() * count)

    def permute(self, order: np.ndarray) -> None:
        """Fill `order` with 0, 1, ... in random order."""
        for i in range(len(order)):
            j = self.below(i + 1)
            order[i] = order[j]
            order[j] = i

    def argmax(self, values: np.ndarray, slack: float = 0.0) -> int:
        """The place of the largest value, with ties broken at random.

        Parameters
        ----------
        values : numpy.ndarray
            One or more numbers.
        slack : float, default 0.0
            Values this close to the largest tie with it.

        Returns
        -------
        int
        """
        largest, place = values[0], 0
        for i in range(1, len(values)):
            if values[i] > largest:
                largest, place = values[i], i
        ties = 0
        for i in range(len(values)):
            ties += values[i] >= largest - slack
        if ties > 1:
            skip = self.below(ties)
            for i in range(len(values)):
                skip -= values[i] >= largest - slack
                if skip < 0:
                    return i
        return place

    def exponential(self) -> float:
        """An exponential number of mean 1, never exactly zero."""
        word = self.word()
        layer = np.int64(word & U64(255))
        x = (unit(word) + 2.0**-54) * DECAY_EDGES[layer]
        return x if x < DECAY_EDGES[layer + 1] else self._exponential_at_edge(int(layer), x)

    @outlined
    def _exponential_at_edge(self, layer: int, x: float) -> float:
        low, high = DECAY_HEIGHTS[layer], DECAY_HEIGHTS[layer + 1]
        if layer > 0 and low + self.uniform() * (high - low) < math.exp(-x):
            return x
        start = _DECAY_TAIL if layer == 0 else 0.0  # the tail, or else a fresh draw
        return start - math.log1p(-self.uniform()) + 2.0**-54

    def normal(self) -> float:
        """A normal number of mean 0 and variance 1."""
        word = self.word()
        layer = np.int64(word & U64(255))
        x = (2 * unit(word) - 1) * BELL_EDGES[layer]
        return x if abs(x) < BELL_EDGES[layer + 1] else self._normal_at_edge(int(layer), x)

    @outlined
    def _normal_at_edge(self, layer: int, x: float) -> float:
        while abs(x) >= BELL_EDGES[layer + 1]:
            if layer == 0:
                excess = self.exponential() / BELL_EDGES[1]
                if 2 * self.exponential() > excess * excess:
                    return math.copysign(BELL_EDGES[1] + excess, x)
                continue
            low, high = BELL_HEIGHTS[layer], BELL_HEIGHTS[layer + 1]
            if low + self.uniform() * (high - low) < math.exp(-x * x / 2):
                break
            layer = self.below(256)
            x = (2 * self.uniform() - 1) * BELL_EDGES[layer]
        return x

    @outlined
    def gamma(self, shape: float) -> float:
        """A Gamma number of unit scale, never exactly zero, by Marsaglia and Tsang's method."""
        d = (shape + 1 if shape < 1 else shape) - 1 / 3
        c = 1 / math.sqrt(9 * d)
        while True:
            x = self.normal()
            v = 1 + c * x
            if v <= 0:
                continue
            v, xx, u = v * v * v, x * x, self.uniform()
            if u < 1 - 0.0331 * xx * xx or math.log(u) < xx / 2 + d * (1 - v + math.log(v)):
                if shape < 1:
                    return max(d * v * math.exp(-self.exponential() / shape), 1e-300)
                return d * v

    def beta(self, a: float, b: float) -> float:
        """A Beta(a, b) number."""
        x = self.gamma(a)
        return x / (x + self.gamma(b))

    @outlined
    def poisson(self, mean: float) -> int:
        """A Poisson count with this mean."""
        count = 0
        while mean > 30:  # jump to a late arrival of the process, whose time is Gamma
            jump = int(mean - 4 * math.sqrt(mean))
            time = self.gamma(float(jump))
            if time > mean:  # rare: the earlier arrivals are uniform up to that time
                for _ in range(jump - 1):
                    count += self.uniform() * time < mean
                return count
            count, mean = count + jump, mean - time
        arrivals, mass = 0, math.exp(-mean)
        left = self.uniform() - mass
        while left > 0 and mass > 0:
            arrivals += 1
            mass *= mean / arrivals
            left -= mass
        return count + arrivals
