"""Validation and normalization of players' names, which may be any displayable text."""

import re
import unicodedata

from game.core.errors import ArenaError

MAX_NAME_LENGTH = 200
DELETED_PLAYER = "(deleted)"

# Control codes, line separators, bidirectional overrides and lone surrogates.
_NONPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def validate_player_name(name: str) -> str:
    """Return `name` stripped and in NFC form, or raise ArenaError."""
    name = name.strip()
    if not 1 <= len(name) <= MAX_NAME_LENGTH:
        raise ArenaError(f"A name has 1 to {MAX_NAME_LENGTH} characters, not {len(name):,}.")
    if _NONPRINTABLE.search(name):
        raise ArenaError(f"The name {name!r:.60} contains a control character. Remove it.")
    return unicodedata.normalize("NFC", name)


def casefold_name(name: str) -> str:
    """Return the key that identifies a person, which ignores letter case and repeated spaces."""
    return unicodedata.normalize("NFC", " ".join(name.split()).casefold())


def sanitize_text(text: str) -> str:
    """Return untrusted `text` with its nonprintable characters replaced, for a terminal."""
    return _NONPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", text)
