"""Decodes the counts in one row of `features` or `routes`, for the overlay."""

import numpy as np

from game.core.formatting import replace_minus_sign
from game.park.feature_layout import (
    DISPERSION_OFFSET,
    ITEM_SIZE,
    ITEMS_OFFSET,
    MAPS_OFFSET,
    MAX_LISTED_ITEMS,
    MAX_MAGNITUDE,
    MAX_OBSERVED_ITEMS,
    SCALE,
    Dispersion,
    ItemFeature,
    MoveFeature,
)
from game.park.route_layout import (
    COST_SIZE,
    COSTS_OFFSET,
    ROUTE_ROW_SIZE,
    VALUE_SCALE,
    WALK_COST,
    Cost,
    CostFeature,
)
from game.park.state import REWARD_TENTHS, Event

NO_VALUE = "–"
_MAX_COUNT = round(MAX_MAGNITUDE / SCALE)


def describe_counts(row: np.ndarray, move_label: str) -> dict[str, str]:
    """Return labeled counts. A trailing + marks a feature that is at its limit.

    The observation counts the walks on grass before a goal. The move onto the goal is one more.
    """
    dispersion = np.rint(row[DISPERSION_OFFSET:ITEMS_OFFSET] / SCALE).astype(int)
    item_count = round(row[MoveFeature.ITEM_COUNT] / SCALE)
    is_truncated = (
        item_count + row[MoveFeature.BONE] + row[MoveFeature.ATTACK] >= MAX_OBSERVED_ITEMS
    )
    gate_steps = (
        "0"
        if row[MoveFeature.ESCAPE]
        else _format_count(dispersion[Dispersion.KIKO_TO_EXIT], offset=1)
    )
    summary = {"Walks on grass that link the rest": _format_count(dispersion[Dispersion.MST])}
    if len(row) == ROUTE_ROW_SIZE:
        costs = row[COSTS_OFFSET:].reshape(-1, COST_SIZE)
        gate_steps = _format_escape_moves(costs[Cost.SOLO_ESCAPE])
        summary = {"Points on a rough route": _format_route_points(costs[Cost.STRICT_ROUTE])}
    counts = {
        f"Items left {move_label}": f"{item_count}{'+' if is_truncated else ''}",
        "Steps from Kiko to an item": _format_item_steps(row, dispersion, is_kay=False),
        "Steps from Kay to an item": _format_item_steps(row, dispersion, is_kay=True),
        "Steps from Kiko to the gate": gate_steps,
        **summary,
    }
    return counts if row.any() else dict.fromkeys(counts, NO_VALUE)  # a blocked move's row is zero


def _format_escape_moves(cost: np.ndarray) -> str:
    """Return the moves of an escape, pounces included, that remain after the row's action."""
    if cost[CostFeature.IS_INFINITE]:
        return NO_VALUE
    value = cost[CostFeature.VALUE]
    return f"{round(value / VALUE_SCALE) // WALK_COST - 1}{'+' if value == MAX_MAGNITUDE else ''}"


def _format_route_points(cost: np.ndarray) -> str:
    """Return the points of a route, with those of the row's action and of the exit."""
    if cost[CostFeature.IS_INFINITE]:
        return NO_VALUE
    value = cost[CostFeature.VALUE]
    points = (REWARD_TENTHS[Event.ESCAPE] - round(value / VALUE_SCALE)) / 10
    suffix = {-MAX_MAGNITUDE: "+", MAX_MAGNITUDE: " or less"}.get(value, "")
    return replace_minus_sign(f"{points:.1f}{suffix}")


def _format_count(count: int, offset: int = 0) -> str:
    return f"{count + offset}{'+' if count >= _MAX_COUNT else ''}"


def _format_item_steps(row: np.ndarray, dispersion: np.ndarray, *, is_kay: bool) -> str:
    walk_count = dispersion[Dispersion.KAY_TO_ITEM if is_kay else Dispersion.KIKO_TO_ITEM]
    if walk_count:
        return _format_count(walk_count, offset=1)
    # The feature is 0 both next to an item and with none reachable; the item list disambiguates.
    items = row[ITEMS_OFFSET:MAPS_OFFSET].reshape(-1, ITEM_SIZE)
    items = items[items[:, ItemFeature.BONE] + items[:, ItemFeature.ROBOT] > 0]
    is_mover = is_kay == bool(row[MoveFeature.IS_KAY])
    is_adjacent = (
        items[:, ItemFeature.DISTANCE if is_mover else ItemFeature.PARTNER_DISTANCE] == 0
    ).any()
    # A full list may omit the adjacent item.
    is_list_full = len(items) == MAX_LISTED_ITEMS < row[MoveFeature.ITEM_COUNT] / SCALE
    is_present = not (is_kay and row[MoveFeature.IS_KAY_ABSENT])
    return "1" if is_present and (is_adjacent or is_list_full) else NO_VALUE
