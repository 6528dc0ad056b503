"""The worked examples, and the numbers behind the figures and the sampler race."""
