"""Clipboard access that raises ArenaError on failure."""

import pygame

from game.core.errors import ArenaError


def read_clipboard() -> str:
    try:
        return pygame.scrap.get_text()
    except (pygame.error, UnicodeDecodeError) as error:
        raise ArenaError(f"Cannot read the clipboard: {error}. Copy the text again.") from None


def write_clipboard(text: str) -> None:
    try:
        pygame.scrap.put_text(text)
    except pygame.error as error:
        raise ArenaError(f"Cannot write to the clipboard: {error}. Try again.") from None
