"""QR, and the data reduced by it: numerics that the closed form and the sampler both use."""
