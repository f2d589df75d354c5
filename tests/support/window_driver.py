"""Drives the scene stack with synthetic input events, without a display or a real-time clock."""

import os
import random
import time

import pygame

from agents.services.provider import LocalAgentProvider
from agents.services.trainer import SubprocessTrainer
from game.catalog import find_game
from game.ui.input.gamepads import AXIS_MAX, BUTTON_NAMES, TRIGGER_NAMES
from game.ui.launch import LaunchRequest, open_initial_scenes
from game.ui.pygame_isolation import get_events
from game.ui.scene_stack import SceneStack

FRAME_SECONDS = 1 / 60
_SDL_KEY_NAMES = {"enter": "RETURN", "esc": "ESCAPE", ".": "PERIOD", ",": "COMMA"}
_SDL_KEY_NAMES |= {"+": "EQUALS", "-": "MINUS"}
_SDL_KEY_NAMES |= {";": "SEMICOLON", "numenter": "KP_ENTER"}
_SDL_KEY_NAMES |= {f"num{digit}": f"KP_{digit}" for digit in range(10)}
_PAD_BUTTONS = {name: button for button, name in BUTTON_NAMES.items()}
_PAD_TRIGGERS = {name: axis for axis, name in TRIGGER_NAMES.items()}
_FUZZ_PAD_CONTROLS = [*_PAD_BUTTONS, *_PAD_TRIGGERS, *["left", "right", "up", "down", "a", "y"] * 3]
_FUZZ_KEYS = [
    *[";", "delete", "num4", "num8", "num7", "num3", "numenter"],
    *"abcdefghjklmnopqrstuvwxz12345.,+-",
    *["space", "tab", "backspace", "home", "end", "f11", "esc", "esc"],
    *["left", "right", "up", "down", "enter"] * 6,
]
_FUZZ_TEXTS = ["a", " ", "=1+1", "[bold]x", "O'Neil", "../x", "Zoë", "李雷", "\t", "W" * 60]


class WindowDriver:
    """Methods that send input or advance time return the driver, for chaining."""

    def __init__(
        self, screen="menu", game=None, rules=None, size=(800, 600), trainer=None, **request_fields
    ):
        os.environ["SDL_VIDEODRIVER"] = "dummy"
        os.environ.setdefault("SDL_AUDIODRIVER", "dummy")
        pygame.display.init()
        get_events()  # SDL's queue is global, so it may hold an earlier test's device events
        trainer = trainer or SubprocessTrainer()
        self.stack = SceneStack(pygame.Surface(size), LocalAgentProvider(), trainer)
        spec = find_game(game) if game else None
        request = LaunchRequest(screen, spec, spec.rules(rules) if spec else {}, **request_fields)
        open_initial_scenes(self.context, request)

    @property
    def context(self):
        return self.stack.context

    @property
    def scene(self):
        return self.stack.scene

    @property
    def screen_name(self):
        """The top scene's class name, without the "Scene" suffix."""
        return type(self.scene).__name__.removesuffix("Scene")

    @property
    def is_loading(self):
        """Whether a background task or the top scene's worker process is running."""
        scenes = self.stack.scenes
        return bool(self.context.tasks or (scenes and getattr(self.scene, "is_loading", False)))

    def post_event(self, event_type, **attributes):
        pygame.event.post(pygame.Event(event_type, attributes))
        for event in get_events():
            self.stack.handle_event(event)

    def send_key_event(self, event_type, key_name, mod=0):
        """Send a KEYDOWN or KEYUP event for `key_name` on a QWERTY layout."""
        sdl_name = _SDL_KEY_NAMES.get(key_name, key_name.upper())
        keycode = getattr(pygame, f"K_{sdl_name}", None) or getattr(pygame, f"K_{key_name}")
        self.post_event(
            event_type, scancode=getattr(pygame, f"KSCAN_{sdl_name}"), key=keycode, mod=mod
        )

    def press_keys(self, key_names):
        """Press and release each of the space-separated `key_names`, without advancing time."""
        for key_name in key_names.split():
            self.send_key_event(pygame.KEYDOWN, key_name)
            self.send_key_event(pygame.KEYUP, key_name)
        return self

    def type_text(self, text):
        self.post_event(pygame.TEXTINPUT, text=text)
        return self

    def compose_text(self, text):
        """Send an input method's uncommitted `text`, with the cursor at its end."""
        self.post_event(pygame.TEXTEDITING, text=text, start=len(text), length=0)
        return self

    def set_pad_control(self, name, is_down, pad=0):
        """Press or release a button or trigger of the gamepad with the instance id `pad`."""
        if name in _PAD_TRIGGERS:
            self.move_axis(_PAD_TRIGGERS[name], is_down, pad)
        else:
            event_type = pygame.CONTROLLERBUTTONDOWN if is_down else pygame.CONTROLLERBUTTONUP
            self.post_event(event_type, instance_id=pad, button=_PAD_BUTTONS[name])
        return self

    def press_pad(self, control_names, pad=0):
        """Press and release each of the space-separated `control_names`."""
        for name in control_names.split():
            self.set_pad_control(name, True, pad).set_pad_control(name, False, pad)
        return self

    def move_axis(self, axis, deflection, pad=0):
        value = round(deflection * AXIS_MAX)
        self.post_event(pygame.CONTROLLERAXISMOTION, instance_id=pad, axis=axis, value=value)

    def move_stick(self, x, y, pad=0):
        """Move the left stick to (`x`, `y`), each from -1 to 1, without advancing time."""
        self.move_axis(pygame.CONTROLLER_AXIS_LEFTX, x, pad)
        self.move_axis(pygame.CONTROLLER_AXIS_LEFTY, y, pad)
        self.stack.update(0)
        return self

    def get_footer(self):
        """Return the footer's labels by caption."""
        return {key.binding.caption: key.binding.label for key in self.stack.build_footer()}

    def click(self, target):
        """Click `target`: a point in layout units, a widget name or a footer caption."""
        if isinstance(target, str):
            areas = {key.binding.caption: key.area for key in self.stack.build_footer()}
            areas |= {widget.name: widget.area for widget in self.scene.get_widgets()}
            target = areas[target].center
        scale = self.context.painter.scale
        return self.click_pixel(tuple(round(coordinate * scale) for coordinate in target))

    def click_pixel(self, point):
        self.post_event(pygame.MOUSEMOTION, pos=point, buttons=(0, 0, 0))
        self.post_event(pygame.MOUSEBUTTONDOWN, pos=point, button=pygame.BUTTON_LEFT)
        return self

    def wait_for_tasks(self):
        """Wait for all background work, without advancing game time."""
        self.stack.update(0)
        while self.is_loading:
            if self.context.tasks:
                self.context.tasks[0].join()
            else:
                time.sleep(0.01)
            self.stack.update(0)
        return self

    def close(self):
        self.stack.close()
        self.wait_for_tasks()

    def run_frame(self):
        self.stack.update(FRAME_SECONDS)

    def advance_time(self, seconds):
        """Advance game time by `seconds`."""
        for _ in range(round(seconds / FRAME_SECONDS)):
            self.run_frame()
        return self

    def wait_until(self, condition, seconds=300):
        """Advance game time until `condition`, a screen name or a predicate, is met."""
        predicate = (
            (lambda: self.screen_name == condition) if isinstance(condition, str) else condition
        )
        for _ in range(round(seconds / FRAME_SECONDS)):
            if predicate():
                return self.wait_for_tasks()
            self.wait_for_tasks().run_frame()
        raise TimeoutError(
            f"{condition!r} not met after {seconds} s: "
            f"screen={self.screen_name}, notices={self.context.notices}"
        )

    def return_to_menu(self, max_key_count=120):
        """Press Esc, or click Leave in the pause menu, until the home screen is on top."""
        initial_screen = self.screen_name
        self.compose_text("").stack.gamepads.release_all()  # random events may have left either
        for _ in range(max_key_count):
            if self.screen_name == "Home":
                return self
            self.send_key_event(pygame.KEYUP, "esc")  # a random event may have left it held
            if self.screen_name == "Pause":
                self.click("Leave")
            else:
                self.press_keys("esc")
            self.advance_time(FRAME_SECONDS)
        raise AssertionError(
            f"{max_key_count} keys led from {initial_screen} to {self.screen_name}, not to Home"
        )

    def play_as_solver(self):
        """Finish a turn-based game by pressing the keys of the solver's actions."""
        scene, agent_provider = self.scene, self.context.agent_provider
        solver = agent_provider.load_entrant(scene.spec, "solver", scene.setup.rules).player
        key_names = list(scene.board.view.controls.keys)
        while not scene.episode.finished:
            piece, key_index = divmod(solver.act(scene.episode.get_turn(0)), len(key_names))
            self.press_keys("tab " * (piece != scene.keyboards[0].piece) + key_names[key_index])
        return self

    def render_frame(self, size=None):
        if size:
            self.stack.resize(pygame.Surface(size))
        self.stack.draw()
        return self.context.painter.surface

    def send_random_event(self, rng: random.Random):
        """Send one random key, mouse, gamepad, text, composition, focus or resize event."""
        if rng.random() < 0.25:
            self._send_random_pad_event(rng)
            return
        width, height = self.context.painter.surface.size
        point, sample = (rng.randrange(width), rng.randrange(height)), rng.random()
        if sample < 0.62:
            self.send_key_event(pygame.KEYDOWN, key_name := rng.choice(_FUZZ_KEYS))
            self.send_key_event(
                pygame.KEYUP, key_name if rng.random() < 0.9 else rng.choice(_FUZZ_KEYS)
            )
        elif sample < 0.72:
            self.post_event(pygame.MOUSEMOTION, pos=point, buttons=(rng.randrange(2), 0, 0))
        elif sample < 0.84:
            self.post_event(pygame.MOUSEBUTTONDOWN, pos=point, button=rng.randint(1, 5))
        elif sample < 0.93:
            widget = rng.choice(self.scene.get_widgets() or self.stack.build_footer())
            self.click(widget.area.center)
        elif sample < 0.945:
            text = rng.choice(["", "", *_FUZZ_TEXTS])
            start, length = rng.randint(-1, 4), rng.choice([-1, 0, len(text)])
            self.post_event(pygame.TEXTEDITING, text=text, start=start, length=length)
        elif sample < 0.97:
            self.type_text(rng.choice(_FUZZ_TEXTS))
        elif sample < 0.995:
            self.post_event(rng.choice([pygame.WINDOWFOCUSLOST, pygame.WINDOWFOCUSGAINED]))
        else:
            self.stack.resize(pygame.Surface((rng.randint(800, 1400), rng.randint(500, 900))))

    def _send_random_pad_event(self, rng: random.Random):
        pad, sample = rng.randrange(2), rng.random()
        if sample < 0.7:
            self.press_pad(rng.choice(_FUZZ_PAD_CONTROLS), pad)
        elif sample < 0.8:
            self.set_pad_control(rng.choice(_FUZZ_PAD_CONTROLS), rng.random() < 0.3, pad)
        elif sample < 0.96:
            self.move_axis(rng.randrange(4), rng.choice([0, 0, rng.uniform(-1, 1)]), pad)
        elif sample < 0.98:
            self.post_event(pygame.CONTROLLERDEVICEADDED, device_index=9)  # no such device
        else:
            self.post_event(pygame.CONTROLLERDEVICEREMOVED, instance_id=pad)
