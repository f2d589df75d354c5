"""The levels of a game's campaign, and a player's stars and badges on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pkgutil import resolve_name
from typing import Any

from game.catalog import GAMES
from game.control.daily import find_puzzle_day, format_day, get_puzzles
from game.core.campaign import MAX_STARS, CampaignLevel
from game.core.match import UNRANKED_ENDINGS
from game.core.simulation import Outcome
from game.core.spec import GameSpec
from game.records.attempts import Attempt, get_played_setups, group_attempts, list_attempts
from game.records.ledger import Ledger, Result
from game.records.setup import Setup


@dataclass(frozen=True)
class Level:
    number: int  # from 1
    definition: CampaignLevel
    setup: Setup
    start_state: Any

    @property
    def next_level(self) -> Level | None:
        return next(iter(get_campaign_levels(self.setup.game)[self.number :]), None)

    def count_stars(self, outcome: Outcome | None) -> int:
        return self.definition.count_stars(outcome) if outcome else 0

    def find_best_outcome(self, attempts: Sequence[Attempt]) -> Outcome | None:
        """Return the best outcome that earns a star, among the `attempts` at this level."""
        outcomes = (a.result.outcome for a in attempts if not a.info.is_advised)
        return max(filter(self.count_stars, outcomes), key=lambda o: o.score, default=None)

    def get_best_stars(self, ledger: Ledger, player: str) -> int:
        return self.count_stars(self.find_best_outcome(list_attempts(ledger, self.setup, player)))

    def is_champion_optimal(self, champion: Outcome) -> bool:
        return self.count_stars(champion) == MAX_STARS

    def earns_badge(self, outcome: Outcome | None, champion: Outcome | None) -> bool:
        """Return whether `outcome` beats `champion` or, where that is impossible, equals it."""
        if not (outcome and champion and (star_count := self.count_stars(outcome))):
            return False
        is_ahead = outcome.score > champion.score or not self.count_stars(champion)
        return is_ahead or star_count == MAX_STARS


@dataclass(frozen=True)
class CampaignProgress:
    levels: Sequence[Level]
    best_outcomes: Sequence[Outcome | None]  # by level; None until one earns a star

    @property
    def star_count(self) -> int:
        return sum(map(Level.count_stars, self.levels, self.best_outcomes, strict=True))

    @property
    def max_star_count(self) -> int:
        return MAX_STARS * self.level_count

    @property
    def completed_count(self) -> int:
        return sum(outcome is not None for outcome in self.best_outcomes)

    @property
    def level_count(self) -> int:
        return len(self.levels)

    @property
    def next_level(self) -> Level | None:
        """The first level without a star."""
        return next((level for level in self.levels if not self.get_best_outcome(level)), None)

    def get_best_outcome(self, level: Level) -> Outcome | None:
        return self.best_outcomes[level.number - 1]


@dataclass(frozen=True)
class LevelHeading:
    title: str
    caption: str
    tip: str


@cache
def get_campaign_levels(game_id: str) -> list[Level]:
    """Return the levels in order, or an empty list if the game has no campaign."""
    spec = GAMES[game_id]
    definitions = resolve_name(spec.campaign)() if spec.campaign else ()
    return [
        Level(number, definition, Setup.from_spec(spec, definition.rules), definition.start_state)
        for number, definition in enumerate(definitions, start=1)
    ]


def find_level(setup: Setup) -> Level | None:
    return next((level for level in get_campaign_levels(setup.game) if level.setup == setup), None)


def find_level_heading(setup: Setup) -> LevelHeading | None:
    """Return the text that introduces a campaign level or a daily puzzle, or None."""
    if level := find_level(setup):
        return LevelHeading(level.definition.title, f"Level {level.number}", level.definition.tip)
    if day := find_puzzle_day(setup):
        puzzles = get_puzzles(setup.spec)
        return LevelHeading(puzzles.title, format_day(day), puzzles.tip)
    return None


def has_free_undo(setup: Setup) -> bool:
    """Return whether `setup` awards stars or medals, which an undo does not forfeit."""
    return bool(find_level(setup) or find_puzzle_day(setup))


def find_personal_best(ledger: Ledger, setup: Setup, player: str) -> Result | None:
    """Return the best ranked game of `player`, or where undo is free, the best unadvised one."""
    if not has_free_undo(setup):
        return ledger.get_personal_best(setup, player)
    results = (a.result for a in list_attempts(ledger, setup, player) if not a.info.is_advised)
    finished = (result for result in results if result.outcome.ending not in UNRANKED_ENDINGS)
    return max(finished, key=lambda result: result.score, default=None)


def get_campaign_progress(ledger: Ledger, spec: GameSpec, player: str) -> CampaignProgress:
    levels = get_campaign_levels(spec.id)
    attempts = group_attempts(
        ledger,
        spec.id,
        player,
        lambda setup: level.number if (level := find_level(setup)) else None,
    )
    outcomes = [level.find_best_outcome(attempts.get(level.number, ())) for level in levels]
    return CampaignProgress(levels, outcomes)


def select_play_level(ledger: Ledger, spec: GameSpec, player: str) -> Level | None:
    """Return the level that Play opens, or None for the set-up screen.

    That is the first level without a star, unless `player` has played free games and no level.
    """
    if not spec.campaign:
        return None
    setups = get_played_setups(ledger, spec.id, player).values()
    if not any(map(find_level, setups)) and not all(map(find_puzzle_day, setups)):
        return None
    return get_campaign_progress(ledger, spec, player).next_level
