from dataclasses import replace

import numpy as np
import pytest

from analytic import Model, Predictive, default_model
from compare import calibrate, nine_bases
from compare.calibration import closed_form_draws, sampler_draws
from compare.report import figures
from tests.conftest import SEED

MODEL, X, T = nine_bases()


@pytest.mark.parametrize("model", [MODEL, default_model(X, T, count=3)])
def test_calibration_passes(model):
    result = calibrate(model, X, 150, SEED)
    assert result.verdict == "agree"
    drawn = figures.ecdf_differences(result).axes[1].lines[0].get_ydata()
    assert np.array_equal(drawn[1:-1], result.details[1].uniformity.difference[0])


def beta_as_variance(side):
    return lambda m, x, t, seed: side(Model(m.basis, replace(m.prior, beta=1 / 9)), x, t, seed)


def test_calibration_finds_the_side_with_the_planted_error():
    result = calibrate(MODEL, X, 100, SEED, closed_form=beta_as_variance(closed_form_draws))
    assert (result.verdict, result.failing) == ("disagree", ["closed form"])
    result = calibrate(MODEL, X, 100, SEED, sampler=beta_as_variance(sampler_draws))
    assert (result.verdict, result.failing) == ("disagree", ["sampler"])


def test_the_log_likelihood_exposes_a_posterior_that_ignores_the_data():
    def prior(model, x, t, seed):
        return closed_form_draws(model, x[:0], t[:0], seed)

    result = calibrate(MODEL, X, 100, SEED, closed_form=prior, sampler=closed_form_draws)
    assert result.details[0].uniformity.outside[-1]


def test_bands_that_are_too_narrow_fail_calibration():
    def narrow(*arguments):
        w, _ = closed_form_draws(*arguments)
        return w.mean(0) + 0.1 * (w - w.mean(0)), None

    result = calibrate(MODEL, X, 600, SEED, closed_form=narrow, sampler=closed_form_draws)
    assert [finding.passed for finding in result.details[0].findings] == [False] * 3


def test_calibration_reads_the_closed_forms_own_bands(monkeypatch):
    interval = Predictive.interval
    monkeypatch.setattr(Predictive, "interval", lambda self, _: interval(self, 0.5))
    result = calibrate(MODEL, X, 100, SEED, sampler=lambda *a: closed_form_draws(*a))
    assert result.failing == ["closed form"]
