"""A player's progress in every game, and the match that continues their latest activity."""

from dataclasses import dataclass, field, replace

from game.catalog import GAMES
from game.control.campaign import (
    CampaignProgress,
    Level,
    find_level,
    find_personal_best,
    get_campaign_progress,
    select_play_level,
)
from game.control.daily import DailyStatus, find_puzzle_day, get_daily_status
from game.control.opponents import (
    get_beaten_agents,
    get_ladder_progress,
    list_opponents,
)
from game.control.series import MatchConfig
from game.core import daily
from game.core.spec import GameSpec
from game.records.ledger import Ledger, Result
from game.records.setup import Setup
from game.services.agents import AgentInfo, AgentProvider

MAX_RECENT_GAMES = 500  # searched for one to continue


@dataclass(frozen=True)
class Continuation:
    """A match to start, with its ladder `opponent`, its campaign `level` or the `best` to beat."""

    config: MatchConfig
    opponent: AgentInfo | None = None
    level: Level | None = None
    best: Result | None = None
    is_first_game: bool = False


@dataclass(frozen=True)
class LadderStatus:
    agents: list[AgentInfo]  # in ascending strength
    passed_count: int
    next_agent: AgentInfo | None  # None once the last agent is beaten


@dataclass(frozen=True)
class LevelProgress:
    """Progress in one game's campaign and daily puzzles, which reads all of its results."""

    cache_key: tuple[object, ...] = ()
    campaign: CampaignProgress | None = None
    play_level: Level | None = None  # that Play opens
    daily_status: DailyStatus | None = None


@dataclass(frozen=True)
class PlayerProgress:
    continuation: Continuation | None = None
    ladders: dict[str, LadderStatus] = field(default_factory=dict)  # by the keys of the request
    levels: dict[str, LevelProgress] = field(default_factory=dict)  # by game id

    def get_levels(self, game_id: str) -> LevelProgress:
        return self.levels.get(game_id) or LevelProgress()


@dataclass(frozen=True)
class ProgressReader:
    """Reads the ledger and agents' cards. It loads no compiled code and creates no env."""

    ledger: Ledger
    agent_provider: AgentProvider
    player: str

    def read_progress(
        self, ladder_setups: dict[str, Setup], previous: PlayerProgress
    ) -> PlayerProgress:
        """Return the progress, reusing the `levels` of `previous` that are still valid."""
        levels = {
            spec.id: self._read_levels(spec, previous.get_levels(spec.id))
            for spec in GAMES.values()
            if spec.campaign or spec.daily_puzzles
        }
        campaigns = {game_id: p.campaign for game_id, p in levels.items() if p.campaign}
        ladders = {key: self._read_ladder(setup) for key, setup in ladder_setups.items()}
        return PlayerProgress(self._find_continuation(campaigns), ladders, levels)

    def _read_levels(self, spec: GameSpec, previous: LevelProgress) -> LevelProgress:
        ledger, player = self.ledger, self.player
        cache_key = player, daily.get_today(), ledger.get_revision(spec.id, player)
        if cache_key == previous.cache_key:
            return previous
        return LevelProgress(
            cache_key,
            get_campaign_progress(ledger, spec, player) if spec.campaign else None,
            select_play_level(ledger, spec, player),
            get_daily_status(ledger, spec, player) if spec.daily_puzzles else None,
        )

    def _read_ladder(self, setup: Setup) -> LadderStatus:
        agents = self.agent_provider.list_agents(setup.spec, setup.rules)
        beaten_names = get_beaten_agents(self.ledger, setup, self.player, agents)
        progress = get_ladder_progress(agents, beaten_names)
        return LadderStatus(list_opponents(agents), progress.passed_count, progress.next_agent)

    def _find_continuation(self, campaigns: dict[str, CampaignProgress]) -> Continuation | None:
        """Continue the latest game that can be continued, or else the first unfinished campaign."""
        results = self.ledger.get_results(player=self.player, kind="human", limit=MAX_RECENT_GAMES)
        listed_ids = set(GAMES)
        for result in results:
            setup = result.setup
            is_available = setup.game in listed_ids and setup.is_current
            # A daily puzzle has its own entry on the home screen, and is a new one tomorrow.
            is_continuable = is_available and not find_puzzle_day(setup)
            if is_continuable and (continuation := self._continue_result(result, campaigns)):
                return continuation
        level = next(filter(None, (campaign.next_level for campaign in campaigns.values())), None)
        return self._continue_level(level, is_first_game=not results) if level else None

    def _continue_result(
        self, result: Result, campaigns: dict[str, CampaignProgress]
    ) -> Continuation | None:
        setup = result.setup
        opponents = [r for r in self.ledger.get_round_results(result.id) if r.id != result.id]
        if any(opponent.kind == "human" for opponent in opponents):
            return None
        if opponents:
            return self._continue_ladder(result, opponents)
        if level := find_level(setup):
            campaign, index = campaigns[setup.game], level.number - 1
            unfinished = (x for x in campaign.levels[index:] if not campaign.get_best_outcome(x))
            if next_level := next(unfinished, campaign.next_level):
                return self._continue_level(next_level)
        best = find_personal_best(self.ledger, setup, self.player)
        return Continuation(MatchConfig(setup, (self.player,)), best=best)

    def _continue_ladder(self, result: Result, opponents: list[Result]) -> Continuation:
        setup, names = result.setup, tuple(opponent.player for opponent in opponents)
        _, round_count = self.ledger.get_round_position(result.id) or (1, setup.spec.rounds)
        config = MatchConfig(setup, (self.player,), names, round_count)
        if setup.spec.is_gym_game:  # it has no ladder, and listing its agents creates its env
            return Continuation(config)
        ladder = self._read_ladder(setup)
        opponent = ladder.next_agent or ladder.agents[-1]
        return Continuation(replace_opponent(config, opponent.name), opponent)

    def _continue_level(self, level: Level, is_first_game: bool = False) -> Continuation:
        config = MatchConfig(level.setup, (self.player,))
        return Continuation(config, level=level, is_first_game=is_first_game)


def replace_opponent(config: MatchConfig, agent_name: str) -> MatchConfig:
    """Return a match of one person against `agent_name`, which takes every other seat."""
    agent_names = (agent_name,) * max(config.setup.seat_count - 1, 1)
    return replace(config, agent_names=agent_names, first_round=1)
