"""The closed form against plain NumPy and scikit-learn, and at ten times the size."""

from functools import partial

import numpy as np
from sklearn.linear_model import BayesianRidge

from analytic import default_model, fit, leave_one_out, maximise_evidence
from analytic.validation import Array
from benchmarks.timing import in_turn, peak_megabytes, problem, row


def design(M: int, x: Array) -> Array:
    return np.exp(-((x[:, None] - np.linspace(0, 1, M)) ** 2) * (0.5 * (M - 1) ** 2))


def printed_formula(M: int, x: Array, t: Array) -> tuple[Array, Array]:
    Phi = design(M, x)
    S_N = np.linalg.inv(0.1 * np.eye(M) + 9 * (Phi.T @ Phi))
    return 9 * S_N @ (Phi.T @ t), S_N


def peers() -> None:
    for M in (9, 100):
        model, x, t = problem(10**6, M)
        ours, peer = in_turn(
            partial(fit, model, x, t), partial(printed_formula, M, x, t), repeats=9
        )
        row(f"`fit`, N = 1,000,000, M = {M}", f"{ours:.2g} s", f"NumPy {peer:.2g} s", peer / ours)
    model, x, t = problem(20, 9)
    ours, peer = in_turn(
        lambda: [fit(model, x, t) for _ in range(1000)],
        lambda: [printed_formula(9, x, t) for _ in range(1000)],
        repeats=9,
    )
    row("`fit`, N = 20, M = 9", f"{ours:.2g} ms", f"NumPy {peer:.2g} ms", peer / ours)

    model, x, t = problem(1_200_000, 21)
    ridge = BayesianRidge(fit_intercept=False, copy_X=False)
    ours, peer = in_turn(
        lambda: maximise_evidence(model.basis, x, t).fit(), lambda: ridge.fit(design(21, x), t)
    )
    work = "`maximise_evidence(...).fit()`, N = 1,200,000, M = 21"
    row(work, f"{ours:.2g} s", f"`BayesianRidge` {peer:.2g} s", peer / ours)
    posterior = fit(model, x, t)
    ours, peer = in_turn(
        lambda: posterior.predict(x).sd, lambda: ridge.predict(design(21, x), return_std=True)
    )
    row(
        "`predict`, 1,200,000 points", f"{ours:.2g} s", f"`BayesianRidge` {peer:.2g} s", peer / ours
    )


def scale() -> None:
    works = []
    for N in (10**6, 10**7):
        model, x, t = problem(N, 25)
        posterior = fit(model, x, t)
        works.append(
            {
                "fit": partial(fit, model, x, t),
                "predict": partial(posterior.predict, x),
                "leave_one_out": partial(leave_one_out, posterior, x, t),
                "default_model": partial(default_model, x, t),
            }
        )
    for name, large in works[1].items():
        outputs = 160 if name in ("predict", "leave_one_out") else 0  # a mean and a scale for each
        seconds, small = in_turn(large, works[0][name], repeats=3)
        ours = f"{seconds:.2g} s, {peak_megabytes(large) - outputs:.0f} MB extra"
        row(f"`{name}`, 10,000,000 rows", f"{ours}; {small:.2g} s on a tenth")
