"""The `AgentProvider` over this computer's agents.

`agents.evaluation.rollout` loads compiled code, so it is imported only when an agent plays.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from agents import loading
from agents.storage import management
from game.core.match import Entrant
from game.core.options import Options
from game.core.player import Action
from game.core.simulation import Outcome
from game.core.spec import GameSpec
from game.services.agents import AgentInfo


@dataclass(frozen=True)
class LocalAgentProvider:
    move_timeout: float | None = None  # seconds per move of a bot; None selects the default
    print_tracebacks: bool = False  # of bots, to stderr

    find_user_name = staticmethod(management.find_user_name)
    validate_new_name = staticmethod(management.validate_new_name)
    rename_agent = staticmethod(management.rename_agent)
    delete_agent = staticmethod(management.delete_agent)

    def list_agents(self, spec: GameSpec, rules: Options) -> list[AgentInfo]:
        return loading.list_agents(spec, rules)

    def load_entrant(self, spec: GameSpec, name: str, rules: Options) -> Entrant:
        return loading.load_entrant(spec, name, rules, self.move_timeout, self.print_tracebacks)

    def evaluate_agent(
        self, spec: GameSpec, name: str, rules: Options, seeds: Sequence[int]
    ) -> list[Outcome]:
        from agents.evaluation.rollout import run_episodes

        entrants = [self.load_entrant(spec, name, rules)]
        return [result.outcome for result in run_episodes(spec, entrants, rules, seeds)]

    def record_actions(
        self, spec: GameSpec, name: str, rules: Options, seeds: Sequence[int], max_moves: int
    ) -> list[Sequence[Action]]:
        from agents.evaluation.rollout import run_episodes

        entrants = [self.load_entrant(spec, name, rules)]
        results = run_episodes(spec, entrants, rules, seeds, keep_actions=True, max_moves=max_moves)
        return [result.seat_actions[0] for result in results]

    def play_games(
        self,
        spec: GameSpec,
        names: Sequence[str],
        rules: Options,
        first_seed: int,
        game_indices: Sequence[int],
    ) -> list[tuple[Outcome, ...]]:
        from agents.evaluation.rollout import run_rotated_episodes

        entrants = [self.load_entrant(spec, name, rules) for name in names]
        results = run_rotated_episodes(spec, entrants, rules, first_seed, game_indices)
        return [result.outcomes for result in results]
