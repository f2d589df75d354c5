"""Display text for agents and for the modes that they play."""

from collections.abc import Iterable

from game.core.formatting import format_count
from game.core.options import Options
from game.core.spec import GameSpec
from game.draw import labels
from game.records.names import sanitize_text
from game.runtime.user_code import format_code_name
from game.services.agents import AgentInfo
from game.services.training import RunHistory


def format_modes(spec: GameSpec, rules: Options, mode_names: Iterable[str]) -> str:
    """Return text such as "Portals, Sprint to 25" for `mode_names`, which are on in `rules`."""
    options = {option.name: option for option in spec.rule_options}
    return ", ".join(
        (options[name].label or name) + ("" if rules[name] is True else f" {rules[name]}")
        for name in mode_names
    )


def describe_untrained_modes(spec: GameSpec, rules: Options, agent: AgentInfo) -> str:
    """Return a note if `agent` plays a mode that it never trained on, or else ""."""
    if not agent.untrained_modes:
        return ""
    names = agent.untrained_modes
    modes = "these modes" if names[2:] else format_modes(spec, rules, names)
    return f"{labels.truncate_name(agent.name)} never trained on {modes}. See how it generalises."


def describe_strength(spec: GameSpec, agent: AgentInfo) -> str:
    """Return text such as "32.7 apples on average", or "" if `agent` has no mean score."""
    if agent.sprint_moves is not None:
        return f"{agent.sprint_moves:,.0f} moves on average"
    if agent.score is None or spec.rating_unit:
        return ""
    return f"{labels.format_mean(agent.score)} {spec.score_unit} on average"


def describe_score(spec: GameSpec, agent: AgentInfo) -> str:
    """Return the measured score of a user's agent and its game count, or "" if it has none."""
    if agent.score is None:
        return ""
    strength = describe_strength(spec, agent) or f"Rated {agent.score:,.0f}"
    return f"{strength} in {format_count(agent.score_game_count, 'game')}"


def describe_run(run: RunHistory) -> str:
    """Return the recipe and the changes to it, such as "ppo, gamma=0.9"."""
    changes = (
        f"{key}={format_code_name(value):.40}"
        for key, value in run.changes.items()
        if key != "steps" and value is not None and "\n" not in str(value)
    )
    return sanitize_text(", ".join([run.recipe, *changes])[:300])


def get_tagline(agent: AgentInfo) -> str:
    """Return the line that introduces `agent` to a player."""
    return agent.tagline or (agent.about if agent.is_shipped else "One of your own agents.")
