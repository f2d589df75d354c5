"""Drives a real window on a private X server. Requires Xvfb and xdotool."""

import os
import subprocess
import time
from collections import defaultdict
from contextlib import contextmanager

from PIL import ImageGrab

from agents.services.provider import LocalAgentProvider
from agents.services.trainer import SubprocessTrainer
from game.ui.app import FRAME_RATE, App
from game.ui.launch import LaunchRequest
from tests.support.window_driver import WindowDriver

_KEYSYMS = {"enter": "Return", "esc": "Escape", "space": "space", ".": "period"}
_KEYSYMS |= {"+": "equal", "-": "minus"}


@contextmanager
def start_virtual_screen(width, height):
    """Start Xvfb and yield its DISPLAY value."""
    command = f"Xvfb -displayfd 1 -noreset -nolisten tcp -screen 0 {width}x{height}x24".split()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield f":{int(server.stdout.readline())}"
        finally:
            server.terminate()


class DesktopDriver(WindowDriver):
    """Sends input through the X server, and runs frames in real time."""

    def __init__(self, size):
        self.app = App(LocalAgentProvider(), SubprocessTrainer())
        self.stack = self.app.stack
        self.frame_seconds_by_screen = defaultdict(list)
        self.app.window.size, self.app.window.position = size, (0, 0)
        self.app.open(LaunchRequest())
        self.advance_time(0.3)._run_xdotool("windowfocus", "--sync", self.app.window.handle)

    def press_keys(self, key_names):
        for name in key_names.split():
            self._run_xdotool("key", _KEYSYMS.get(name, name.capitalize() if name[1:] else name))
        return self

    def type_text(self, text):
        return self._run_xdotool("type", text)

    def click_pixel(self, point):
        return self._run_xdotool("mousemove", *point, "click", 1)

    def run_frame(self):
        elapsed_seconds, start_time = self.app.clock.tick(FRAME_RATE) / 1000, time.perf_counter()
        if self.app.run_frame(elapsed_seconds):
            self.frame_seconds_by_screen[self.screen_name].append(time.perf_counter() - start_time)

    def wait_for_tasks(self):
        while self.is_loading:
            self.run_frame()
        return self

    def take_screenshot(self):
        return ImageGrab.grab(xdisplay=os.environ["DISPLAY"])

    def _run_xdotool(self, *arguments):
        with subprocess.Popen(["xdotool", *map(str, arguments)]) as process:
            while process.poll() is None:
                self.run_frame()
        return self.advance_time(0.04)
