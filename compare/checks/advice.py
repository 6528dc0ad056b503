"""What can be done about unhealthy chains depends on who ran them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Advice:
    ours: bool  # whether the sampler ran here
    remedy: str  # for poor mixing and divergences; it follows "or"

    @property
    def option(self) -> str:
        """How to ask for more draws."""
        return " (--draws)" if self.ours else ""


YOUR_SAMPLER = Advice(False, "take shorter steps, tune for longer, or reparameterise the model")
