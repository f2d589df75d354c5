"""Resolves a value of `--agent`, a name, path or URL, to an `Entrant` or to its metadata.

Importing this module loads no compiled code, because menus list agents.
"""

import json
import re
import tomllib
from dataclasses import replace
from functools import cache
from pathlib import Path
from pkgutil import resolve_name

from agents.bots.subprocess_bot import SubprocessBot, parse_bot_name
from agents.catalog import get_agent_specs
from agents.policies.player import PolicyPlayer
from agents.policies.policy_types import load_policy
from agents.policies.space_check import find_space_mismatch
from agents.policies.trained_rules import describe_rule_mismatch, list_untrained_modes
from agents.specs.agent_specs import ScriptedAgentSpec
from agents.storage import paths
from agents.storage.agent_file import read_card
from agents.storage.names import casefold_name
from agents.storage.sweep_paths import find_sweep_run, format_sweep_run_name
from agents.storage.versions import find_released_file, get_file_version, select_variant
from game.analysis.ladder import apply_ladder
from game.analysis.release import RESERVED_NAMES, format_released_name, is_new_name
from game.analysis.user_scores import apply_cached_scores
from game.core.errors import ArenaError, make_unknown_value_error
from game.core.match import Entrant
from game.core.options import Options
from game.core.spec import GameSpec
from game.core.urls import is_url, validate_url
from game.runtime.paths import get_asset_path
from game.services.agents import LADDER, AgentInfo

type AgentSource = ScriptedAgentSpec | Path

_RANDOM_AGENT = ScriptedAgentSpec(
    name="random",
    about="Presses any key at all.",
    player_class="agents.policies.random:RandomPlayer",
)


def load_entrant(
    spec: GameSpec,
    name: str,
    rules: Options,
    move_timeout: float | None = None,
    print_tracebacks: bool = False,
    sample: bool = False,
) -> Entrant:
    """Build the agent `name`, or raise ArenaError.

    `move_timeout` and `print_tracebacks` apply to bots. With `sample`, a policy samples actions.
    """
    entrant = _build_entrant(spec, name, rules, move_timeout, print_tracebacks)
    if sample:
        if not isinstance(player := entrant.player, PolicyPlayer) or not player.can_sample:
            entrant.close()
            raise ArenaError(
                f"{entrant.name} has no action probabilities to sample. Omit --sample."
            )
        player.sample = True
    return entrant


def _build_entrant(
    spec: GameSpec, name: str, rules: Options, move_timeout: float | None, print_tracebacks: bool
) -> Entrant:
    if is_url(name):
        if not (player_class := get_agent_specs(spec.id).http_player_class):
            raise ArenaError(f"{spec.id} has no HTTP protocol, so a URL cannot play it.")
        url = validate_url(name)
        return Entrant(url, "agent", resolve_name(player_class)(url, move_timeout))
    if spec.http_protocol and re.fullmatch(r"[\w.-]+:\d+/?", name):
        raise ArenaError(f"Give the bot's URL with its scheme: http://{name:.60}")
    if bot_name := parse_bot_name(name):
        bot = SubprocessBot(spec, *bot_name, move_timeout, print_tracebacks, rules)
        return Entrant(bot.name, "agent", bot, version=get_file_version(bot_name[0]))
    name, source = find_source(spec, name, rules)
    if isinstance(source, ScriptedAgentSpec):
        _reject_incompatible(name, source.find_incompatibility(rules))
        argument = spec.action_space(rules) if source is _RANDOM_AGENT else rules
        player = resolve_name(source.player_class)(argument)
        return Entrant(
            name, "agent", player, source.options, is_scripted=True, version=str(source.version)
        )
    # The card is checked first, so an agent of another game loads no library and no user's code.
    card, version = read_card(source), get_file_version(source)
    _reject_incompatible(name, card.find_incompatibility(spec, rules))
    if loader := get_agent_specs(spec.id).player_loaders.get(card.policy_type):
        player = resolve_name(loader)(source)
        return Entrant(name, "agent", player, card.options, is_scripted=True, version=version)
    policy = load_policy(source)
    _reject_incompatible(name, find_space_mismatch(spec, rules, policy))
    return Entrant(name, "agent", PolicyPlayer(policy, game=spec), version=version)


def list_agents(spec: GameSpec, rules: Options) -> list[AgentInfo]:
    """Return the ladder's agents in order, then the other shipped agents, then the user's."""
    scores_path = paths.get_shipped_directory(spec) / paths.SCORES_FILE
    scores = json.loads(scores_path.read_bytes()) if scores_path.exists() else {}
    mode_opponents = get_agent_specs(spec.id).list_mode_opponents(rules)
    agent_infos = []
    for name, source in _list_sources(spec, rules).items():
        info = _get_agent_info(spec, rules, name, source)
        if info.is_shipped:
            info = replace(
                info,
                score=scores.get(name),
                tagline=_read_taglines().get(spec.id, {}).get(name, ""),
                is_mode_opponent=name in mode_opponents,
                has_new_name=is_new_name(spec.id, name),
                predecessor=_find_predecessor(spec, rules, name, source),
            )
        agent_infos.append(info)
    return apply_cached_scores(spec, rules, apply_ladder(spec, rules, agent_infos))


def find_source(spec: GameSpec, name: str, rules: Options) -> tuple[str, AgentSource]:
    """Return the display name and the source of `name`, which must not be a bot."""
    sources = _list_sources(spec, rules)
    for source_name, source in sources.items():
        if casefold_name(source_name) == casefold_name(name):
            return source_name, source
        released_name = format_released_name(source_name)
        if released_name == casefold_name(name) and (
            released_path := find_released_file(spec, source_name, rules)
        ):
            return released_name, released_path
    if run_directory := find_sweep_run(name):
        return format_sweep_run_name(run_directory), run_directory / paths.BEST_FILE
    path = Path(name)
    if path.suffix == ".py":
        raise ArenaError(f"Name the bot's class too, as in {name}:MyBot.")
    if not path.suffix:
        raise make_unknown_value_error(f"{spec.id} agent", name, sources)
    # The suffix keeps a file's name distinct from a shipped agent's on a leaderboard.
    return path.name, path


def find_rule_mismatch(spec: GameSpec, agent: str, rules: Options) -> str | None:
    """Return a warning if `agent` was trained under other rules than `rules`."""
    if is_url(agent) or parse_bot_name(agent):
        return None
    name, source = find_source(spec, agent, rules)
    mismatch = isinstance(source, Path) and describe_rule_mismatch(read_card(source), rules)
    return f"{name} {mismatch}." if mismatch else None


def _list_sources(spec: GameSpec, rules: Options) -> dict[str, AgentSource]:
    agent_specs = get_agent_specs(spec.id)
    shipped: dict[str, AgentSource] = {
        agent.name: agent for agent in (_RANDOM_AGENT, *agent_specs.scripted_agents)
    }
    for name, path in paths.list_agent_files(paths.get_shipped_directory(spec)).items():
        shipped[name] = select_variant(spec, path, rules)
    *lower_names, top_name = LADDER
    ladder_names = [*lower_names, *agent_specs.list_mode_opponents(rules), top_name]
    sources = {name: shipped[name] for name in ladder_names if name in shipped} | shipped
    for name, path in paths.list_agent_files(paths.get_user_directory(spec)).items():
        # A user's agent keeps its name if a later release ships another under that name.
        if casefold_name(name) not in RESERVED_NAMES:
            sources.pop(casefold_name(name), None)
        sources.setdefault(name, path)
    return sources


def _reject_incompatible(name: str, incompatibility: str | None) -> None:
    if incompatibility:
        raise ArenaError(f"{name} cannot play here: {incompatibility.rstrip('.')}.")


def _get_agent_info(spec: GameSpec, rules: Options, name: str, source: AgentSource) -> AgentInfo:
    if isinstance(source, ScriptedAgentSpec):
        incompatibility = source.find_incompatibility(rules)
        return AgentInfo(name, source.about, None, True, incompatibility, str(source.version))
    is_shipped = source.is_relative_to(paths.get_shipped_directory(spec))
    try:
        card = read_card(source)
    except ArenaError as error:
        return AgentInfo(name, "", None, is_shipped, str(error))
    return AgentInfo(
        name,
        card.about,
        is_shipped=is_shipped,
        incompatibility=card.find_incompatibility(spec, rules),
        version=get_file_version(source),
        command=card.command,
        steps=card.steps,
        untrained_modes=tuple(list_untrained_modes(card, spec, rules)),
    )


def _find_predecessor(
    spec: GameSpec, rules: Options, name: str, source: AgentSource
) -> AgentInfo | None:
    """Return the released agent `name`, if it differs from `source` and could play `rules`."""
    has_new_option = not spec.get_canonical_rules(rules).keys() <= set(spec.base_rule_names)
    path = None if has_new_option else find_released_file(spec, name, rules)
    if path is None or path == source:
        return None
    return _get_agent_info(spec, rules, format_released_name(name), path)


@cache
def _read_taglines() -> dict[str, dict[str, str]]:
    """Return the shipped agents' taglines, by game id and agent name."""
    return tomllib.loads(get_asset_path("agents", "taglines.toml").read_text("utf-8"))
