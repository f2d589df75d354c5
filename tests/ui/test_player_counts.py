"""Layouts with more than two players."""

from dataclasses import replace
from itertools import combinations
from types import SimpleNamespace

import pygame
import pytest

from game.catalog import GAMES
from game.draw.layout import Area, LayoutPainter
from game.ui.widgets.board import BoardDisplay, BoardWidget, arrange_boards


def create_board(seat_count):
    players = [SimpleNamespace(name=f"Agent {seat}", kind="agent") for seat in range(seat_count)]
    return BoardDisplay(GAMES["duel"], players)


@pytest.mark.parametrize(("board_count", "seat_count"), [(3, 1), (8, 1), (1, 3), (1, 8), (2, 4)])
def test_boards_are_disjoint_and_every_name_is_drawn(board_count, seat_count, monkeypatch):
    painter, bounds = LayoutPainter(pygame.Surface((1280, 720))), Area(0, 0, 1232, 640)
    boards = [create_board(seat_count) for _ in range(board_count)]
    areas, side = arrange_boards(bounds.copy(), boards, 304)
    assert all(bounds.inflate(1, 1).contains(area) and area.w > 200 for area in areas)
    assert not any(first.colliderect(second) for first, second in combinations([*areas, side], 2))

    positions = {}
    monkeypatch.setattr(
        painter, "draw_text", lambda text, point, *_, **__: positions.update({text: point})
    )
    BoardWidget(areas[0], boards[0]).draw(painter, False)
    assert len({positions[player.name] for player in boards[0].players}) == seat_count


def test_setup_scene_fills_every_seat_with_an_agent(open_window, monkeypatch):
    driver = open_window(game="snake").click("Duel").wait_for_tasks()
    monkeypatch.setitem(GAMES._specs, "duel", replace(GAMES["duel"], seat_count=lambda rules: 4))
    assert len(driver.scene.agents) == 3
    first, second, third = driver.scene.agents
    driver.scene.focus = "Seat"
    driver.press_keys("right down right")
    assert driver.scene.agents[1] != second
    assert driver.scene.agents[::2] == [first, third]
