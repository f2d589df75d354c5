"""Captures the frames of an env that displays them itself, with `cv2.imshow` or `print`."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from contextvars import ContextVar
from functools import cache
from threading import RLock
from types import ModuleType
from typing import Any

import gymnasium
import numpy as np

from game.core.spaces import CAPTURED_RENDER_MODE, STANDARD_RENDER_MODES

_OPENCV_WINDOW_FUNCTIONS = (
    *("imshow", "waitKey", "waitKeyEx", "pollKey", "namedWindow", "moveWindow", "resizeWindow"),
    *("setWindowTitle", "destroyWindow", "destroyAllWindows"),
)
_NO_KEY = -1  # the result of `cv2.waitKey` after its timeout

_image_callback: ContextVar[Callable[[Any], None] | None] = ContextVar("callback", default=None)
_stdout_lock = RLock()  # `redirect_stdout` is not thread-safe


@contextmanager
def capture_opencv_windows(on_image: Callable[[Any], None] = lambda image: None) -> Iterator[None]:
    """On this thread, pass `cv2.imshow`'s images to `on_image`, and ignore other window calls.

    The headless OpenCV build raises in these functions, and any other would open a window per env.
    """
    if opencv := sys.modules.get("cv2"):
        _patch_opencv(opencv)
    with _image_callback.set(on_image):
        yield


@cache
def _patch_opencv(opencv: ModuleType) -> None:
    for name in _OPENCV_WINDOW_FUNCTIONS:
        setattr(opencv, name, _wrap_window_function(name, getattr(opencv, name)))


def _wrap_window_function(name: str, original: Callable[..., Any]) -> Callable[..., Any]:
    def call_function(*args: Any, **kwargs: Any) -> Any:
        if (on_image := _image_callback.get()) is None:
            return original(*args, **kwargs)
        if name == "imshow":
            on_image(kwargs["mat"] if "mat" in kwargs else args[1])
        return _NO_KEY if "Key" in name else None

    return call_function


class FrameCapture(gymnasium.Wrapper):
    """Adds `CAPTURED_RENDER_MODE`, for an env that declares no standard render mode.

    The frame is the result of `render()`, or else the latest image passed to `cv2.imshow`, or else
    the text that `render()` prints.
    """

    def __init__(self, env: gymnasium.Env, render_mode: str | None) -> None:
        super().__init__(env)
        declared_modes = list(env.metadata.get("render_modes", ()))
        self.metadata = {**env.metadata, "render_modes": [*declared_modes, CAPTURED_RENDER_MODE]}
        self._render_mode = render_mode
        self._image: np.ndarray | None = None
        self._calls_render = True
        if render_mode == CAPTURED_RENDER_MODE:
            env_mode = next((mode for mode in declared_modes if mode != "human"), None)
            with suppress(AttributeError):  # a read-only property
                env.unwrapped.render_mode = env_mode
            # In "human" mode, or with pyplot, `render()` may block until its own window closes.
            is_interactive = declared_modes == ["human"] or "matplotlib.pyplot" in sys.modules
            self._calls_render = not is_interactive

    @property
    def render_mode(self) -> str | None:  # type: ignore[override]
        return self._render_mode

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        self._image = None
        with capture_opencv_windows(self._store_image):
            return self.env.reset(seed=seed, options=options)

    def step(self, action: Any) -> Any:
        with capture_opencv_windows(self._store_image):
            return self.env.step(action)

    def render(self) -> Any:
        text = io.StringIO()
        with _stdout_lock, redirect_stdout(text), capture_opencv_windows(self._store_image):
            frame = self._render_env()
        if isinstance(frame, np.ndarray | str):
            return frame
        return self._image if self._image is not None else text.getvalue() or frame

    def close(self) -> None:
        with capture_opencv_windows():
            self.env.close()

    def _render_env(self) -> Any:
        if self._render_mode in STANDARD_RENDER_MODES:
            return self.env.render()
        if self._calls_render:
            with suppress(Exception):  # the env does not declare that it can render
                return self.env.render()
        return None

    def _store_image(self, image: Any) -> None:
        if self._render_mode:
            array = np.asarray(image)
            self._image = (array[..., 2::-1] if array.ndim == 3 else array).copy()  # BGR to RGB
