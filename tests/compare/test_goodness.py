"""The sentence on fit. benchmarks/fit_sentence.py measures the rates that these tests rely on."""

from pathlib import Path

import numpy as np
import pytest

from analytic import default_model, fit
from analytic.predictive import Predictive
from benchmarks.fit_sentence import FLAWED, RIGHT, flaws
from compare import Fit, nine_bases, read_table, twelve_bases
from compare.checks import goodness as goodness_module
from compare.checks.goodness import assess_fit

CASES = Path(__file__).parent / "tables"


def goodness(x, t):
    return Fit(fit(default_model(x, t), x, t), x, t).goodness


def judged(z, x, inputs=None):
    return assess_fit(Predictive(np.zeros(len(z)), np.ones(len(z))), z, x, inputs)


@pytest.mark.parametrize("example", [nine_bases, twelve_bases])
def test_the_examples_bands_are_too_wide(example):
    model, x, t = example()
    assert Fit(fit(model, x, t), x, t).goodness.flaw == "too wide"


def test_each_flaw_is_named(rng):
    """At N = 5,000 each flaw's threshold of size is over 6 standard errors from both cases."""
    x, z = np.linspace(0, 1, 5000), rng.standard_normal(5000)
    cases = [
        (None, z),
        ("too narrow", 2 * z),
        ("too wide", z / 2),
        ("pattern", 0.7 * z + np.sin(20 * x)),
        ("pattern", 0.7 * z + np.sin(2 * np.pi * np.arange(5000) / 7)),
        ("uneven noise", z * np.where(x < 0.5, 0.2, 1.4)),
        ("outliers", np.where(np.abs(z) > 1.6, 2.8 * np.sign(z), 0.5 * z)),
        ("outliers", np.where(np.arange(5000) % 100, z, 20)),  # the rms is over 2, all the same
        ("outliers", np.where(np.arange(5000) % 50, z / 10, 4)),  # and here it is under 0.6
        ("not Gaussian", np.sign(z)),  # the right rms, but no point inside the 50% band
    ]
    assert [judged(t, x).flaw for _, t in cases] == [flaw for flaw, _ in cases]


def test_a_slight_flaw_is_not_named_however_sure(rng):
    x = np.linspace(0, 1, 200_000)
    z = 1.05 * rng.standard_t(30, len(x)) * (0.95 + 0.1 * x) + 0.1 * np.sin(20 * x)
    assert judged(z, x).flaw is None


@pytest.mark.parametrize("name", FLAWED)
def test_clear_flaws_are_named(rng, name):
    """At a rate of 90%, fewer than 6 of 12 are named for 1 seed in 20,000."""
    flaw, case = FLAWED[name]
    assert flaws(case, 12, rng)[flaw] >= 6


def test_right_models_are_seldom_faulted(rng):
    """At a rate of 2%, over 4% of 800 are faulted for under 1 seed in 5,000."""
    cases = [case for name, case in RIGHT.items() if "own prior" in name]
    assert len(cases) == 8
    assert sum(100 - flaws(case, 100, rng)[None] for case in cases) <= 32


@pytest.mark.parametrize("inputs", [1, 3])
def test_the_order_of_rows_changes_nothing(rng, monkeypatch, inputs):
    monkeypatch.setattr(goodness_module, "MOST_ROWS", 50)
    x = rng.integers(0, 4, (120, inputs)).astype(float).squeeze()
    t = x.reshape(120, -1).sum(axis=1) + rng.standard_normal(120)
    first = goodness(x, t)
    for order in (np.argsort(t), np.argsort(np.abs(first.residuals)), rng.permutation(120)):
        assert goodness(x[order], t[order]).sentence == first.sentence


@pytest.mark.parametrize(
    ("file", "x", "flaw", "words"),
    [
        ("spikes.csv", ["week"], "outliers", "heavier tails"),
        ("interaction.csv", ["a", "b", "c"], "pattern", "the product of inputs 2 and 3"),
        ("ties_as_drawn.csv", ["dose"], None, "No flaw was found"),
        ("ties_sorted.csv", ["dose"], None, "No flaw was found"),
    ],
)
def test_sample_tables(file, x, flaw, words):
    data = read_table(CASES / file, x, "y")
    found = goodness(data.x, data.t)
    assert found.flaw == flaw
    assert words in found.sentence


def test_the_input_at_fault_is_named(rng):
    inputs, z = rng.uniform(-1, 1, (5000, 3)), rng.standard_normal(5000)
    a, b, c = inputs.T
    assert "square of input 2" in judged(0.7 * z + 2 * (b**2 - 1 / 3), a + b, inputs).sentence
    assert "values of input 3" in judged(0.7 * z + np.sin(12 * c), a + b, inputs).sentence
    assert "not constant" in judged(z * (1 + 0.7 * c), a + b, inputs).sentence


def test_degenerate_errors_are_judged_without_a_warning(recwarn):
    signs = np.resize([-1.0, 1.0], 40)
    inputs = np.column_stack([signs, np.ones(40)])
    assert judged(np.zeros(40), np.arange(40.0)).flaw == "too wide"
    assert judged(np.ones(40), np.zeros(40), inputs).flaw == "not Gaussian"
    assert "too few points" in judged(signs[:3], np.arange(3.0)).sentence
    assert not recwarn


def test_fits_is_not_said_beside_a_band_that_is_far_off():
    found = judged(
        np.array([0.1, -0.3, 0.6, -0.5, 0.2, -0.6, 0.4, -0.2, 0.5, 2.2]), np.arange(10.0)
    )
    assert (found.coverage[0.5], found.flaw) == (0.9, None)
    assert "too few points" in found.sentence
