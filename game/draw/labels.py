"""Display text for scores, endings and option values."""

from typing import Any

from game.core.campaign import MAX_STARS
from game.core.formatting import replace_minus_sign
from game.core.match import FORFEIT, QUIT, WALKOVER
from game.core.options import Options
from game.core.simulation import Outcome
from game.core.spec import GameSpec

_MATCH_ENDINGS = {QUIT: "Left the game", FORFEIT: "Forfeited", WALKOVER: "The other side left"}


def format_ending(spec: GameSpec, name: str | None) -> str:
    return {**_MATCH_ENDINGS, **spec.endings}.get(name or "", "")


def format_score(spec: GameSpec, value: float) -> str:
    return replace_minus_sign(spec.format_score(value))


def format_outcome_score(spec: GameSpec, outcome: Outcome) -> str:
    return "Out" if outcome.ending in spec.unscored_endings else format_score(spec, outcome.score)


def format_result(spec: GameSpec, rules: Options, score: float, moves: int) -> str:
    """Return `spec.format_result`. In a sprint, a score has its unit, to tell it from moves."""
    text = replace_minus_sign(spec.format_result(rules, score, moves))
    if spec.sprint_goal(rules) and spec.get_sprint_moves(rules, score, moves) is None:
        return f"{text} {spec.get_score_unit(score)}"
    return text


def format_mean(value: float, signed: bool = False) -> str:
    decimals = 0 if abs(value) >= 1000 else 2 if abs(value) < 1 else 1
    return replace_minus_sign(f"{value:{'+' if signed and value else ''}z,.{decimals}f}")


def truncate_name(name: str) -> str:
    """Truncate `name` to 20 characters, for use within a sentence."""
    return name if len(name) <= 20 else f"{name[:19]}…"


def format_option_value(value: Any) -> str:
    if isinstance(value, bool):
        return "On" if value else "Off"
    if isinstance(value, float):
        return replace_minus_sign(f"{value:g}")
    return str(value).replace("-", " ").replace("_", " ").capitalize()


def format_duration(seconds: float) -> str:
    minutes, remaining_seconds = divmod(round(seconds), 60)
    return " ".join(
        [f"{minutes} min"] * (minutes > 0)
        + [f"{remaining_seconds} s"] * (remaining_seconds > 0 or not minutes)
    )


def format_stars(star_count: int) -> str:
    return "★" * star_count + "☆" * (MAX_STARS - star_count)
