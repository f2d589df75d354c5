"""The scene stack: dispatches events to the top scene, updates it and draws it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from weakref import WeakSet

import pygame

from game.core.env_errors import EnvError
from game.draw import theme
from game.draw.keys import clear_layout_cache, get_control_key_name, get_key_name
from game.draw.layout import LINE_SPACING, LayoutPainter
from game.draw.surface_cache import RenderBudget, surface_cache
from game.services.agents import AgentProvider
from game.services.training import Trainer
from game.ui.context import AppContext
from game.ui.input.gamepads import Gamepads
from game.ui.input.router import InputRouter
from game.ui.memory import trim_heap
from game.ui.scene import Scene
from game.ui.tasks import Task
from game.ui.widgets.base import Widget, draw_outlined_box
from game.ui.widgets.controls import FOOTER_HEIGHT, build_footer

# Clamps the time step, so that a slow frame cannot advance a game past what was displayed.
MAX_FRAME_SECONDS = 0.05
# After a scene change, pictures that are not cached appear over several frames.
RENDER_BUDGET_SECONDS = 0.008
MAX_INCOMPLETE_FRAME_COUNT = 30
_DIALOG_BACKGROUND_MULTIPLIER = (70, 70, 70)
_MAX_NOTICE_WIDTH, _MAX_NOTICE_LINE_COUNT = 800, 4
_AXIS_EVENTS = (pygame.CONTROLLERAXISMOTION, pygame.JOYAXISMOTION)
_CONTROL_MODIFIERS = pygame.KMOD_CTRL | pygame.KMOD_GUI


class SceneStack:
    """Implements `Navigator` for its `context`. It draws to a surface and needs no window."""

    def __init__(
        self, surface: pygame.Surface, agent_provider: AgentProvider, trainer: Trainer
    ) -> None:
        self.scenes: list[Scene] = []
        self.context = AppContext(self, agent_provider, trainer)
        self._router = InputRouter(self.context, self.scenes)
        self.gamepads = Gamepads(self._router)
        self._pointer = (0.0, 0.0)
        self._incomplete_frame_count: int | None = None  # None once the scene is drawn in full
        self._loading_tasks = WeakSet[Task]()  # those that ran when the top scene was shown
        self._size = surface.size
        self.resize(surface)

    @property
    def scene(self) -> Scene:
        """The scene that has the input: the gamepad's action menu, or else the top scene."""
        return self._router.scene

    def push(self, scene: Scene) -> None:
        trim_heap()
        self._router.close_menu()
        self.scenes.append(scene)
        self._show_top_scene()

    def pop(self) -> None:
        self._close_top_scene()
        self._show_top_scene()

    def replace(self, scene: Scene) -> None:
        self._close_top_scene()
        self.push(scene)

    def close(self) -> None:
        while self.scenes:
            with self.context.report_errors():
                self._close_top_scene()

    def resize(self, surface: pygame.Surface, density: float = 1) -> None:
        """Draw to `surface`. `density` is pixels per mouse coordinate: 2 on a Retina display."""
        if surface.size != self._size:
            self._size, self._incomplete_frame_count = surface.size, 0
        self.context.painter, self._density = LayoutPainter(surface), density
        surface_cache.fit_to_window(surface)
        self.context.needs_redraw = True

    def get_text_input_rect(self) -> pygame.Rect | None:
        """Return the top scene's `text_input_area` in window coordinates."""
        if not (area := self.scene.text_input_area):
            return None
        return pygame.Rect([n / self._density for n in self.context.painter.to_pixels(area)])

    def handle_event(self, event: pygame.Event) -> None:
        if not self.scenes:
            return
        # A stick at rest sends events too. The keys that they cause request their own redraw.
        self.context.needs_redraw |= event.type not in _AXIS_EVENTS
        with self._report_errors():
            match event.type:
                case pygame.QUIT | pygame.WINDOWCLOSE:
                    self.close()
                case pygame.KEYDOWN if self._handle_control_key(event):
                    pass
                case pygame.KEYDOWN if key := get_key_name(event):
                    self._router.press_key(key)
                case pygame.KEYUP if key := get_key_name(event):
                    self._router.release_key(key)
                case pygame.TEXTINPUT:
                    self.scene.on_text_input(event.text)
                case pygame.TEXTEDITING:
                    self.scene.on_text_editing(event.text, event.start, event.length)
                case pygame.DROPFILE:
                    self.scene.on_file_dropped(Path(event.file))
                case pygame.KEYMAPCHANGED:
                    clear_layout_cache()
                case pygame.WINDOWFOCUSLOST:
                    self.gamepads.release_all()
                    self.context.key_presses.clear()
                    self.scene.on_focus_lost()
                case pygame.MOUSEMOTION if getattr(event, "rel", None) == (0, 0):
                    pass  # a window that opens under the pointer must keep its default focus
                case pygame.MOUSEMOTION | pygame.MOUSEBUTTONDOWN:
                    self._handle_mouse_event(event)
                    self.context.is_pad_active &= event.type == pygame.MOUSEMOTION
                case _:
                    self.gamepads.handle_event(event)

    def update(self, elapsed_seconds: float) -> bool:
        """Advance by `elapsed_seconds` and return whether the frame must be redrawn."""
        context = self.context
        for task in [task for task in context.tasks if not task.is_alive()]:
            context.tasks.remove(task)
            context.needs_redraw = True
            if task in self._loading_tasks:  # after a later task, a moving board would flicker
                self._incomplete_frame_count = 0
            task.run_callback()
        frame_seconds = min(elapsed_seconds, MAX_FRAME_SECONDS)
        with self._report_errors():
            self.gamepads.update(frame_seconds)
        if not self.scenes:
            return False
        with self._report_errors():
            context.needs_redraw |= self.scene.update(frame_seconds)
        context.notify(context.ledger.pop_notice())
        notices = {
            text: remaining_seconds - elapsed_seconds
            for text, remaining_seconds in context.notices.items()
            if remaining_seconds > elapsed_seconds
        }
        needs_redraw = context.needs_redraw or len(notices) < len(context.notices)
        context.notices, context.needs_redraw = notices, False
        return needs_redraw and bool(self.scenes)

    def draw_within_budget(self, start_time: float) -> None:
        """Draw the frame that began at `start_time`. Pictures may be left to the next frames."""
        context, frame_count = self.context, self._incomplete_frame_count
        if frame_count is not None and frame_count < MAX_INCOMPLETE_FRAME_COUNT:
            deadline = start_time + RENDER_BUDGET_SECONDS
            context.render_budget = RenderBudget(deadline, may_overrun=frame_count > 0)
        self.draw()
        budget, context.render_budget = context.render_budget, None
        is_incomplete = bool(budget and budget.is_exceeded)
        self._incomplete_frame_count = (frame_count or 0) + 1 if is_incomplete else None
        context.needs_redraw |= is_incomplete

    def draw(self) -> None:
        painter = self.context.painter
        painter.surface.fill(theme.FRAME)
        if self.scene.is_dialog:
            next(scene for scene in reversed(self.scenes) if not scene.is_dialog).draw(painter)
            painter.surface.fill(_DIALOG_BACKGROUND_MULTIPLIER, special_flags=pygame.BLEND_RGB_MULT)
        self.scene.draw(painter)
        painter.draw_box(painter.bounds.take_bottom(FOOTER_HEIGHT), theme.PANEL, 0)
        for widget in self.build_footer():
            widget.draw(painter, widget.area.collidepoint(self._pointer))
        _draw_notices(painter, self.context.notices)

    def build_footer(self) -> list[Widget]:
        return build_footer(self.context.painter, self._router.get_footer_bindings())

    @contextmanager
    def _report_errors(self) -> Iterator[None]:
        """Pass an EnvError to the top scene, and show any other ArenaError as a notice."""
        with self.context.report_errors():
            try:
                yield
            except EnvError as error:
                if not self.scenes:
                    raise
                self.scenes[-1].on_env_error(error)

    def _show_top_scene(self) -> None:
        if self.scenes:
            self._incomplete_frame_count = 0
            with self._report_errors():
                self.scene.on_show()
            self._loading_tasks = WeakSet(self.context.tasks)

    def _close_top_scene(self) -> None:
        self._router.close_menu()
        scene = self.scenes.pop()
        scene.task_runner.active = False
        scene.on_close()

    def _handle_control_key(self, event: pygame.Event) -> bool:
        """Return whether `event` is a combination with Ctrl or Cmd, and was consumed."""
        if not event.mod & _CONTROL_MODIFIERS or self.scene.is_composing:
            return False
        if self.scene.on_control_key(get_control_key_name(event)):
            return True
        if is_paste := get_key_name(event) == "v":
            self.scene.paste_text()
        return is_paste

    def _handle_mouse_event(self, event: pygame.Event) -> None:
        pixel = pygame.Vector2(event.pos) * self._density
        point = self._pointer = self.context.painter.to_units(pixel)
        topmost_first = reversed(self.scene.get_widgets() + self.build_footer())
        widget = next((widget for widget in topmost_first if widget.area.collidepoint(point)), None)
        if not widget:
            return
        self.scene.focus = widget.name or self.scene.focus
        if event.type == pygame.MOUSEMOTION and event.buttons[2]:
            widget.handle_right_drag(point)
        elif event.type == pygame.MOUSEMOTION:
            widget.handle_hover(point, is_dragging=bool(event.buttons[0]))
        elif event.button == pygame.BUTTON_LEFT:
            widget.handle_click(point)
        elif event.button == pygame.BUTTON_RIGHT:
            widget.handle_right_click(point)
        elif event.button in (pygame.BUTTON_WHEELUP, pygame.BUTTON_WHEELDOWN):
            widget.handle_scroll(1 if event.button == pygame.BUTTON_WHEELDOWN else -1)


def _draw_notices(painter: LayoutPainter, notices: dict[str, float]) -> None:
    """Draw `notices` at the top of the window, where they cover no button."""
    area = painter.bounds.inset(0, 12)
    for text in notices:
        width = min(painter.measure_text(text, theme.BODY) + 4, _MAX_NOTICE_WIDTH)
        line_count = min(len(painter.wrap_text(text, theme.BODY, width)), _MAX_NOTICE_LINE_COUNT)
        height = line_count * theme.BODY * LINE_SPACING + 24
        box = area.take_top(height, 8).center_region(width + 40, height)
        draw_outlined_box(painter, box, theme.GOLD, theme.RADIUS)
        painter.draw_paragraph(text, box.inset(20, 12), centered=True)
