"""How a posterior shows itself in a notebook."""

from analytic.spec.validation import Array


def posterior_html(weights: Array, N: int, log_evidence: float) -> str:
    """`weights` has a row for each weight: its mean, its sd, and the ends of its 95% interval."""
    rows = "".join(
        f"<tr><th>w<sub>{j}</sub></th><td>{mean:.4g}</td><td>{sd:.3g}</td>"
        f"<td>{low:.4g} to {high:.4g}</td></tr>"
        for j, (mean, sd, low, high) in enumerate(weights)
    )
    return (
        f"<p><b>Exact posterior</b> from N = {N:,} points; log evidence {log_evidence:.6g}</p>"
        "<table><tr><th></th><th>m<sub>N</sub></th><th>sd</th><th>95% interval</th></tr>"
        f"{rows}</table>"
    )
