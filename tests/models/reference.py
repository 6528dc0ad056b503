"""An independent answer: the marginal likelihood in data space, by Gauss-Legendre quadrature.

It shares nothing with the product: no QR, no reading of a model, another rule on another axis.
"""

import itertools

import numpy as np
from scipy import stats


def gauss_legendre(edges, order=12):
    nodes, weights = np.polynomial.legendre.leggauss(order)
    middles, halves = (edges[1:] + edges[:-1]) / 2, np.diff(edges) / 2
    return (middles[:, None] + halves[:, None] * nodes).ravel(), np.outer(halves, weights).ravel()


def by_quadrature(pieces, edges):
    """The means and sds of (weights, scales), and the log evidence.

    `pieces(*scales)` gives Phi, t, S_0, the noise covariance and the scales' log prior.
    """
    rules = [list(zip(*gauss_legendre(np.asarray(e, float)), strict=True)) for e in edges]
    log_masses, means, variances = [], [], []
    for node in itertools.product(*rules):
        scales, weights = zip(*node, strict=True)
        Phi, t, S_0, noise, log_prior = pieces(*scales)
        C = Phi @ S_0 @ Phi.T + noise
        gain = np.linalg.solve(C, Phi @ S_0).T
        misfit = t @ np.linalg.solve(C, t) + np.linalg.slogdet(2 * np.pi * C)[1]
        log_masses.append(log_prior - misfit / 2 + np.log(weights).sum())
        means.append([*gain @ t, *scales])
        variances.append([*np.diag(S_0 - gain @ Phi @ S_0), *np.zeros(len(scales))])
    top = max(log_masses)
    masses = np.exp(np.array(log_masses) - top)
    shares = masses / masses.sum()
    mean = shares @ means
    sd = np.sqrt(shares @ (np.array(variances) + (np.array(means) - mean) ** 2))
    return mean, sd, top + np.log(masses.sum())


def log_half_normal(s, sd):
    return np.log(2 / np.pi) / 2 - np.log(sd) - (s / sd) ** 2 / 2


def log_half_cauchy(s, width):
    return stats.halfcauchy.logpdf(s, scale=width)
