import numpy as np

from compare import race
from compare.report import figures
from compare.report.pages.teaching import ADVI_MEANS, race_page
from tests.conftest import SEED, sine


def test_the_race():
    entries = race(*sine(20, seed=0), draws=1000, seed=SEED)
    verdicts = {entry.name: entry.comparison.verdict for entry in entries}
    assert verdicts == {
        "exact": "agree",
        "nuts": "agree",
        "metropolis": "inconclusive",
        "advi": "disagree",
    }
    advi = entries[-1].comparison
    assert "too narrow" in advi.explanation[0]
    assert np.isnan(advi.health.rhat).all()
    # Mean-field's sds are those of each weight given the rest (PRML 10.1.2).
    Phi = advi.fit.posterior.model.basis(advi.fit.x)
    conditional = (0.1 + 9 * (Phi**2).sum(axis=0)) ** -0.5
    np.testing.assert_allclose(advi.trace.w.std(axis=(0, 1)), conditional, rtol=0.15)

    exact = entries[0].comparison
    error = (exact.sampled_mean - exact.exact.mean) / exact.exact.scale
    last = figures.race_errors(entries).axes[0].lines[0].get_xydata()[-1]
    np.testing.assert_allclose(last, [4000, np.sqrt(np.mean(error**2))])
    assert len(figures.race_paths(entries).axes[2].lines[0].get_xdata()) == 150

    *_, reasons, errors = race_page(entries, []).sections
    assert reasons.paragraphs[-2] == f"ADVI: {advi.explanation[0]}"
    assert "crosscheck run --sampler" in reasons.paragraphs[-1]  # `samplers` has no --form
    assert errors.paragraphs == [ADVI_MEANS]
    assert not race_page(entries[:2], []).sections[-1].paragraphs
