"""Daily puzzles: one generated level for each date, named by the value of a rule option."""

import re
from dataclasses import dataclass
from datetime import date

from game.core.errors import ArenaError
from game.core.options import Options

DAILY = "daily"  # the alias of today's puzzle. Stored data always has the dated name.
# Anything numeric after the alias is a date, so that a malformed one is not taken for a path.
_NAME_PATTERN = re.compile(rf"{DAILY}(?:[-_: ](?P<date>[0-9][-0-9/.]*))?")
_DATE_PATTERN = re.compile(r"([0-9]{4})-([0-9]{1,2})-([0-9]{1,2})")


@dataclass(frozen=True)
class DailyPuzzles:
    title: str
    tip: str  # one sentence, shown during play
    option_name: str  # the rule option that holds a puzzle's name
    solved_ending: str

    def get_rules(self, day: date) -> Options:
        return {self.option_name: format_puzzle_name(day)}

    def find_day(self, rules: Options) -> date | None:
        """Return the date of the puzzle that `rules` name, or None if they name another level."""
        return parse_puzzle_name(str(rules.get(self.option_name)))


def get_today() -> date:
    """Return the local date."""
    return date.today()


def format_puzzle_name(day: date) -> str:
    return f"{DAILY}-{day.isoformat()}"


def parse_puzzle_name(name: str) -> date | None:
    """Return the date of `daily` or `daily-YYYY-MM-DD`, or None if `name` is not a puzzle's."""
    name_match = _NAME_PATTERN.fullmatch(name.strip().lower())
    if not name_match:
        return None
    if name_match["date"] is None:
        return get_today()
    try:
        if date_match := _DATE_PATTERN.fullmatch(name_match["date"]):
            return date(*map(int, date_match.groups()))
    except ValueError:  # the month or the day is out of range
        pass
    raise ArenaError(
        f"{name!r:.60} has no valid date. Write it as year-month-day, "
        f"such as {format_puzzle_name(get_today())}."
    )
