"""A player's progress on the daily puzzles: results by date, the streak, and medals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import count

from game.core import daily
from game.core.simulation import Outcome
from game.core.spec import GameSpec
from game.draw.labels import format_score
from game.records.attempts import Attempt, group_attempts
from game.records.ledger import Ledger
from game.records.setup import Setup

MEDAL_NAMES = ("Gold", "Silver", "Bronze")
_BRONZE = MEDAL_NAMES.index("Bronze")


@dataclass(frozen=True)
class Medal:
    rank: int  # its index in MEDAL_NAMES
    agent: str = ""
    score: float | None = None  # of `agent`. With neither, any solution earns the medal.

    @property
    def name(self) -> str:
        return MEDAL_NAMES[self.rank]


@dataclass(frozen=True)
class DayRecord:
    """One player's attempts at the puzzle of `day`."""

    spec: GameSpec
    day: date
    attempts: Sequence[Attempt]  # oldest first

    @property
    def solutions(self) -> list[Attempt]:
        return [a for a in self.attempts if is_solution(self.spec, a.result.outcome)]

    @property
    def is_on_time(self) -> bool:
        """Whether it was solved on its own date, and so counts for the streak."""
        return any(attempt.info.started_on == self.day for attempt in self.solutions)

    @property
    def best_attempt(self) -> Attempt | None:
        """The first solution with the highest score, among those that may earn a medal."""
        unadvised = (attempt for attempt in self.solutions if not attempt.info.is_advised)
        return max(unadvised, key=lambda attempt: attempt.result.score, default=None)

    @property
    def best_score(self) -> float | None:
        return attempt.result.score if (attempt := self.best_attempt) else None


@dataclass(frozen=True)
class DailyStatus:
    day: date
    setup: Setup
    is_solved: bool
    best_score: float | None
    streak: int


@dataclass(frozen=True)
class DailyHistory:
    spec: GameSpec
    records: Mapping[date, DayRecord]  # of the days that have an attempt

    @classmethod
    def load(cls, ledger: Ledger, spec: GameSpec, player: str) -> DailyHistory:
        attempts = group_attempts(ledger, spec.id, player, find_puzzle_day)
        return cls(spec, {day: DayRecord(spec, day, attempts[day]) for day in attempts})

    def get_record(self, day: date) -> DayRecord:
        return self.records.get(day) or DayRecord(self.spec, day, ())

    def count_streak(self, last_day: date) -> int:
        """Return the number of consecutive on-time days that end with `last_day`."""
        days = (last_day - timedelta(offset) for offset in count())
        return next(i for i, day in enumerate(days) if not self.get_record(day).is_on_time)

    def count_current_streak(self) -> int:
        """Return the streak, which today's puzzle can still extend if it is unsolved."""
        today = daily.get_today()
        return self.count_streak(today) or self.count_streak(today - timedelta(1))

    def format_result_line(self, day: date, medals: Sequence[Medal]) -> str:
        """Return the result of `day`, which must be solved, without its moves or its score."""
        record, title = self.get_record(day), get_puzzles(self.spec).title
        parts = [f"Kiko Arena · {title} {day.isoformat()}"]
        if best := record.best_attempt:
            medal = find_medal(medals, best.result.score)
            filled_count = len(MEDAL_NAMES) - medal.rank if medal else 0
            symbols = "●" * filled_count + "○" * (len(MEDAL_NAMES) - filled_count)
            parts.append(f"{symbols} {medal.name if medal else 'Solved'}")
            if medals and (par := medals[0].score) is not None:
                regret = format_score(self.spec, par - best.result.score)
                parts.append(f"{regret} from par" if best.result.score < par else "par")
            undo_text = ", with undo" * best.result.assisted
            parts.append(f"try {record.attempts.index(best) + 1}{undo_text}")
        else:
            parts.append("Solved with help")
        streak = self.count_streak(day)
        return " · ".join([*parts, format_streak(streak) if streak else "played on another day"])


def get_puzzles(spec: GameSpec) -> daily.DailyPuzzles:
    assert spec.daily_puzzles, f"{spec.id} has no daily_puzzles"
    return spec.daily_puzzles


def get_puzzle_setup(spec: GameSpec, day: date) -> Setup:
    return Setup.from_spec(spec, get_puzzles(spec).get_rules(day))


def find_puzzle_day(setup: Setup) -> date | None:
    """Return the date of the puzzle that `setup` is, with no other rule changed, or None."""
    puzzles = setup.spec.daily_puzzles if setup.is_current else None
    day = puzzles.find_day(setup.rules) if puzzles else None
    return day if day and setup == get_puzzle_setup(setup.spec, day) else None


def is_solution(spec: GameSpec, outcome: Outcome) -> bool:
    return outcome.ending == get_puzzles(spec).solved_ending


def get_daily_status(ledger: Ledger, spec: GameSpec, player: str) -> DailyStatus:
    history, today = DailyHistory.load(ledger, spec, player), daily.get_today()
    record = history.get_record(today)
    return DailyStatus(
        today,
        get_puzzle_setup(spec, today),
        bool(record.solutions),
        record.best_score,
        history.count_current_streak(),
    )


def assign_medals(spec: GameSpec, outcomes: Mapping[str, Outcome]) -> list[Medal]:
    """Return a puzzle's medals, best first, given the ladder's `outcomes`, weakest agent first.

    Gold is the highest score of an agent that solved it, silver the next, and bronze the lowest.
    Each is named after the strongest agent with that score. With fewer than three distinct scores,
    any solution earns bronze.
    """
    agents = {o.score: name for name, o in outcomes.items() if is_solution(spec, o)}
    scores = sorted(agents, reverse=True)
    medals = [Medal(rank, agents[score], score) for rank, score in enumerate(scores[:_BRONZE])]
    if len(scores) > _BRONZE:
        return [*medals, Medal(_BRONZE, agents[scores[-1]], scores[-1])]
    return [*medals, Medal(_BRONZE)]


def find_medal(medals: Sequence[Medal], score: float | None) -> Medal | None:
    """Return the best of `medals` that a solution with `score` earns."""
    if score is None:
        return None
    return next((medal for medal in medals if medal.score is None or score >= medal.score), None)


def format_day(day: date) -> str:
    return f"{day:%A} {day.day} {day:%B} {day.year}"


def format_streak(day_count: int) -> str:
    return f"{day_count:,}-day streak"
