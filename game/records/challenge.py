"""A challenge fixes a game, its options and its seeds, and is shared as a short code."""

import json
import math
import re
import textwrap
import zlib
from dataclasses import dataclass
from datetime import date
from pkgutil import resolve_name
from typing import Any

from game.catalog import GAMES, get_game
from game.core.errors import ArenaError, make_unknown_value_error
from game.core.options import Option
from game.core.seeds import generate_test_seed, validate_seed
from game.core.spec import GYM_PREFIX, GameSpec
from game.records.queries import get_ruleset_key
from game.records.replay import Replay
from game.records.setup import Setup

FORMAT_VERSION = 1
MAX_ROUNDS = 50
MAX_CODE_LENGTH = 4_000  # a code contains the full text of a custom level

# 31 visually distinct symbols. With a prime base, the check character detects every single
# substitution and every adjacent transposition.
_ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXY"
_BASE = len(_ALPHABET)
_HOMOGLYPHS = str.maketrans("OILZU", "0112V")
_FORMAT_RADIX, _RULES_VERSION_RADIX, _BIT_LENGTH_RADIX = 4, 32, 54
_MAX_TEXT_BYTES = 2_000
_GYM_CODE_PREFIX = "gym"  # for every added game; the symbols contain its id


@dataclass(frozen=True)
class Challenge:
    setup: Setup
    first_seed: int
    round_count: int = 1

    def __post_init__(self) -> None:
        if self.setup.seat_count > 1:
            raise ArenaError(f"{self.setup.spec.title} needs an opponent, so it has no challenge.")
        if not 1 <= self.round_count <= MAX_ROUNDS:
            raise ArenaError(f"A challenge has 1 to {MAX_ROUNDS} rounds, not {self.round_count}.")
        validate_seed(validate_seed(self.first_seed) + self.round_count - 1)
        self.setup.require_reproducible("challenge")

    @classmethod
    def create_random(cls, setup: Setup, round_count: int | None = None) -> Challenge:
        return cls(
            setup, generate_test_seed(), setup.spec.rounds if round_count is None else round_count
        )

    @classmethod
    def create_daily(cls, setup: Setup, day: date | None = None) -> Challenge:
        """Return the challenge of `day`, by default the local date. Consecutive days differ."""
        day = day or date.today()
        return cls(_choose_daily_setup(setup, day), get_daily_seed(day), setup.spec.rounds)

    @property
    def seeds(self) -> range:
        return range(self.first_seed, self.first_seed + self.round_count)

    def includes_replay(self, replay: Replay) -> bool:
        return replay.seed in self.seeds and self._has_setup(replay.setup)

    def includes_challenge(self, other: Challenge) -> bool:
        return {*other.seeds} <= {*self.seeds} and self._has_setup(other.setup)

    def _has_setup(self, setup: Setup) -> bool:
        return (setup.pace, get_ruleset_key(setup)) == (
            self.setup.pace,
            get_ruleset_key(self.setup),
        )

    @property
    def code(self) -> str:
        spec, encoder = self.setup.spec, _MixedRadixEncoder()
        paces, rules = _list_paces(spec), dict(self.setup.canonical_rules)
        encoder.write_digit(FORMAT_VERSION, _FORMAT_RADIX)
        if spec.is_gym_game:
            encoder.write_text(spec.id.removeprefix(GYM_PREFIX))
            encoder.write_integer(self.setup.rules_version)
        else:
            encoder.write_digit(self.setup.rules_version, _RULES_VERSION_RADIX)
        encoder.write_digit(self.round_count - 1, MAX_ROUNDS)
        encoder.write_integer(self.first_seed)
        encoder.write_digit(paces.index(self.setup.pace), len(paces))
        for option in _list_base_options(spec):
            encoder.write_option(option, rules.pop(option.name))
        # Later options are named pairs, so their order in the spec does not affect a code.
        for name, value in sorted(rules.items()):
            is_text = isinstance(value, str) or not spec.is_gym_game
            encoder.write_text(f"{name}={value if is_text else json.dumps(value)}")
        symbols = encoder.format_symbols()
        prefix = _GYM_CODE_PREFIX if spec.is_gym_game else spec.id
        symbols += _compute_check_character(prefix, symbols)
        group_length = math.ceil(len(symbols) / math.ceil(len(symbols) / 5))
        return "-".join([prefix.upper(), *textwrap.wrap(symbols, group_length)])


def _choose_daily_setup(setup: Setup, day: date) -> Setup:
    """Return `setup`, or if it is deterministic, the day's puzzle or level, or stochastic rules."""
    spec = setup.spec
    if not spec.is_deterministic(setup.rules):
        return setup
    if (puzzles := spec.daily_puzzles) and puzzles.find_day(setup.rules):
        rules = {**setup.rules, **puzzles.get_rules(day)}
    elif spec.campaign:
        levels = resolve_name(spec.campaign)()
        rules = {**setup.rules, **levels[day.toordinal() % len(levels)].rules}
    else:  # reset only the option that makes the game deterministic, if a single one does
        candidates = ({**setup.rules, option.name: option.default} for option in spec.rule_options)
        rules = next((rules for rules in candidates if not spec.is_deterministic(rules)), {})
    return Setup.from_spec(spec, rules, setup.pace)


def get_daily_seed(day: date | None = None) -> int:
    """Return the date as YYYYMMDD00. The last two digits index the day's rounds."""
    return int(f"{day or date.today():%Y%m%d}00")


def parse_code(code: str) -> Challenge:
    """Return the challenge in `code`, ignoring letter case, separators and homoglyphs (O for 0)."""
    if len(code) > MAX_CODE_LENGTH:
        raise ArenaError(f"A challenge code has at most {MAX_CODE_LENGTH:,} characters.")
    text = re.sub(r"[\W_]", "", code).lower()
    prefixes = [*(id for id in GAMES if not id.startswith(GYM_PREFIX)), _GYM_CODE_PREFIX]
    prefix = max(filter(text.startswith, prefixes), key=len, default=None)
    if not prefix:
        label = "game at the start of the code"
        raise make_unknown_value_error(label, code, map(str.upper, prefixes))
    symbols = text.removeprefix(prefix).upper().translate(_HOMOGLYPHS)
    payload, check_character = symbols[:-1], symbols[-1:]
    typo_error = ArenaError(f"The code {code!r:.60} has a mistake in it. Check each character.")
    is_readable = set(symbols) <= set(_ALPHABET)
    if not is_readable or check_character != _compute_check_character(prefix, payload):
        raise typo_error
    decoder = _MixedRadixDecoder(payload)
    version_error = (
        f"The code {code!r:.60} has a mistake in it, or is from another version of Kiko Arena"
    )
    format_version = decoder.read_digit(_FORMAT_RADIX)
    if prefix in GAMES:
        spec, rules_version = GAMES[prefix], decoder.read_digit(_RULES_VERSION_RADIX)
    elif format_version == FORMAT_VERSION:
        spec = _read_gym_game(decoder, typo_error)
        rules_version = spec.rules_version
    else:
        raise ArenaError(f"{version_error} (code format {format_version}).")
    if (format_version, rules_version) != (FORMAT_VERSION, spec.rules_version):
        raise ArenaError(
            f"{version_error} (code format {format_version}, rules version {rules_version})."
        )
    round_count, first_seed = decoder.read_digit(MAX_ROUNDS) + 1, decoder.read_integer()
    pace = _list_paces(spec)[decoder.read_digit(len(_list_paces(spec)))]
    try:
        rules = {option.name: decoder.read_option(option) for option in _list_base_options(spec)}
        named_rules = decoder.read_named_pairs()
        unknown_names = named_rules.keys() - {option.name for option in spec.rule_options}
        if not unknown_names:
            setup = Setup.from_spec(spec, named_rules | rules, pace)
            return Challenge(setup, first_seed, round_count)
    except (ValueError, zlib.error) as error:
        if spec.is_gym_game and isinstance(error, ArenaError):  # its message gives the fix
            raise
        raise typo_error from None
    raise ArenaError(f"{version_error} (option {min(unknown_names)!r:.40}).")


def _read_gym_game(decoder: _MixedRadixDecoder, typo_error: ArenaError) -> GameSpec:
    try:
        game_id, rules_version = GYM_PREFIX + decoder.read_text(), decoder.read_integer()
    except ValueError, zlib.error:
        raise typo_error from None
    Setup(game_id, rules_version, {}, None).require_current_rules()
    return get_game(game_id, rules_version)


class _MixedRadixEncoder:
    """Packs fields into one integer, least significant first, each with its own radix."""

    def __init__(self) -> None:
        self._number, self._weight = 0, 1

    def write_digit(self, digit: int, radix: int) -> None:
        self._number += digit * self._weight
        self._weight *= radix

    def write_integer(self, number: int) -> None:
        self.write_digit(number.bit_length(), _BIT_LENGTH_RADIX)
        self.write_digit(number, 2 ** number.bit_length())

    def write_text(self, text: str) -> None:
        deflated = zlib.compress(text.encode(), wbits=-15)
        content = min(text.encode(), deflated, key=len)
        self.write_digit(content is deflated, 2)
        self.write_integer(len(content))
        self.write_digit(int.from_bytes(content), 256 ** len(content))

    def write_option(self, option: Option, value: Any) -> None:
        self.write_digit(value != option.default, 2)
        if value != option.default and option.value_type is int:
            self.write_integer(value)
        elif value != option.default and option.value_type is not bool:
            self.write_text(str(value))

    def format_symbols(self) -> str:
        # A terminating digit of 1 lets the decoder detect missing or extra symbols.
        number, symbols = self._number + self._weight, ""
        while number:
            number, digit = divmod(number, _BASE)
            symbols += _ALPHABET[digit]
        return symbols


class _MixedRadixDecoder:
    """Reads the fields of a `_MixedRadixEncoder`, in the order in which they were written."""

    def __init__(self, symbols: str) -> None:
        self._number = sum(_ALPHABET.index(s) * _BASE**n for n, s in enumerate(symbols))

    def read_digit(self, radix: int) -> int:
        self._number, digit = divmod(self._number, radix)
        return digit

    def read_integer(self) -> int:
        return self.read_digit(2 ** self.read_digit(_BIT_LENGTH_RADIX))

    def read_text(self) -> str:
        is_deflated, length = self.read_digit(2), min(self.read_integer(), _MAX_TEXT_BYTES)
        content = self.read_digit(256**length).to_bytes(length)
        if is_deflated:
            content = zlib.decompressobj(-15).decompress(content, _MAX_TEXT_BYTES)
        return content.decode()

    def read_option(self, option: Option) -> Any:
        if not self.read_digit(2):
            return option.default
        if option.value_type is bool:
            return not option.default
        return self.read_integer() if option.value_type is int else self.read_text()

    def read_named_pairs(self) -> dict[str, str]:
        """Read `name=value` texts up to the terminator. Raise ValueError if either is malformed."""
        pairs = {}
        while self._number != 1:  # past the end, the text is empty and fails to unpack
            name, value = self.read_text().split("=", 1)
            pairs[name] = value
        return pairs


def _list_paces(spec: GameSpec) -> list[str | None]:
    return [*sorted(spec.paces)] or [None]


def _list_base_options(spec: GameSpec) -> list[Option]:
    return [o for name in spec.base_rule_names for o in spec.rule_options if o.name == name]


def _compute_check_character(prefix: str, symbols: str) -> str:
    # The check character has the weight -1, so the adjacent symbol's weight must differ from that.
    weighted = (_ALPHABET.index(s) * (1 + n % (_BASE - 2)) for n, s in enumerate(reversed(symbols)))
    return _ALPHABET[(zlib.crc32(prefix.encode()) + sum(weighted)) % _BASE]
