"""The locations of assets, user data and caches."""

import os
from importlib import resources
from pathlib import Path

import platformdirs

APP_NAME = "kiko-arena"


def get_asset_path(*parts: str) -> Path:
    return Path(str(resources.files("assets").joinpath(*parts)))


def get_data_directory() -> Path:
    """Return the directory of the ledger, settings and trained agents. It may not exist yet."""
    return Path(os.environ.get("ARENA_HOME") or platformdirs.user_data_dir(APP_NAME)).expanduser()


def get_cache_directory() -> Path:
    """Return the directory of computed data, which is safe to delete."""
    return platformdirs.user_cache_path(APP_NAME)


def get_kernel_directory() -> Path:
    """Return the directory of compiled code."""
    return Path(os.environ.get("NUMBA_CACHE_DIR") or get_cache_directory())
