"""The operating system's window and the main loop."""

import os
import time
from contextlib import ExitStack

import pygame

from game.control.background_compiler import start_compiling
from game.core.errors import ArenaError
from game.draw import theme
from game.draw.sprites import load_sprite
from game.runtime.jit_context import is_interpreting
from game.runtime.stderr import suppress_stderr
from game.runtime.worker import WorkerProcess
from game.services.agents import AgentProvider
from game.services.training import Trainer
from game.ui.launch import LaunchRequest, open_initial_scenes
from game.ui.memory import configure_allocator
from game.ui.pauses import shorten_pauses
from game.ui.pygame_isolation import Clock, get_events, isolate_pygame
from game.ui.scene_stack import SceneStack

TITLE = "Kiko Arena"
FRAME_RATE = 60
MIN_WIDTH, MIN_HEIGHT = 800, 500
_PREFERRED_MIN_HEIGHT = 600
# The window is centered, so this leaves 50 pixels for its title bar and 50 for a task bar.
_RESERVED_DESKTOP_HEIGHT = 100
_DESKTOP_FRACTION = 0.8


def open_window(agent_provider: AgentProvider, trainer: Trainer, request: LaunchRequest) -> None:
    """Run the main loop until the window is closed."""
    app = App(agent_provider, trainer)
    try:
        app.open(request)
        while app.stack.scenes:
            app.run_frame(app.clock.get_time() / 1000)
            app.clock.tick(FRAME_RATE)
    finally:
        app.close()
    if app.stack.context.failure:
        raise app.stack.context.failure


class App:
    """Connects a window's event queue and surface to a scene stack."""

    def __init__(self, agent_provider: AgentProvider, trainer: Trainer) -> None:
        configure_allocator()
        shorten_pauses()
        self.window = _create_window()
        self.stack = SceneStack(self.window.get_surface(), agent_provider, trainer)
        self.clock = Clock()
        self._exit_stack = ExitStack()
        self._exit_stack.enter_context(isolate_pygame())
        self._exit_stack.enter_context(is_interpreting.set(True))
        self._compile_workers: list[WorkerProcess] | None = None
        self._is_full_screen, self._is_text_input_active = False, True
        self._text_input_rect: pygame.Rect | None = None

    def open(self, request: LaunchRequest) -> None:
        open_initial_scenes(self.stack.context, request)
        self.window.show()

    def run_frame(self, elapsed_seconds: float) -> bool:
        """Handle pending events, update the stack, and return whether a frame was drawn."""
        start_time = time.perf_counter()
        self._sync_window_state()
        if events := get_events():
            surface = self.window.get_surface()
            self.stack.resize(surface, density=surface.width / self.window.size[0])
        for event in events:
            self.stack.handle_event(event)
        if needs_redraw := self.stack.update(elapsed_seconds):
            self.stack.draw_within_budget(start_time)
            self.window.flip()
            self.stack.gamepads.open()  # after the first frame, since finding devices can be slow
        elif self._compile_workers is None and not self.stack.context.tasks:
            self._compile_workers = start_compiling(self.stack.context.agent_provider)
        return needs_redraw

    def close(self) -> None:
        self.stack.close()
        self.stack.gamepads.close()
        for worker in self._compile_workers or ():
            worker.kill()
        self.window.destroy()
        self._exit_stack.close()

    def _sync_window_state(self) -> None:
        # Text input is off outside text fields, or an input method would consume the game's keys.
        accepts_text = self.stack.scene.accepts_text_input
        if self._is_text_input_active != accepts_text:
            self._is_text_input_active = accepts_text
            (pygame.key.start_text_input if accepts_text else pygame.key.stop_text_input)()
        if self._text_input_rect != (rect := self.stack.get_text_input_rect()):
            self._text_input_rect = rect
            if rect:
                pygame.key.set_text_input_rect(rect)
        if self._is_full_screen != self.stack.context.full_screen:
            self._is_full_screen = not self._is_full_screen
            if self._is_full_screen:
                self.window.set_fullscreen(desktop=True)
            else:
                self.window.set_windowed()


def _create_window() -> pygame.Window:
    os.environ.setdefault("SDL_WINDOWS_DPI_AWARENESS", "permonitorv2")
    os.environ.setdefault("SDL_IME_SHOW_UI", "1")  # the input method's own candidate window
    if pygame.display.get_surface():  # the env that the command names has opened its own window
        pygame.display.quit()
    try:
        with suppress_stderr():
            pygame.display.init()
        # Without a display, SDL falls back to a headless driver. Accept one only if requested.
        driver = pygame.display.get_driver()
        if driver in ("offscreen", "dummy") and driver != os.environ.get("SDL_VIDEODRIVER"):
            raise pygame.error
        if driver == "x11":  # X11 blits directly; OpenGL would add latency and 100 MB
            os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
        size = get_initial_size(pygame.display.get_desktop_sizes()[0])
        window = pygame.Window(TITLE, size, resizable=True, allow_high_dpi=True, hidden=True)
    except pygame.error:
        raise ArenaError(
            "There is no display to open a window on. Run this on a desktop, "
            "or use a command that needs none, such as `arena eval`."
        ) from None
    window.minimum_size = MIN_WIDTH, MIN_HEIGHT
    window.set_icon(load_sprite("icon", 64, theme.PERSON))
    pygame.key.set_repeat(350, 50)
    return window


def get_initial_size(desktop_size: tuple[int, int]) -> tuple[int, int]:
    width, height = (round(length * _DESKTOP_FRACTION) for length in desktop_size)
    available_height = desktop_size[1] - _RESERVED_DESKTOP_HEIGHT
    height = max(MIN_HEIGHT, min(max(_PREFERRED_MIN_HEIGHT, height), available_height))
    return max(MIN_WIDTH, min(width, height * 16 // 10)), height
