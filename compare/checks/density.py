"""Bayes' theorem as a test, with no sampling: ln p(t, w) - ln p(w | t) = ln p(t) for every w."""

import numpy as np

from analytic.validation import Array
from compare.findings import Finding, right_if

POINTS = 12  # a wrong claim leaves a quadratic in w, and that is constant on no random set
COARSEST = 0.5  # where rounding can move a log density this far, passing would mean nothing


def check_density(
    log_joint: Array, rounding: float, log_posterior: Array, log_evidence: float
) -> Finding:
    """`log_joint` comes from PyMC and is good to `rounding`; the other two are the claim's."""
    constant = log_joint - log_posterior
    spread, offset = float(np.ptp(constant)), float(abs(np.median(constant) - log_evidence))
    limit = 2 * rounding
    worst = max(spread, offset)
    if not np.isfinite(spread + limit):
        return Finding("density", "inconclusive", "this problem's log density overflows")
    if not spread <= limit:
        detail = f"log joint minus log posterior varies by {spread:.2g}; limit {limit:.1g}"
    elif not offset <= limit:
        detail = f"the log evidence is {offset:.2g} off PyMC's; limit {limit:.1g}"
    elif limit > COARSEST:
        detail = f"rounding alone can move this problem's log density by {limit:.1g}"
        return Finding("density", "inconclusive", detail, worst, limit)
    else:
        detail = f"matches PyMC's, log evidence included, to {worst:.1g}; limit {limit:.1g}"
    return Finding("density", right_if(worst <= limit), detail, worst, limit)
