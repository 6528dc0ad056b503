"""Does the closed form agree with sampling, and if not, why?

`run` is the whole comparison, in four steps:

1. `analytic.fit` gives the exact posterior.
2. `check_formula` confirms it against PyMC's log density, and judges any claim against it.
3. `mcmc.sample` draws from the same model, and `quantities.draws.examine` compares the draws
   with the exact answer.
4. `conclude` turns what was found about the two sides into a verdict, and says why.

`report/overlay.py` draws the result.
"""

from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

import mcmc
from analytic import InputError, Model, Posterior
from analytic.distributions import Distribution, Gaussian
from analytic.validation import Array
from compare.checks.bands import BandDraws, Bands
from compare.checks.chains import Health
from compare.checks.density import POINTS, check_density
from compare.checks.sampling import Resolution, SamplingChecks
from compare.findings import Blame, Finding, Outcome, Suspect, Verdict, verdict_of, worst
from compare.fit import Fit
from compare.inputs.claims import as_claim, with_points
from compare.inputs.traces import Names, Noise, Trace, to_trace
from compare.quantities.claim import judge_claim
from compare.quantities.draws import CheckedDraws, examine
from compare.quantities.problem import Claim, Problem
from compare.quantities.sampler_faults import largest_differences
from mcmc.draws import CHAINS, DRAWS, Draws

if TYPE_CHECKING:
    from compare.models.exact import ExactPosterior


def run(
    model: Model,
    x: ArrayLike,
    t: ArrayLike,
    claim: Any = None,
    trace: Any = None,
    seed: int | None = None,
    *,
    var: Names = None,
    noise: Noise = None,
    sampler: str = "nuts",
    draws: int = DRAWS,
    chains: int = CHAINS,
    form: str = "auto",
    cover: tuple[float, float] | None = None,
    progress: bool | None = None,
) -> "Comparison":
    """Solve the regression in closed form and by sampling, and compare the two.

    Args:
        model: a basis and a prior.
        x: the inputs, as for `analytic.fit`.
        t: the targets.
        claim: your own numbers, to be checked. A pair (m_N, S_N), or a dict with any of "m_N",
            "S_N", "a_N", "b_N" and "log_evidence"; and "x" with the "mean", "variance" or "sd"
            of a new observation there.
        trace: your own draws, in place of our sampler's. An array (chain, draw, M), a dict of
            arrays, the result of `pm.sample`, or paths.
        seed: for our sampler. `sampler`, `draws`, `chains`, `form` and `progress` go to it too:
            see `mcmc.sample`.
        var: the name of the weights in the trace, or several names to be joined in this order.
        noise: the name and kind of the noise in the trace, as in ("sigma", "sd"). The kinds are
            "sd", "variance" and "precision".
        cover: (low, high), to extend the range of x over which the bands are checked.

    Returns:
        A `Comparison`. Print it, or read `verdict`, `blame`, `suspects` and `explanation`.

    Raises:
        InputError: for bad data, an unknown key in the claim, or a trace that cannot be read.
    """
    if trace is None and (var or noise):
        raise InputError("var and noise name the variables of a trace, but none is given")
    problem = Problem.of(model, x, t)
    claim = {} if claim is None else as_claim(claim, problem.M)
    formula = check_formula(with_points(problem, claim), claim)
    if trace is None:
        trace = mcmc.sample(model, x, t, sampler, draws, chains, seed, form, progress)
    fitted = Fit(problem.exact, problem.x, problem.t, cover)
    bands = fitted.bands(formula.wrong_posterior)
    return compare_draws(problem, formula, trace, bands, fitted, var, noise)


def check(trace: Any, mean: ArrayLike, cov: ArrayLike, var: Names = None) -> "Comparison":
    """Are these draws from the Gaussian with this mean and covariance?

    Without a model there is no density check, so neither side is blamed; `run` has one.

    Args:
        trace: an array (chain, draw, M), a dict of arrays, the result of `pm.sample`, or paths.
        mean: shape (M,).
        cov: shape (M, M).
        var: the name of the weights in the trace, or several names to be joined in this order.

    Returns:
        A `Comparison`, with no bands and no `fit`.

    Raises:
        InputError: if the shapes differ, or `cov` is not symmetric positive definite.
    """
    claimed = Gaussian.from_moments(mean, cov)
    checked = examine(to_trace(trace, claimed.size, var, noise=None, noisy=False), claimed)
    return conclude(CheckedFormula(), checked, side="Claimed")


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The result of every check in this package. Print it, or show it in a notebook.

    Attributes:
        verdict: "agree", "disagree" or "inconclusive".
        explanation: the verdict in plain words. The first sentence is the headline.
        findings: what each check found.
        suspects: the likely mistakes, as sentences. Each has the mistake's `name`.
        blame: "formula" or "sampler", where it is known which side is at fault.
        claim: the numbers that were claimed, if any.
        answers: for each of those, "right", "wrong" or "inconclusive".

    Where draws were checked, these too, and the properties below:
        checked: all that was found about them.
        side: what to call the answer that they were compared with: "Exact" or "Claimed".
        draws: the sampler's own record, if `mcmc.sample` made them.
        fit: the data, and for `run` the exact posterior and whether it fits them.
        bands: the two predictive bands that were checked.

    From one function alone:
        posterior: the exact answer, from `check_model`.
        parts: the outcome of each part of an implementation, from `check_solution`.
        marks: a finding for each part on each problem, from `check_solution`.
        failing: the names of the sides that are not calibrated, from `calibrate`.
        details: the rest of what that function's report shows.
        picture: makes the PNG that a notebook shows under the explanation, from `check_numbers`.
    """

    verdict: Verdict
    explanation: list[str]
    findings: list[Finding]
    suspects: list[Suspect] = field(default_factory=list)
    blame: Blame | None = None
    claim: Claim = field(default_factory=dict)
    answers: Mapping[str, Outcome] = field(default_factory=dict)

    checked: CheckedDraws | None = None
    side: str = "Exact"
    draws: Draws | None = None
    fit: Any = None
    bands: BandDraws | None = None

    posterior: "ExactPosterior | None" = None
    parts: Mapping[str, Outcome] = field(default_factory=dict)
    marks: list[Finding] = field(default_factory=list)
    failing: list[str] = field(default_factory=list)
    details: Any = None
    picture: Callable[["Comparison"], bytes] | None = None

    @property
    def _checked(self) -> CheckedDraws:
        if self.checked is None:
            raise AttributeError("no draws were checked in this comparison")
        return self.checked

    @property
    def trace(self) -> Trace:
        """The draws that were checked."""
        return self._checked.trace

    @property
    def exact(self) -> Distribution:
        """What they were compared with."""
        return self._checked.exact

    @property
    def health(self) -> Health:
        """Effective sample sizes and R-hat."""
        return self._checked.health

    @property
    def sampling(self) -> SamplingChecks:
        """The z-scores behind the sampling checks."""
        return self._checked.sampling

    @property
    def resolution(self) -> Resolution | None:
        """The size of error that sampling could have missed; None if the draws are unusable."""
        return None if self._checked.obstacles else self.sampling.resolution

    @property
    def sampled_mean(self) -> Array:
        """Of the weights, shape (M,)."""
        return self.trace.w.mean(axis=(0, 1))

    @cached_property
    def sampled_cov(self) -> Array:
        """Of the weights, shape (M, M)."""
        centred = (self.trace.w - self.sampled_mean).reshape(-1, self.exact.size)
        return centred.T @ centred / max(len(centred) - 1, 1)

    def __repr__(self) -> str:
        checks = [f"  {finding}" for finding in self.findings]
        return "\n".join([f"Verdict: {self.verdict}", *self.explanation, *checks])

    def _repr_html_(self) -> str:
        def row(tag: str, *cells: str) -> str:
            tagged = [f'<{tag} style="text-align: left">{escape(cell)}</{tag}>' for cell in cells]
            return f"<tr>{''.join(tagged)}</tr>"

        lines = [f"<p><b>Verdict: {self.verdict}</b></p>"]
        lines += [f"<p>{escape(sentence)}</p>" for sentence in self.explanation]
        if self.picture:
            png = b64encode(self.picture(self)).decode()
            lines.append(
                f'<img alt="Both bands, over the draws\'" src="data:image/png;base64,{png}">'
            )
        lines += ["<table>", row("th", "Check", "Result", "Detail")]
        lines += [row("td", one.name, one.status, one.detail) for one in self.findings]
        return "\n".join([*lines, "</table>"])


@dataclass(frozen=True, eq=False)
class CheckedFormula:
    """What is known about the closed form, without any draws.

    Attributes:
        density: the density check; None if there is no model to take a density from.
        claim: the numbers that were claimed.
        claimed: a finding for each quantity among them.
        wrong_posterior: the posterior that a wrong claim describes, if it describes one.
    """

    density: Finding | None = None
    claim: Claim = field(default_factory=dict)
    claimed: Sequence[Finding] = ()
    wrong_posterior: Posterior | None = None

    @property
    def outcome(self) -> Outcome:
        """A formula stands unless something speaks against it."""
        fails_density = self.density is not None and self.density.outcome == "wrong"
        return "wrong" if fails_density else worst(["right", *(f.outcome for f in self.claimed)])

    def named(self, outcome: Outcome) -> str:
        """The claimed quantities that have this outcome, as a list in words."""
        return ", ".join(finding.name for finding in self.claimed if finding.outcome == outcome)


def check_formula(problem: Problem, claim: Claim) -> CheckedFormula:
    """Confirm our answer by PyMC's density, and then judge the claim against that answer.

    The density check itself is sharp enough to fail a right claim for its last digits.
    """
    ours = density_of(problem.exact, problem.x, problem.t)
    if not claim or ours.outcome == "wrong":
        return CheckedFormula(ours, claim)
    formula = CheckedFormula(ours, claim, judge_claim(problem, claim))
    if formula.outcome != "wrong":
        return formula

    wrong = {key: claim[key] for finding in formula.claimed for key in finding.expected}
    describes_posterior = wrong.keys() & {"m_N", "S_N", "S_N_inv", "a_N", "b_N"}
    if describes_posterior and (theirs := problem.with_posterior(wrong)):
        formula = replace(formula, wrong_posterior=theirs.exact)
        density = density_of(theirs.exact, problem.x, problem.t)
        if density.outcome == "wrong":
            return replace(formula, density=density)
        detail = "rounding hides the claim's error from this check"
        formula = replace(formula, density=Finding("density", "inconclusive", detail))
    elif describes_posterior:
        detail = "the claim describes no distribution, so it has no density"
        formula = replace(formula, density=Finding("density", "wrong", detail))
    if ours.outcome == "inconclusive" and not any(one.suspects for one in formula.claimed):
        return CheckedFormula(ours, claim, [_undecided(one) for one in formula.claimed])
    return formula


def _undecided(finding: Finding) -> Finding:
    """An accusation needs our own answer to be confirmed."""
    if finding.outcome != "wrong":
        return finding
    note = (
        f"The claim's {finding.name} and ours differ, but rounding leaves the density check "
        "unable to say which is right. Centre and scale x and t."
    )
    answers: dict[str, Outcome] = {
        key: "inconclusive" if outcome == "wrong" else outcome
        for key, outcome in finding.answers.items()
    }
    return replace(finding, outcome="inconclusive", answers=answers, notes=[note])


def density_of(posterior: Posterior, x: Array, t: Array) -> Finding:
    """The density check on a posterior and its log evidence, given the data behind them."""
    exact, M = posterior.distribution, len(posterior.m_N)
    with np.errstate(all="ignore"):
        # The identity holds at every point, so there is no luck in the choice of them. The far
        # draws of a vague Gamma prior are left out, since they overflow.
        points = exact.sample(100 * POINTS, seed=0)
        points = points[(np.abs(points - exact.mean) <= 1e3 * exact.scale).all(axis=1)][:POINTS]
        if len(points) < POINTS:
            detail = "the posterior is too vague to find points in"
            return Finding("density", "inconclusive", detail)
        joint = mcmc.log_joint(posterior.model, x, t, points[:, :M], points[:, M:])
        log_posterior = exact.log_density(points)
        return check_density(joint.value, joint.rounding, log_posterior, posterior.log_evidence)


def compare_draws(
    problem: Problem,
    formula: CheckedFormula,
    source: Any,
    exact_bands: Bands,
    fitted: Any,
    var: Names = None,
    noise: Noise = None,
) -> Comparison:
    """Compare the draws in `source` with the exact posterior, or with a wrong claim's.

    `exact_bands` are that posterior's, and `fitted` tells a figure where to draw them.
    """
    posterior, M = formula.wrong_posterior or problem.exact, problem.M
    trace = to_trace(source, M, var, noise, noisy=not problem.noise_is_known)
    rows = trace.values.reshape(-1, trace.values.shape[2])

    exact: Distribution = posterior.distribution
    if rows.shape[1] == len(exact.names):
        beta, left_out = posterior.distribution.noise_precision(rows), []
    else:
        exact, beta = posterior.distribution.weights, None
        left_out = ["the noise and the observation band, since no variable was read as the noise"]

    bands = BandDraws(exact_bands, rows[:, :M], beta)
    checked = examine(trace, exact, bands, problem=problem, explain=formula.outcome != "wrong")
    return conclude(
        formula,
        checked,
        left_out,
        side="Claimed" if formula.wrong_posterior else "Exact",
        draws=source if isinstance(source, Draws) else None,
        fit=fitted,
        bands=bands,
    )


def decide(
    formula: Outcome, density: Outcome, draws: Outcome, our_draws: bool
) -> tuple[Verdict, Blame | None]:
    """The verdict, and the side to blame. An accusation needs as much evidence as an acquittal.

    Args:
        formula: the outcome of the closed form.
        density: of the density check; "absent" without a model.
        draws: of the draws; "absent" if there are none.
        our_draws: whether our sampler made them.
    """
    if formula == "wrong":
        return "disagree", "formula"
    if draws == "wrong" and density == "inconclusive" and our_draws:
        return "inconclusive", None  # the rounding that blinds that check misleads our sampler too
    blame: Blame | None = "sampler" if draws == "wrong" and density == "right" else None
    return verdict_of([formula, draws]), blame


def conclude(
    formula: CheckedFormula,
    checked: CheckedDraws | None,
    left_out: Sequence[str] = (),
    **attributes: Any,
) -> Comparison:
    """The verdict on both sides, and its explanation.

    Args:
        formula: what was found about the closed form.
        checked: what was found about the draws, if there are any.
        left_out: what could not be checked. The headline of an "agree" lists it.
        attributes: any others that the `Comparison` has.
    """
    density = formula.density.outcome if formula.density else "absent"
    sampled, our_draws = (
        (checked.outcome, checked.trace.advice.ours) if checked else ("absent", False)
    )
    verdict, blame = decide(formula.outcome, density, sampled, our_draws)

    findings = [formula.density] if formula.density else []
    findings += [replace(one, name=f"claimed {one.name}") for one in formula.claimed]
    suspects = [suspect for one in formula.claimed for suspect in one.suspects]
    notes = [note for one in formula.claimed for note in one.notes]
    if checked:
        findings += checked.findings
        suspects += checked.suspects if verdict == "disagree" else []
        if formula.claimed and formula.outcome == "right":
            notes.insert(0, f"Right in the claim: {formula.named('right')}.")
        notes = [*checked.notes, *notes, checked.trace.reading]
        if checked.trace.divergences and not checked.trace.problems and formula.outcome != "wrong":
            notes.insert(0, largest_differences(checked.trace.values, checked.exact))

    suspects = list(dict.fromkeys(suspects))
    where = " in the sampler" if blame == "sampler" else ""
    headline, *rest = _headline(formula, checked, verdict, blame, left_out)
    if checked and (count := checked.trace.divergences):
        harmless = ", and did no harm that the checks can see" if verdict == "agree" else ""
        headline += f" {count:,} transition{'s' * (count > 1)} diverged{harmless}."
    explanation = [
        headline,
        *rest,
        *(f"Likely mistake{where}: {suspect}" for suspect in suspects),
        *filter(None, notes),
    ]
    answers = {key: outcome for one in formula.claimed for key, outcome in one.answers.items()}
    return Comparison(
        verdict,
        explanation,
        findings,
        suspects,
        blame,
        formula.claim,
        answers,
        checked,
        **attributes,
    )


def _headline(
    formula: CheckedFormula,
    checked: CheckedDraws | None,
    verdict: Verdict,
    blame: Blame | None,
    left_out: Sequence[str],
) -> list[str]:
    if blame == "formula":
        sentence = "The formula is at fault."
        if formula.density and formula.density.outcome == "wrong":
            sentence = (
                "The formula is at fault: it fails the density check, which uses no sampling."
            )
        wrong = formula.named("wrong")
        return [f"{sentence} Wrong in the claim: {wrong}." if wrong else sentence]
    if checked and verdict == "disagree":
        return [_how_draws_differ(checked, blame)]
    if checked and verdict == "agree":
        return [_how_draws_match(formula, checked, left_out), str(checked.sampling.resolution)]
    if verdict == "agree":
        return [f"Every answer is right: {formula.named('right')}."]

    reasons = []
    if unsure := [one for one in formula.claimed if one.outcome == "inconclusive"]:
        because = ": loss of numerical precision" if all(one.cause for one in unsure) else ""
        reasons.append(f"The claim's {formula.named('inconclusive')} cannot be judged{because}.")
    if checked and checked.outcome == "wrong":
        reasons.append(
            "Our draws differ from the closed form, but this problem loses so much numerical "
            "precision that neither can be trusted. Centre and scale x and t."
        )
    return [*reasons, *(checked.obstacles if checked else ())]


def _how_draws_match(
    formula: CheckedFormula, checked: CheckedDraws, left_out: Sequence[str]
) -> str:
    sentence, left_out = "The draws match the closed form to within Monte Carlo error.", [*left_out]
    if formula.density and formula.density.outcome == "inconclusive":
        left_out.append("the density, which rounding hides")
    if unread := checked.trace.unread:
        more = f" and {len(unread) - 6} more" if len(unread) > 6 else ""
        left_out.append(f"the trace's {', '.join(unread[:6])}{more}")
    return f"{sentence} Not checked: {'; '.join(left_out)}." if left_out else sentence


def _how_draws_differ(checked: CheckedDraws, blame: Blame | None) -> str:
    sentence = "The draws differ from the claim by more than Monte Carlo error."
    if blame == "sampler":
        sentence = (
            "The sampler is at fault: the formula passes the density check, and the draws differ."
        )
    ratios = checked.sampling.sd_ratio
    ends = [f"{end:.0%}" if end > 0.01 else "under 1%" for end in (ratios.min(), ratios.max())]
    sds = f"their sds are {' to '.join(dict.fromkeys(ends))} of the closed form's"
    if ratios.max() < 0.98:
        return f"{sentence} They are too narrow: {sds}."
    if ratios.min() > 1.02:
        return f"{sentence} They are too wide: {sds}."
    return sentence
