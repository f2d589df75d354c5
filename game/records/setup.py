"""The game, rules and pace, which must all match for two scores to be comparable."""

import zlib
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from gymnasium.spaces import Space

from game.catalog import GAMES, get_game
from game.core.errors import ArenaError, make_unknown_value_error
from game.core.options import Options
from game.core.rule_text import format_rules
from game.core.spec import TURN_BASED_PACE, GameSpec
from game.runtime.shell_quoting import format_command


@dataclass(frozen=True)
class Setup:
    game: str
    rules_version: int
    rules: Options
    pace: str | None  # None in a turn-based game, and if only agents played

    @classmethod
    def from_spec(
        cls, spec: GameSpec, rules: Options | None = None, pace: str | None = None
    ) -> Setup:
        """Return a setup under the current rules version. `pace` has a default."""
        pace = None if spec.turn_based else (pace or spec.default_pace).strip().lower()
        if pace is not None and pace not in spec.paces:
            raise make_unknown_value_error("pace", pace, spec.paces)
        return cls(spec.id, spec.rules_version, spec.resolve_stored_rules(rules or {}), pace)

    @property
    def spec(self) -> GameSpec:
        return get_game(self.game, self.rules_version)

    @property
    def turn_based(self) -> bool:
        return self.spec.turn_based or self.pace == TURN_BASED_PACE

    @property
    def full_rules(self) -> Options:
        """`rules`, with the default of each option that it omits."""
        return {option.name: option.default for option in self.spec.rule_options} | {**self.rules}

    @property
    def validated_rules(self) -> Options:
        """`full_rules`, after checking that an added env may be created with them."""
        spec = self.spec
        return spec.resolve_stored_rules(self.rules) if spec.is_gym_game else self.full_rules

    @property
    def canonical_rules(self) -> Options:
        """The stored form of `rules`. The defaults of another rules version are unknown."""
        return self.spec.get_canonical_rules(self.rules) if self.has_known_rules else self.rules

    @property
    def seat_count(self) -> int:
        return self.spec.seat_count(self.full_rules)

    @property
    def action_space(self) -> Space:
        return self.spec.action_space(self.validated_rules)

    @property
    def is_current(self) -> bool:
        """Whether the game is registered, and this is its latest rules version."""
        spec = GAMES.get(self.game)
        return spec is not None and self.rules_version == spec.rules_version

    @property
    def has_known_rules(self) -> bool:
        """Whether this rules version can be simulated. A file env's earlier versions can."""
        return self.game in GAMES and self.rules_version == self.spec.rules_version

    @property
    def is_replayable(self) -> bool:
        """Whether a seed and actions give the stored game again. This may create the env."""
        with suppress(ArenaError):
            return self.has_known_rules and self.spec.is_reproducible(self.validated_rules)
        return False

    def require_current_rules(self) -> None:
        """Raise ArenaError unless `has_known_rules`."""
        if self.rules_version == self.spec.rules_version:
            return
        if self.spec.is_gym_game:
            raise ArenaError(
                f"This needs version {self.rules_version:08x} of the code of {self.spec.title}, "
                "which you have not named on this computer. Get that version, read it, and run: "
                + format_command("arena", "games", "--add", self.game)
            )
        is_newer = self.rules_version > self.spec.rules_version
        raise ArenaError(
            f"This needs version {self.rules_version} of the rules of {self.spec.title}, and "
            f"this Kiko Arena has version {self.spec.rules_version}. "
            + ("Update Kiko Arena." if is_newer else "Open it with an older Kiko Arena.")
        )

    def require_reproducible(self, feature: str = "same-seed comparison") -> None:
        """Raise ArenaError, naming the unavailable `feature`, if the seed does not fix the game."""
        if not self.spec.is_reproducible(self.validated_rules):
            raise ArenaError(
                f"{self.spec.title} does not reproduce from its seed, so it has no {feature}. "
                "Its reset() must call super().reset(seed=seed), and every random number must "
                "come from self.np_random."
            )

    def require_replayable(self) -> None:
        self.require_current_rules()
        self.require_reproducible("replay")

    @property
    def description(self) -> str:
        """A summary of the rules and pace, such as "size 12, normal pace"."""
        if self.spec.is_gym_game:  # an env may have many keywords, so defaults are omitted
            phrases = [format_rules({name: value}) for name, value in self.canonical_rules.items()]
            version = f"earlier code {self.rules_version:08x}"
        else:
            rules = dict.fromkeys(o.name for o in self.spec.rule_options) | {**self.rules}
            omitted = {o.replaces for o in self.spec.rule_options if rules[o.name] is not None}
            omitted |= {*self.spec.mode_names} - {*self.spec.list_modes(self.rules)}
            omitted |= {
                o.name
                for o in self.spec.rule_options
                if o.is_advanced and rules[o.name] == o.default
            }
            phrases = [_describe_option(n, rules[n]) for n in rules if n not in omitted]
            version = f"rules version {self.rules_version}"
        if self.pace:
            phrases.append(self.pace if self.pace == TURN_BASED_PACE else f"{self.pace} pace")
        phrases.append("" if self.is_current else version)
        return ", ".join(filter(None, phrases))

    def __str__(self) -> str:
        return f"{self.spec.title} ({self.description})" if self.description else self.spec.title


def _describe_option(name: str, value: Any) -> str:
    name = name.removeprefix("is_").removesuffix("_name")
    if value is None or isinstance(value, bool):
        return name if value else ""
    if isinstance(value, str) and "\n" in value:
        return f"custom {name} {zlib.crc32(value.encode()) & 0xFFFF:04x}"
    return f"{name} {value}"
