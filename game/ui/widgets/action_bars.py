"""Converts an agent's outputs to labeled bars, for the overlay's panel."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from gymnasium.spaces import Box, Discrete, Space

from game.core.formatting import replace_minus_sign
from game.core.player import ActionAnalysis
from game.draw.key_layout import get_component_levels

MAX_BAR_COUNT = 8


@dataclass(frozen=True)
class ActionBar:
    name: str
    text: str
    fraction: float  # the bar's end, from 0 to 1
    origin: float = 0  # its start
    is_chosen: bool = True


def build_action_bars(
    analysis: ActionAnalysis, space: Space, names: Sequence[str]
) -> list[ActionBar]:
    """`names` names the actions of a Discrete `space`, or else its components. It may be empty."""
    if np.isfinite(analysis.action_scores).any():
        return _build_score_bars(analysis.kind, analysis.action_scores, names)
    if analysis.outputs is not None and analysis.kind != "action" and isinstance(space, Discrete):
        return _build_score_bars(analysis.kind, analysis.outputs, ())  # before an action wrapper
    if analysis.action is not None:
        return _build_component_bars(np.ravel(analysis.action), space, names)[:MAX_BAR_COUNT]
    return []


def format_value(value: float) -> str:
    return replace_minus_sign(f"{value:z.{2 if abs(value) < 10 else 1}f}")


def _build_score_bars(kind: str, scores: np.ndarray, names: Sequence[str]) -> list[ActionBar]:
    """Return bars for the highest `scores`, in the order of their actions."""
    ranking = np.argsort(-scores, kind="stable")  # NaN, for a masked action, sorts last
    low, high = np.nanmin(scores), np.nanmax(scores)
    bars = []
    for action in sorted(ranking[:MAX_BAR_COUNT]):
        score, name = scores[action], names[action] if names else f"Output {action}"
        if np.isnan(score):
            text, fraction = "–", 0
        elif kind == "probability":
            text, fraction = f"{score:.0%}", score
        else:
            text, fraction = format_value(score), 0.1 + 0.9 * (score - low) / (high - low or 1)
        bars.append(ActionBar(name, text, fraction, is_chosen=bool(action == ranking[0])))
    return bars


def _build_component_bars(
    action: np.ndarray, space: Space, names: Sequence[str]
) -> list[ActionBar]:
    bars = []
    for index, (value, levels) in enumerate(zip(action, get_component_levels(space), strict=False)):
        low, extent = levels[0], levels[-1] - levels[0] or 1
        text = format_value(value) if isinstance(space, Box) else str(value)
        name = names[index] if names else f"Action {index}"
        bars.append(ActionBar(name, text, (value - low) / extent, -low / extent))
    return bars
