"""How a posterior shows itself in a notebook."""

from analytic.exact.predictive import Predictive


def posterior_html(weights: Predictive, N: int, log_evidence: float) -> str:
    rows = "".join(
        f"<tr><th>w<sub>{j}</sub></th><td>{mean:.4g}</td><td>{sd:.3g}</td>"
        f"<td>{low:.4g} to {high:.4g}</td></tr>"
        for j, (mean, sd, low, high) in enumerate(
            zip(weights.mean, weights.sd, *weights.interval(0.95), strict=True)
        )
    )
    return (
        f"<p><b>Exact posterior</b> from N = {N:,} points; log evidence {log_evidence:.6g}</p>"
        "<table><tr><th></th><th>m<sub>N</sub></th><th>sd</th><th>95% interval</th></tr>"
        f"{rows}</table>"
    )
