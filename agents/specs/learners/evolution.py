"""The hyperparameters of the cross-entropy method."""

from typing import Annotated, ClassVar

from msgspec import Meta, field

from agents.specs.settings import (
    Count,
    TrainingSettings,
)
from game.core.errors import ArenaError


class EvolutionSettings(TrainingSettings, frozen=True, kw_only=True):
    uses_torch: ClassVar[bool] = False

    population_size: Annotated[
        int, Meta(ge=1, le=1000, description="Candidates per generation, with one episode each.")
    ] = field(name="population", default=24)
    elite_count: Annotated[
        Count, Meta(description="Candidates that the next distribution is fitted to.")
    ] = field(name="parents", default=5)
    initial_std: Annotated[
        float, Meta(ge=0, le=1000, description="Standard deviation of the first generation.")
    ] = field(name="spread", default=1.0)
    min_std: Annotated[
        float, Meta(ge=0, le=1000, description="Added to the standard deviation, against collapse.")
    ] = field(name="noise", default=0.05)
    observation_penalty: Annotated[
        float, Meta(ge=0, le=1000, description="Fitness penalty on the mean squared observation.")
    ] = field(name="calm", default=1.0)
    hidden_sizes: Annotated[
        tuple[Annotated[int, Meta(ge=1, le=256)], ...], Meta(description="Hidden layer widths.")
    ] = field(name="layers", default=())

    def __post_init__(self) -> None:
        if self.elite_count > self.population_size:
            raise ArenaError(
                f"parents must be at most population={self.population_size}, "
                f"not {self.elite_count}."
            )
