"""Runs that bring the closed form, the sampler and the checks together."""
