"""Synthesized sound effects. Playback is a no-op without an audio device."""

from contextlib import suppress
from functools import cached_property

import numpy as np
import pygame

from game.runtime.stderr import suppress_stderr

_SAMPLE_RATE = 44_100
_VOLUME_EXPONENT = 1.5  # so that equal steps of the volume sound about equal
# name -> (amplitude, [(start frequency in Hz, end frequency in Hz, duration in seconds), ...])
_SOUND_EFFECTS = {
    "tick": (0.06, [(880, 880, 0.03)]),
    "step": (0.08, [(300, 360, 0.05)]),
    "collect": (0.22, [(660, 660, 0.05), (990, 990, 0.12)]),
    "hit": (0.25, [(240, 620, 0.07), (780, 780, 0.12)]),
    "bump": (0.25, [(150, 100, 0.10)]),
    "lose": (0.25, [(330, 310, 0.12), (262, 247, 0.12), (196, 165, 0.30)]),
    "win": (0.22, [(523, 523, 0.10), (659, 659, 0.10), (784, 784, 0.10), (1047, 1047, 0.35)]),
}


class AudioPlayer:
    def open(self) -> None:
        """Initialize the mixer eagerly, so that a game's first sound does not stall a frame."""
        _ = self._sounds

    def play(self, name: str, volume: float) -> None:
        """Play the effect `name` at `volume`, from 0 to 1."""
        if sound := self._sounds.get(name):
            sound.set_volume(volume**_VOLUME_EXPONENT)
            sound.play()

    @cached_property
    def _sounds(self) -> dict[str, pygame.Sound]:
        with suppress(pygame.error), suppress_stderr():
            pygame.mixer.init(_SAMPLE_RATE, size=-16, channels=1, buffer=512, allowedchanges=0)
            return {name: _synthesize_sound(*effect) for name, effect in _SOUND_EFFECTS.items()}
        return {}


def _synthesize_sound(amplitude: float, notes: list[tuple[int, int, float]]) -> pygame.Sound:
    waveforms = []
    for start_hz, end_hz, seconds in notes:
        progress = np.linspace(0, 1, int(seconds * _SAMPLE_RATE))
        phase = np.cumsum(start_hz + (end_hz - start_hz) * progress) * 2 * np.pi / _SAMPLE_RATE
        envelope = np.minimum(progress * 20, 1) * (1 - progress) ** 2  # zero at both ends: no click
        waveforms.append((np.sin(phase) + 0.25 * np.sin(2 * phase)) * envelope)
    return pygame.Sound(buffer=(np.concatenate(waveforms) * amplitude * 32_767).astype(np.int16))
