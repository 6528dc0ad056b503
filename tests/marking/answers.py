"""Right code, written as a student would, with nothing taken from the product."""

import numpy as np
from numpy.linalg import inv


def book(Phi, t, alpha, beta):
    S_N = inv(alpha * np.eye(Phi.shape[1]) + beta * Phi.T @ Phi)
    return beta * S_N @ Phi.T @ t, S_N


def names(report):
    return [suspect.name for suspect in report.suspects]


def text(report):
    return " ".join(report.explanation)


def defined(source, name):
    """A function or class with no file behind it, as at a prompt."""
    space = {"np": np, "inv": inv, "book": book}
    exec(source, space)
    return space[name]
