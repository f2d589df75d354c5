"""Draws agents' faces: the head sprite of a game, under the face sprite of an agent."""

import pygame

from game.draw import theme
from game.draw.layout import Area, LayoutPainter
from game.draw.sprites import load_sprite
from game.draw.surface_cache import cache_surface
from game.runtime.paths import get_asset_path

_GENERIC_SPRITE = "other"
_DISABLED_ALPHA = 70
# The head's color, for each sprite in assets/sprites/faces. None is blue, which denotes a person.
FACE_COLORS: dict[str, theme.Color] = {
    "random": (200, 186, 166),
    "hatchling": (252, 222, 110),
    "beginner": (190, 226, 120),
    "rookie": (132, 208, 104),
    "apprentice": (250, 190, 130),
    "amateur": (104, 208, 180),
    "skilled": (246, 200, 80),
    "seasoned": (236, 128, 100),
    "veteran": (160, 168, 116),
    "expert": (190, 156, 240),
    "champion": theme.AGENT,
    "solver": (184, 194, 208),
    "raw": (172, 214, 84),
    "ppo-basic": (238, 170, 196),
    "baseline": (208, 150, 108),
    "scout": (240, 208, 150),
    "ranger": (116, 190, 130),
    "explorer": (222, 134, 178),
    "sprinter": (242, 104, 92),
    "ddqn": (238, 170, 196),
    "imitation": (226, 214, 236),
    "q-learning": (104, 208, 180),
}


def draw_face(
    painter: LayoutPainter, area: Area, game_id: str, face: str, *, is_disabled: bool = False
) -> None:
    """Draw the largest square face that fits `area`. An unknown `face` draws the generic one."""
    rect = painter.to_pixels(area.fit_aspect(1))
    painter.surface.blit(_render_face(game_id, face, rect.width, is_disabled), rect)


@cache_surface
def _render_face(game_id: str, face: str, size: int, is_disabled: bool) -> pygame.Surface:
    has_head = game_id.isalnum() and get_asset_path("sprites", "heads", f"{game_id}.svg").exists()
    head_name = game_id if has_head else _GENERIC_SPRITE
    face_name = face if face in FACE_COLORS else _GENERIC_SPRITE
    color = FACE_COLORS.get(face, theme.AGENT)
    image = load_sprite(f"heads/{head_name}", size, color).copy()
    image.blit(load_sprite(f"faces/{face_name}", size, color))
    if is_disabled:
        image = pygame.transform.grayscale(image)
        image.set_alpha(_DISABLED_ALPHA)
    return image
