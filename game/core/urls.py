"""The base URL of an HTTP bot, as a value of `--agent`."""

import re
from urllib.parse import urlsplit

from game.core.errors import ArenaError

MAX_URL_LENGTH = 190  # a URL, with a suffix such as " (2)", is also a player's name
EXAMPLE_URL = "http://127.0.0.1:8000"


def is_url(name: str) -> bool:
    """Return whether `name` starts with a URL scheme. `validate_url` checks the rest."""
    return re.match(r"[A-Za-z][A-Za-z0-9+]+://", name.strip()) is not None


def validate_url(text: str) -> str:
    """Return the URL `text` without a trailing slash, or raise ArenaError."""
    url = text.strip()
    if len(url) > MAX_URL_LENGTH:
        raise ArenaError(f"A URL has at most {MAX_URL_LENGTH} characters, not {len(url):,}.")
    if "@" in url or "?" in url or "#" in url:
        raise ArenaError("A bot's URL cannot contain @, ? or #. Replays store it as its name.")
    try:
        parts = urlsplit(url)
        (parts.hostname or "").encode("idna")
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or not url.isprintable() or " " in url or "\\" in url:
        raise ArenaError(f"{url!r:.60} is not a URL like {EXAMPLE_URL}.")
    return parts.geturl().rstrip("/")


def abbreviate_url(name: str) -> str:
    """Return `name` without a URL's scheme or loopback host, for a label with little room."""
    return re.sub(r"^https?://", "", re.sub(r"^https?://(127\.0\.0\.1|localhost):", "port ", name))
