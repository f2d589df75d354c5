"""The games that every student plays, and the score of each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import batched
from typing import NamedTuple

from agents.bots.supervision.bot import SupervisedBot
from agents.evaluation.evaluate import estimate_mean
from agents.evaluation.rollout import GAME_ERRORS, EpisodeResult, run_episodes
from agents.loading import list_agents, load_entrant
from game.analysis.gradebook import GradebookRow
from game.core.match import Entrant, rank_outcomes
from game.core.options import Options
from game.core.simulation import replay_actions
from game.core.spec import GameSpec

_BATCH_SIZE = 500


class GameScore(NamedTuple):
    score: float
    error_message: str | None = None  # the cause of a forfeit, followed by any traceback


@dataclass(frozen=True)
class Schedule:
    """One game on each seed. With several seats, the opponent and the seat rotate."""

    spec: GameSpec
    rules: Options
    seeds: range

    @property
    def seat_count(self) -> int:
        return self.spec.seat_count(self.rules)

    @cached_property
    def ladder_names(self) -> list[str]:
        agents = list_agents(self.spec, self.rules)
        return [agent.name for agent in agents if agent.is_on_ladder and not agent.incompatibility]

    @property
    def score_description(self) -> str:
        if self.seat_count == 1:
            return self.spec.score_unit
        return "1 for a win and 0.5 for a draw, against the ladder's agents in turn"

    def _load_opponents(self) -> list[Entrant]:
        return [load_entrant(self.spec, name, self.rules) for name in self.ladder_names]

    def play_games(self, entrant: Entrant) -> list[GameScore]:
        """Return the score of `entrant` on each seed, playing them in order."""
        player = entrant.player
        if self.seat_count > 1:
            opponents = self._load_opponents()
            return [self._play_contest(entrant, opponents, i) for i in range(len(self.seeds))]
        if isinstance(player, SupervisedBot) and player.config.can_play_in_host:
            games = [self._play_in_host(player, seed) for seed in self.seeds]
        else:
            games = [
                GameScore(result.outcome.score, result.error_message)
                for seeds in batched(self.seeds, _BATCH_SIZE, strict=False)
                for result in self._run_episodes([entrant], seeds)
            ]
        return [self._score_forfeit(game) if game.error_message else game for game in games]

    def summarize_games(self, row: GradebookRow, games: Sequence[GameScore]) -> GradebookRow:
        """Return `row` with the scores and the forfeits of `games`."""
        low, high = self.spec.score_bounds(self.rules) if self.seat_count == 1 else (0, 1)
        scores = [game.score for game in games]
        # The bounds are those of a finished game, and a forfeit can be below them.
        mean, ci_low, ci_high = estimate_mean(scores, (min(low, *scores), high))
        messages = [game.error_message for game in games if game.error_message]
        return replace(
            row,
            mean=mean,
            ci_low=ci_low,
            ci_high=ci_high,
            forfeits=len(messages),
            failure=messages[0].partition("\n")[0] if messages else "",
            log="\n\n".join(messages),
        )

    def _run_episodes(self, entrants: list[Entrant], seeds: Sequence[int]) -> list[EpisodeResult]:
        return run_episodes(self.spec, entrants, self.rules, seeds, tolerated_errors=GAME_ERRORS)

    def _play_contest(self, entrant: Entrant, opponents: list[Entrant], index: int) -> GameScore:
        """Score the fraction of the other seats that `entrant` outranks. A tie counts half."""
        cycle_index, opponent_index = divmod(index, len(opponents))
        seat = cycle_index % self.seat_count
        entrants = [opponents[opponent_index]] * self.seat_count
        entrants[seat] = entrant
        (result,) = self._run_episodes(entrants, [self.seeds[index]])
        if result.error_message:
            return GameScore(0, result.error_message)
        other_ranks = list(rank_outcomes(result.outcomes))
        rank = other_ranks.pop(seat)
        points = sum((rank < other) + (rank == other) / 2 for other in other_ranks)
        return GameScore(points / len(other_ranks))

    def _play_in_host(self, bot: SupervisedBot, seed: int) -> GameScore:
        """Score the bot's actions with this process's simulation, which the bot cannot alter."""
        actions, error = bot.play_episode(seed)
        simulation = self.spec.make_simulation(self.rules)
        simulation.reset(seed)
        move_count = sum(1 for _ in replay_actions(simulation, [actions]))
        score = simulation.get_outcomes()[0].score
        if simulation.finished:
            return GameScore(score)
        message = error or f"The bot {bot.name} altered the game that it was playing."
        first_line = f"{message} (Seed {seed}, move {move_count + 1}.)"
        return GameScore(score, "\n".join([first_line, *getattr(error, "__notes__", ())]))

    def _score_forfeit(self, game: GameScore) -> GameScore:
        """Ensure that a forfeit is no gain, as stopping early in MountainCar would be."""
        if self.spec.has_monotonic_score:
            return game
        return game._replace(score=min(game.score, self._lowest_score))

    @cached_property
    def _lowest_score(self) -> float:
        """The lower bound of the score or, if there is none, the worst game of `random`."""
        if math.isfinite(bound := self.spec.score_bounds(self.rules)[0]):
            return bound
        results = self._run_episodes([load_entrant(self.spec, "random", self.rules)], self.seeds)
        return min(result.outcome.score for result in results)
