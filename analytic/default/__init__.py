"""A model derived from the data, for users who bring none.

1. Candidates. Gaussians lie one width apart, with 1 to 410 gaps across the data. Up to 64 are
   always tried, given half as many rows. Finer ones are tried while the evidence rises, or while
   the periodogram of the residuals has a peak.
2. Several widths in one. A wide Gaussian is a smooth sum of narrow ones, so a prior that
   correlates neighbouring weights acts as wider Gaussians would, and adds no weights. Each
   candidate is scored with its own width alone, and with all its doublings, their variances
   growing as the width to the power 1, 2, 3 or 5; each of these at many scales.
3. An average, not a winner. Each width gets its posterior mean variance over all of those.
   The single best would forget its rivals, and its curve band would be too narrow.
4. The basis has the posterior median number of gaps. Below 64 it goes a step finer, and it has
   at least 11. Each weight gains a variance of its own, 10 / N of the noise variance and at most a
   quarter of it, for detail that the noise hides. Weights beyond the data also gain a random walk.
5. The intercept (at the mean of t) and the trend get 100 times the variance of t.
6. The noise has a Gamma prior with a_0 = 1. It expects about twice the sd that the search
   found, because a fit that chose its own basis understates the noise. The search resolves noise
   down to about 1e-7 of the sd of t.

Above 16,384 rows the search sees 8,192 local averages; the fit itself sees every row. Other kinds
of basis, and `--alpha`, have independent weights, and take the size with the best evidence under
a prior of 1 / M^2.
"""
