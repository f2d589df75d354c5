"""Gymnasium's render modes, for single and batched envs."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from game.core.errors import make_unknown_value_error
from game.core.spec import GameSpec

if TYPE_CHECKING:
    from game.draw.render import Renderer

RENDER_MODES = ["human", "rgb_array", "ansi"]


@contextmanager
def disable_pygame_quit() -> Iterator[None]:
    """Make pygame's `quit` functions no-ops. Envs call them in `close()`, closing every window."""
    modules = filter(None, map(sys.modules.get, ("pygame", "pygame.display")))
    originals = [(vars(module), module.quit) for module in modules]
    for namespace, _ in originals:
        namespace["quit"] = lambda: None
    try:
        yield
    finally:
        for namespace, original in originals:
            namespace["quit"] = original


class EnvRenderer:
    """Picklable: a copy creates a new renderer and window."""

    def __init__(self, mode: str | None) -> None:
        if mode is not None and mode not in RENDER_MODES:
            raise make_unknown_value_error("render_mode", mode, RENDER_MODES)
        self._mode = mode
        self._renderer: Renderer | None = None

    def __reduce__(self) -> tuple[type, tuple[str | None]]:
        return EnvRenderer, (self._mode,)

    def render(self, spec: GameSpec, state: Any) -> Any:
        if self._mode is None:
            return None
        if self._mode == "ansi":
            return str(state)
        if self._renderer is None:
            from game.draw.render import Renderer  # pygame is slow to import

            self._renderer = Renderer(spec)
        if self._mode == "human":
            return self._renderer.show(state)
        return self._renderer.render_frame(state)

    def close(self) -> None:
        if self._renderer:
            self._renderer.close()
            self._renderer = None
