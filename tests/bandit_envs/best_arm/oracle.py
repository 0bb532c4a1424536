"""Posterior probabilities by SciPy's distributions and a fine rule, sharing no code with the product."""

import numpy as np
from scipy import special, stats


def posteriors(family, totals, counts):
    totals, counts = np.asarray(totals, float), np.asarray(counts, float)
    return {
        "bernoulli": lambda: stats.beta(1 + totals, 1 + counts - totals),
        "gaussian": lambda: stats.norm(totals / (1 + counts), (1 + counts) ** -0.5),
        "poisson": lambda: stats.gamma(1 + totals, scale=1 / (1 + counts)),
        "exponential": lambda: stats.invgamma(2 + counts, scale=1 + totals),
    }[family]()


def integrate(law, as_values=False):
    """Each arm's a_i or V_i, on panels between all the arms' quantiles."""
    edges = np.unique(law.ppf(special.expit(np.linspace(-30, 30, 121))[:, None]))
    nodes, weights = np.polynomial.legendre.leggauss(10)
    x = (edges[:-1, None] + np.diff(edges)[:, None] * (nodes + 1) / 2).reshape(-1, 1)
    weights = (np.diff(edges)[:, None] * weights / 2).ravel()
    below, own = law.cdf(x), law.sf(x) if as_values else law.pdf(x)
    return np.array(
        [weights @ (own[:, i] * np.delete(below, i, 1).prod(1)) for i in range(below.shape[1])]
    )


def divergence(family, mean, other):
    return {
        "bernoulli": lambda: special.rel_entr(mean, other) + special.rel_entr(1 - mean, 1 - other),
        "gaussian": lambda: (mean - other) ** 2 / 2,
        "poisson": lambda: special.kl_div(mean, other),
        "exponential": lambda: mean / other - 1 - np.log(mean / other),
    }[family]()


def evidence(family, means, counts):
    """Z_j against the best mean, which itself gets infinity."""
    best = np.argmax(means)
    pooled = (counts[best] * means[best] + counts * means) / (counts[best] + counts)
    z = counts[best] * divergence(family, means[best], pooled) + counts * divergence(
        family, means, pooled
    )
    z[best] = np.inf
    return z


def draw_totals(family, rng, means, counts):
    return {
        "bernoulli": lambda: rng.binomial(counts, means),
        "gaussian": lambda: rng.normal(means * counts, np.sqrt(counts)),
        "poisson": lambda: rng.poisson(means * counts),
        "exponential": lambda: rng.gamma(counts, means),
    }[family]()
