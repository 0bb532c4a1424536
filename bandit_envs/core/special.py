"""Special functions for kernels. Tail probabilities come as logarithms, right however small."""

import math

import numpy as np

from bandit_envs.core.kernels import helper, outlined

_LOGS = np.log(np.maximum(np.arange(8192), 1))
_XLOGS = np.array([0.0, *(count * math.log(count) for count in range(1, 8192))])
_ROOT_HALF_BITS = np.float64(0.5**0.5).view(np.int64)
_TINY = 1e-300


@helper
def log_whole(count: int) -> float:
    """ln(count), and 0 for 0."""
    return _LOGS[np.uint64(count)] if count < len(_LOGS) else math.log(count)


@helper
def xlogx(x: float) -> float:
    """x ln(x), and 0 for 0."""
    whole = np.uint32(min(abs(x), len(_XLOGS) - 1))
    if whole == x:  # as most counts are
        return _XLOGS[whole]
    return x * math.log(x) if x > 0 else 0.0


@helper
def simd_exp(x: float) -> float:
    """exp(x) to 13 digits, for x up to 700, in a form that loops can vectorise. 0 below -700."""
    clipped = max(x, -700.0)
    power = np.floor(clipped * 1.4426950408889634 + 0.5)
    r = clipped - power * 0.6931471805599453
    rr = r * r
    late_even, late_odd = 1 / 40320 + rr * (1 / 3628800), 1 / 362880 + rr * (1 / 39916800)
    even = 1 + rr * (1 / 2 + rr * (1 / 24 + rr * (1 / 720 + rr * late_even)))
    odd = 1 + rr * (1 / 6 + rr * (1 / 120 + rr * (1 / 5040 + rr * late_odd)))
    scale = np.int64((np.int64(np.int32(power)) + 1023) << 52).view(np.float64)
    return (even + r * odd) * scale if x > -700 else 0.0


@helper
def simd_log(x: float) -> float:
    """ln(x) to 13 digits, for a normal x above 0, in a form that loops can vectorise."""
    bits = np.float64(x).view(np.int64)
    power = (bits - _ROOT_HALF_BITS) >> 52
    scaled = np.int64(bits - (power << 52)).view(np.float64)  # within a factor sqrt(2) of 1
    s = (scaled - 1) / (scaled + 1)
    r = s * s
    tail = 1 / 9 + r * (1 / 11 + r * (1 / 13 + r / 15))
    series = 1 + r * (1 / 3 + r * (1 / 5 + r * (1 / 7 + r * tail)))
    return float(np.int32(power) * 0.6931471805599453 + 2 * s * series)


@helper
def softplus(x: float) -> float:
    """ln(1 + exp(x))."""
    return max(x, 0.0) + math.log1p(math.exp(-abs(x)))


@helper
@outlined
def log_gamma(x: float) -> float:
    """ln Gamma(x) for x > 0, by Stirling's series: several times as fast as `math.lgamma`."""
    shift = 0.0
    if x < 8:
        shift = math.log(x * (x + 1) * (x + 2) * (x + 3) * (x + 4) * (x + 5) * (x + 6) * (x + 7))
        x += 8
    r = 1 / (x * x)
    series = (1 / 12 - r * (1 / 360 - r * (1 / 1260 - r * (1 / 1680 - r / 1188)))) / x
    return (x - 0.5) * math.log(x) - x + 0.9189385332046727 + series - shift


@helper
def log_beta(a: float, b: float) -> float:
    """ln B(a, b), for a and b above 0."""
    return log_gamma(a) + log_gamma(b) - log_gamma(a + b)


@helper
def _both_tails(log_tail: float, is_upper: bool) -> tuple[float, float]:
    rest = math.log1p(-math.exp(min(log_tail, -1e-16)))
    return (rest, log_tail) if is_upper else (log_tail, rest)


@helper
@outlined
def log_beta_tails(a: float, b: float, log_odds: float) -> tuple[float, float]:
    """Both tails of a Beta distribution, by DLMF 8.17.22's continued fraction.

    Parameters
    ----------
    a, b : float
        The shapes.
    log_odds : float
        ln(x / (1 - x)), for the point x.

    Returns
    -------
    below, above : float
        ln P(X < x) and ln P(X > x).
    """
    is_upper = log_odds > math.log((a + 1) / (b + 1))
    if is_upper:
        a, b, log_odds = b, a, -log_odds
    x = 1 / (1 + math.exp(-log_odds))
    fraction, c, d = 1.0, 1.0, 0.0  # Lentz's method
    for index in range(1, 10**7):
        m = index // 2
        top = -(a + m) * (a + b + m) if index % 2 else m * (b - m)
        term = top * x / ((a + index - 1) * (a + index))
        d = 1 / ((1 + term * d) + _TINY)
        c = (1 + term / c) + _TINY
        fraction *= c * d
        if index % 2 and abs(c * d - 1) < 1e-14:
            break
    front = -a * softplus(-log_odds) - b * softplus(log_odds) - log_beta(a, b)
    return _both_tails(front - math.log(a * fraction), is_upper)


@helper
@outlined
def log_gamma_tails(shape: float, log_x: float) -> tuple[float, float]:
    """Both tails of a Gamma distribution of unit scale, by DLMF 8.7.1 and 8.9.2.

    Parameters
    ----------
    shape : float
    log_x : float
        The logarithm of the point x.

    Returns
    -------
    below, above : float
        ln P(X < x) and ln P(X > x).
    """
    x = math.exp(min(log_x, 600.0))
    front = shape * log_x - x - log_gamma(shape)
    if x < shape + 1:
        term, total, index = 1.0, 1.0, 0
        while term > 1e-17 * total:
            index += 1
            term *= x / (shape + index)
            total += term
        return _both_tails(front + math.log(total / shape), False)
    fraction = c = x + 1 - shape
    d = 0.0
    for index in range(1, 10**7):
        top, bottom = index * (shape - index), x + 1 - shape + 2 * index
        d = 1 / (bottom + top * d + _TINY)
        c = bottom + top / c + _TINY
        fraction *= c * d
        if abs(c * d - 1) < 1e-14:
            break
    return _both_tails(front - math.log(fraction), True)


@helper
def log_normal_tails(z: float) -> tuple[float, float]:
    """Both tails of the standard normal distribution.

    Parameters
    ----------
    z : float

    Returns
    -------
    below, above : float
        ln P(X < z) and ln P(X > z).
    """
    size = abs(z)
    if size < 30:
        return _both_tails(math.log(math.erfc(size / math.sqrt(2)) / 2), z > 0)
    r = 1 / (size * size)
    series = 1 - r * (1 - 3 * r * (1 - 5 * r * (1 - 7 * r)))
    return _both_tails(-size * size / 2 + math.log(series / size / math.sqrt(2 * math.pi)), z > 0)
