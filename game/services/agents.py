"""The protocol through which `game` uses agents without importing the `agents` package."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from game.core.match import Entrant
from game.core.options import Options
from game.core.player import Action
from game.core.simulation import Outcome
from game.core.spec import GameSpec

# The shipped ladder's agents, in nominal order. A game need not have them all.
# `game.analysis.ladder` orders them by their ratings under given rules.
LADDER = (
    *("random", "hatchling", "beginner", "rookie", "apprentice", "amateur"),
    *("skilled", "seasoned", "veteran", "expert", "champion", "solver"),
)


@dataclass(frozen=True)
class AgentInfo:
    """The metadata of an agent that menus display."""

    name: str
    about: str  # one sentence: the method, and any built-in assistance
    score: float | None = None  # its measured mean under the chosen rules
    is_shipped: bool = True
    incompatibility: str | None = None  # why it cannot play under the chosen rules
    version: str = ""  # changes whenever its actions may change; a cache key for results
    rating: float | None = None  # its measured rating under the chosen rules
    sprint_moves: float | None = None  # its mean move count in a sprint that it usually finishes
    tagline: str = ""  # one line in a player's words
    command: str = ""  # that trained it
    steps: int = 0  # of training
    untrained_modes: tuple[str, ...] = ()  # the chosen modes that were absent from its training
    is_mode_opponent: bool = False  # on the ladder under the chosen rules, although not in LADDER
    has_new_name: bool = False  # shipped under a name that a user's agent may already have had
    predecessor: AgentInfo | None = None  # the released agent that it replaces under these rules
    score_game_count: int = 0  # the games from which a user's agent has its `score`

    @property
    def is_on_ladder(self) -> bool:
        return self.is_shipped and (self.name in LADDER or self.is_mode_opponent)

    @property
    def face(self) -> str:
        """The name of its face for `draw_face`. A user's agent has the generic one."""
        return self.name.partition("@")[0] if self.is_shipped else ""


def add_predecessors(agents: Iterable[AgentInfo]) -> list[AgentInfo]:
    """Return `agents`, each followed by its predecessor if it has one."""
    return [info for agent in agents for info in (agent, agent.predecessor) if info]


def find_agent(agents: Iterable[AgentInfo], name: str, version: str) -> AgentInfo | None:
    """Return the one of `agents`, or the predecessor, that a stored result names.

    `version` is empty in a result of release 0.1.0.
    """
    agent = next((info for info in add_predecessors(agents) if info.name == name), None)
    if agent is None or version == agent.version:
        return agent
    if agent.predecessor and version in ("", agent.predecessor.version):
        return agent.predecessor
    if agent.is_shipped:
        return None if agent.has_new_name else agent
    return None if version else agent


class AgentProvider(Protocol):
    def list_agents(self, spec: GameSpec, rules: Options) -> list[AgentInfo]:
        """Return the ladder in order, then the other agents, without loading compiled code."""

    def load_entrant(self, spec: GameSpec, name: str, rules: Options) -> Entrant:
        """Load the agent `name`, or raise ArenaError. The first call may compile code."""

    def evaluate_agent(
        self, spec: GameSpec, name: str, rules: Options, seeds: Sequence[int]
    ) -> list[Outcome]:
        """Return an agent's outcome on each seed of a one-seat game."""

    def play_games(
        self,
        spec: GameSpec,
        names: Sequence[str],
        rules: Options,
        first_seed: int,
        game_indices: Sequence[int],
    ) -> list[tuple[Outcome, ...]]:
        """Return each game's outcomes in the order of `names`, which rotate through the seats."""

    def record_actions(
        self, spec: GameSpec, name: str, rules: Options, seeds: Sequence[int], max_moves: int
    ) -> list[Sequence[Action]]:
        """Return an agent's first `max_moves` absolute actions on each seed of a one-seat game."""

    def find_user_name(self, spec: GameSpec, name: str) -> str:
        """Return the stored spelling of the user's agent or run `name`, or raise ArenaError."""

    def validate_new_name(self, spec: GameSpec, name: str, new_name: str) -> str:
        """Return `new_name` normalized, or raise ArenaError if it is invalid, taken or shipped."""

    def rename_agent(self, spec: GameSpec, name: str, new_name: str) -> str:
        """Move a user's agent, its run and its stored results, and return the new name."""

    def delete_agent(self, spec: GameSpec, name: str) -> None:
        """Delete a user's agent and its run. Its stored games remain."""
