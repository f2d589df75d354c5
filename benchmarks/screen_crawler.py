"""Opens every screen of every game by clicking each control, and times all frames on the way."""

import time
from collections import defaultdict
from contextlib import contextmanager

from game.catalog import GAMES
from game.runtime.jit_context import is_interpreting
from game.ui.app import FRAME_RATE
from game.ui.pygame_isolation import Clock
from game.ui.scene import Scene
from game.ui.scenes.game import GameScene
from game.ui.scenes.home import HomeScene
from tests.stress.soak import StubTrainer
from tests.support.window_driver import FRAME_SECONDS, WindowDriver

FRAMES_PER_SCREEN = 2
GAME_FRAME_COUNT = 20
LOSING_KEYS = "down down down right up right left"
MAX_GAME_SECONDS = 60
# These close the screen, or start an export.
SKIPPED_CONTROLS = {"Back", "Cancel", "Close", "Leave", "Resume", "Done", "OK", "Again", "Save"}
# Screens that are the same for every game, so that one visit suffices.
SHARED_SCREENS = {"Settings", "Lessons", "Confirm", "Prompt", "AddGamePrompt", "Export"}


class ScreenCrawler(WindowDriver):
    """A frame's time covers its input events, update and drawing, but not presenting it."""

    def __init__(self, size):
        super().__init__(size=size, trainer=StubTrainer())
        # By (screen, game): the (wall, thread CPU) seconds of each frame.
        self.frame_times = defaultdict(list)
        self._visited_screens, self._explored_screens = set(), set()
        self._pending_seconds = [0.0, 0.0]
        self._clock, self._game_id, self._first_game_id = Clock(), "", next(iter(GAMES))

    def visit_games(self, game_ids):
        is_interpreting.set(True)  # as `App` does
        self._show_screen()
        for self._game_id in game_ids:
            spec = GAMES[self._game_id]
            self.scene.select_game(GAMES[spec.variant_of or spec.id])
            self._show_screen()
            if spec.variant_of:
                self._visit_control(spec.presets[0].title)
            else:
                self._visit_controls()

    def post_event(self, event_type, **attributes):
        with self._add_frame_time():
            super().post_event(event_type, **attributes)

    def draw_frame(self):
        with self._add_frame_time():
            start_time = time.perf_counter() - self._pending_seconds[0]
            if self.stack.update(FRAME_SECONDS):
                self.stack.draw_within_budget(start_time)
        self.frame_times[self.screen_name, self._game_id].append(tuple(self._pending_seconds))
        self._pending_seconds = [0.0, 0.0]

    @contextmanager
    def _add_frame_time(self):
        start_times = time.perf_counter(), time.thread_time()
        yield
        self._pending_seconds[0] += time.perf_counter() - start_times[0]
        self._pending_seconds[1] += time.thread_time() - start_times[1]

    def _show_screen(self):
        """Draw frames until the screen is complete and its tasks have ended, then a few more."""
        self.draw_frame()
        while self.context.tasks or self.context.needs_redraw:
            self._clock.tick(FRAME_RATE)
            self.draw_frame()
        for _ in range(FRAMES_PER_SCREEN):
            self.draw_frame()

    def _list_controls(self):
        widgets = [w for w in self.scene.get_widgets() if w.name]
        if isinstance(self.scene, HomeScene):  # its cards and presets lead to other games
            names = [*self.scene.get_primary_modes(), *self.scene.get_secondary_modes()]
            if self._game_id != self._first_game_id:
                return names
            names.append("Settings")
        else:  # a button's caption is an action, whereas other widgets change an option
            names = [w.name for w in widgets if hasattr(w, "action")]
        captions = [key.caption for key in self.scene.get_key_bindings() if key.action]
        return [name for name in dict.fromkeys(names + captions) if name not in SKIPPED_CONTROLS]

    def _visit_controls(self):
        scene = self.scene
        for name in self._list_controls():
            if self.scene is scene and name in self._list_controls():
                self._visit_control(name)

    def _visit_control(self, name):
        """Click `name`, explore the screen that opens if it is new, and return to this one."""
        scenes, parent = self.stack.scenes, self.scene
        depth = len(scenes)
        self.click(name)
        assert scenes, f"{name} on {type(parent).__name__} closed the window"
        self._show_screen()
        screen = self.screen_name
        origin = name if isinstance(parent, HomeScene) else type(parent)
        key = screen, origin, "" if screen in SHARED_SCREENS else self._game_id
        if self.scene is not parent and key not in self._visited_screens:
            self._visited_screens.add(key)
            self._explore_screen()
        while len(scenes) > depth:
            with self._add_frame_time():
                self.stack.pop()
            self._show_screen()

    def _explore_screen(self):
        if isinstance(self.scene, GameScene):
            self._play_game()
        key = self.screen_name, self.scene.subtitle, self._game_id
        if key in self._explored_screens or self.screen_name in ("Confirm", "Export", "Home"):
            return
        self._explored_screens.add(key)
        if not (self.scene.accepts_text_input or self.scene.captures_keys):
            self._visit_controls()

    def _play_game(self):
        """Draw the start of the game. Then lose it, if a person plays, and show the result."""
        scene = self.scene
        self.press_keys("down" if scene.keyboards else "o").advance_time(0.5)
        for _ in range(GAME_FRAME_COUNT):
            self.draw_frame()
        if self.scene is scene and scene.keyboards:
            self.press_keys("esc").draw_frame()
            if self.screen_name == "Pause":
                self.click("Resume").draw_frame()
            for key_name in LOSING_KEYS.split() * MAX_GAME_SECONDS:
                if self.scene is not scene or scene.episode.finished:
                    break
                self.press_keys(key_name)
                self._pending_seconds = [0.0, 0.0]
                self.advance_time(1 / 7)
            for _ in range(MAX_GAME_SECONDS * FRAME_RATE):
                if self.scene is not scene:
                    break
                self.draw_frame() if scene.result else self.press_keys("space").run_frame()
        self._show_screen()


def measure_screens(size, game_ids):
    """Return the frame times of a `ScreenCrawler`, and the screens that it did not reach."""
    crawler = ScreenCrawler(size)
    crawler.visit_games(game_ids)
    crawler.close()
    names = {scene.__name__.removesuffix("Scene") for scene in _list_leaf_classes(Scene)}
    return dict(crawler.frame_times), sorted(names - {name for name, _ in crawler.frame_times})


def _list_leaf_classes(base):
    return [leaf for child in base.__subclasses__() for leaf in _list_leaf_classes(child)] or [base]
