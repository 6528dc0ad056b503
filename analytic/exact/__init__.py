"""The answer, in closed form. The sampler never imports this package."""
