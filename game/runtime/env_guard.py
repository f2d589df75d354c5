"""Converts the exceptions of a Gymnasium env to `EnvError`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from gymnasium.error import DependencyNotInstalled

from game.core.env_errors import EnvError
from game.runtime.user_code import format_user_traceback, is_termination_request


def raise_env_error(error: BaseException, title: str, location: str) -> NoReturn:
    """Report that the env `title` raised `error` at `location`, such as "in reset()"."""
    if isinstance(error, EnvError) or is_termination_request(error):
        raise error
    message = " ".join(str(error).split())
    if isinstance(error, (DependencyNotInstalled, ModuleNotFoundError)):
        raise EnvError(f"{title} needs a package that is not installed: {message}") from error
    env_error = EnvError(f"{title} failed {location}: {type(error).__name__}: {message:.300}")
    env_error.location = location
    env_error.add_note(format_user_traceback(error))
    raise env_error from error


@contextmanager
def guard_env(title: str, location: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        raise_env_error(error, title, location)
