"""The hyperparameters of planning on a learned grid model of the dynamics."""

from typing import Annotated

from msgspec import Meta, field

from agents.specs.settings import (
    LearningRate,
    TrainingSettings,
)


class GridModelSettings(TrainingSettings, frozen=True, kw_only=True):
    grid_size: Annotated[
        int, Meta(ge=2, le=250, description="Cells per axis of the dynamics model.")
    ] = field(name="cells", default=80)
    hidden_sizes: Annotated[
        tuple[Annotated[int, Meta(ge=1, le=1024)], ...], Meta(description="Hidden layer widths.")
    ] = field(name="layers", default=(64, 64))
    update_count: Annotated[
        int, Meta(ge=1, le=100_000, description="Gradient steps per distillation of the plan.")
    ] = field(name="updates", default=2000)
    learning_rate: LearningRate = field(name="learning_rate", default=1e-2)

    def accepts_function(self, option_name: str) -> bool:
        return False  # the planner assumes the built-in observation and a constant step cost
