"""Output and prompts of `arena agents`."""

from game.analysis.ladder import measure_ladder
from game.analysis.user_scores import SCORE_GAME_COUNT, list_unscored_agents, measure_score
from game.cli.console import (
    make_console,
    make_table,
    print_line,
    print_warning,
    require_confirmation,
)
from game.cli.progress import track_progress
from game.core.errors import ArenaError
from game.core.formatting import format_count, format_optional_mean
from game.core.options import Options
from game.core.spec import GameSpec
from game.services.agents import AgentInfo, AgentProvider


def print_agents(agent_provider: AgentProvider, spec: GameSpec, rules: Options) -> None:
    """Print the agents with their scores under `rules`, measuring them if needed."""
    agents = _measure_agents(agent_provider, spec, rules)
    sprint_columns = ["moves"] * bool(spec.sprint_goal(rules))
    numeric_columns = (spec.agent_unit, *sprint_columns)
    table = make_table(
        "agent", *numeric_columns, "about", title=spec.id, numeric_columns=numeric_columns
    )
    for agent in agents:
        score = "" if agent.score is None else f"{agent.score:,.2f}"
        about = ("" if agent.is_shipped else "Yours. ") + agent.about
        if agent.incompatibility:
            about += f" Cannot play: {agent.incompatibility}"
        elif 1 < agent.score_game_count < SCORE_GAME_COUNT:
            about += f" Measured on {format_count(agent.score_game_count, 'game')}."
        table.add_row(
            agent.name,
            score,
            *[format_optional_mean(agent.sprint_moves)] * len(sprint_columns),
            about,
        )
    make_console().print(table)


def rename_agent(agent_provider: AgentProvider, spec: GameSpec, name: str, new_name: str) -> None:
    name = agent_provider.find_user_name(spec, name)
    new_name = agent_provider.rename_agent(spec, name, new_name)
    print_line(f"Renamed {name} to {new_name}.")


def delete_agent(agent_provider: AgentProvider, spec: GameSpec, name: str, confirmed: bool) -> None:
    name = agent_provider.find_user_name(spec, name)
    require_confirmation(f"Delete {name} and its training run for good?", confirmed)
    agent_provider.delete_agent(spec, name)
    print_line(f"Deleted {name}. Its stored games are kept.")


def _measure_agents(
    agent_provider: AgentProvider, spec: GameSpec, rules: Options
) -> list[AgentInfo]:
    with track_progress("Measuring the agents under these rules") as on_progress:
        agents = measure_ladder(agent_provider, spec, rules, on_progress)
    unscored = list_unscored_agents(agents)
    with track_progress("Measuring your agents") as on_progress:
        for index, agent in enumerate(unscored):
            on_progress(index, len(unscored))
            try:
                agents[agents.index(agent)] = measure_score(agent_provider, spec, rules, agent)
            except ArenaError as error:
                print_warning(f"{agent.name} has no score. {error}")
    return agents
