"""The adjustable speed at which agents and replays play."""

MAX_STEP_RATE = 1e7  # steps per second
_FACTORS = (0.25, 0.5, 1, 2, 4, 8, 16, 64, None)  # None is MAX_STEP_RATE


class PlaybackSpeed:
    def __init__(self, base_step_rate: float) -> None:
        self.is_paused = False
        self.base_step_rate = base_step_rate
        self._index = _FACTORS.index(1)

    @property
    def factor(self) -> float | None:
        """The multiple of `base_step_rate`, or None at the maximum speed."""
        return _FACTORS[self._index]

    @property
    def step_rate(self) -> float:
        return MAX_STEP_RATE if self.factor is None else self.base_step_rate * self.factor

    @property
    def is_audible(self) -> bool:
        """Whether steps are far enough apart to play a sound for each."""
        return self.step_rate <= 2 * self.base_step_rate

    def toggle_pause(self) -> None:
        self.is_paused = not self.is_paused

    def change_factor(self, index_offset: int) -> None:
        self._index = max(0, min(self._index + index_offset, len(_FACTORS) - 1))
