"""A reference answer counts only once PyMC's density has confirmed it. A class shares each one."""

import numpy as np

import mcmc
from analytic.validation import Array
from compare.marking.exercises import Exercise
from compare.studies.judging import density_of


class References:
    """Raises RuntimeError, a fault of this program, if PyMC contradicts the closed form."""

    def __init__(self) -> None:
        self._confirmed: set[tuple[object, ...]] = set()

    def confirm_posterior(self, exercise: Exercise) -> None:
        """The posterior and the log evidence: ln p(t, w) - ln p(w | t) = ln p(t) for every w."""
        if self._is_new(exercise):
            density = density_of(exercise.exact, exercise.Phi, exercise.t)
            if density.passed is False:
                raise RuntimeError(f"a reference answer fails the density check: {density.detail}")

    def confirm_predictive(self, exercise: Exercise) -> None:
        """At each new point: ln p(t* | t) = ln p(t, t*, w) - ln p(w | t, t*) - ln p(t)."""
        self.confirm_posterior(exercise)
        if not self._is_new(exercise, exercise.Phi_new):
            return
        exact = exercise.exact
        predictive = exact.predict(exercise.Phi_new)
        t_new = predictive.mean + 2 * predictive.scale  # where both moments move the density
        claimed = np.log(predictive.pdf(t_new))
        for phi, t, log_density in zip(exercise.Phi_new, t_new, claimed, strict=True):
            after = exact.update(phi[None], [t])
            draw = after.distribution.sample(1, seed=0)
            data = np.vstack([exercise.Phi, phi]), np.append(exercise.t, t)
            joint = mcmc.log_joint(exact.model, *data, draw[:, : len(phi)], draw[:, len(phi) :])
            by_pymc = joint.value[0] - after.distribution.log_density(draw)[0] - exact.log_evidence
            if not abs(by_pymc - log_density) <= 1e-7 + 10 * joint.rounding:
                raise RuntimeError(
                    f"a reference prediction is {by_pymc - log_density:.2g} off PyMC's"
                )

    def _is_new(self, exercise: Exercise, *more: Array) -> bool:
        arrays = [array.tobytes() for array in (exercise.Phi, exercise.t, *more)]
        key = (exercise.kind, exercise.alpha, exercise.beta, *arrays)
        is_new = key not in self._confirmed
        self._confirmed.add(key)
        return is_new
