"""The question: basis, prior and data. Shared by the closed form and the sampler."""
