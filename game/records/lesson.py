"""The lesson format: a TOML file of steps, each of which compares two training runs."""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from copy import replace
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from game.catalog import get_game
from game.core.errors import ArenaError, check_format_version, make_unknown_value_error
from game.core.spec import GameSpec
from game.records.names import casefold_name, sanitize_text
from game.records.validation import convert_json
from game.runtime.files import read_text
from game.runtime.user_code import is_code_name, is_code_reference

FORMAT_VERSION = 1
MAX_FILE_BYTES = 1_000_000
MAX_STEP_COUNT = 100
RECIPE_KEY = "recipe"
# The possible results of a step, which are also its possible predictions.
RESULTS = FIRST, SECOND, TIE = "a", "b", "same"

Title = Annotated[str, Meta(min_length=1, max_length=80)]
Prose = Annotated[str, Meta(min_length=1, max_length=700)]
SettingValue = str | bool | int | float | list[int]
SettingValues = dict[str, SettingValue]  # by `--set` key


class Variant(Struct, frozen=True, forbid_unknown_fields=True):
    """What distinguishes one of a step's two runs."""

    label: Title
    value: SettingValue | None = None  # of `Step.varied_key`
    settings: SettingValues = {}  # only if the recipes differ


class Step(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A field's `name` is its stored key, and must never change."""

    title: Title
    question: Prose
    reason: Prose
    first: Variant = field(name="a")
    second: Variant = field(name="b")
    varied_key: str | None = field(name="vary", default=None)
    # The numeric settings that the learner changes in the second run.
    editable_keys: Annotated[tuple[str, ...], Meta(max_length=6)] = field(name="edit", default=())
    expected_result: str | None = field(name="expect", default=None)
    margin: Annotated[float, Meta(ge=0)] = 0  # a smaller difference in mean score is a tie
    recipe: str | None = None
    settings: SettingValues = {}
    test_rules: SettingValues = field(name="test", default_factory=dict)
    test_episode_count: Annotated[int, Meta(ge=10, le=10_000)] = field(
        name="test_games", default=50
    )

    @property
    def variants(self) -> tuple[Variant, Variant]:
        return self.first, self.second


class Lesson(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    version: int = FORMAT_VERSION
    title: Title
    summary: Prose
    game_id: str = field(name="game")
    recipe: str | None = None
    shows_policy: bool = field(name="overlay", default=False)
    settings: SettingValues = {}
    steps: tuple[Step, ...]

    @property
    def spec(self) -> GameSpec:
        return get_game(self.game_id)


def read_lesson(path: Path) -> Lesson:
    """Return the lesson in `path`. Recipes and their settings are validated by `plan_step`."""
    text = read_text(path, MAX_FILE_BYTES)
    with locate_errors(path.name):
        try:
            data = _normalize_data(tomllib.loads(text))
        except (ValueError, RecursionError) as error:
            raise ArenaError(f"It is not valid TOML: {error!s:.200}.") from None
        if isinstance(version := data.get("version"), int):
            check_format_version("It", "lesson", version, FORMAT_VERSION)
        if not isinstance(step_tables := data.get("steps"), list) or not step_tables:
            raise ArenaError("It has no steps. Begin each with the line [[steps]].")
        if len(step_tables) > MAX_STEP_COUNT:
            raise ArenaError(f"It has {len(step_tables):,} steps: the limit is {MAX_STEP_COUNT}.")
        steps: dict[str, Step] = {}
        for number, step_data in enumerate(step_tables, 1):
            with locate_errors(f"step {number}"):
                step = _parse_step(step_data)
                if steps.setdefault(casefold_name(step.title), step) is not step:
                    raise ArenaError(f"An earlier step has the title {step.title!r}. Change one.")
        lesson: Lesson = convert_json(data | {"steps": [*steps.values()]}, Lesson)
        _validate_settings(lesson.settings)
        return replace(lesson, game_id=lesson.spec.id)


@contextmanager
def locate_errors(location: str) -> Iterator[None]:
    """Prefix the message of an ArenaError with `location`."""
    try:
        yield
    except ArenaError as error:
        raise ArenaError(f"{location}: {error}") from None


def _normalize_data(data: Any) -> Any:
    """Return `data` with lower-case keys, and with text that is stripped and printable."""
    if isinstance(data, dict):
        table = {key.strip().lower(): _normalize_data(value) for key, value in data.items()}
        if len(table) < len(data):
            raise ValueError(f"two of the keys {[*data]} differ only in letter case")
        return table
    if isinstance(data, list):
        return [*map(_normalize_data, data)]
    if isinstance(data, str):  # a level's rows need their line breaks
        return "\n".join(sanitize_text(" ".join(line.split())) for line in data.strip().split("\n"))
    return data


def _parse_step(data: Any) -> Step:
    if not isinstance(data, dict):
        raise ArenaError("Begin each step with the line [[steps]].")
    step: Step = convert_json(data, Step)
    step = replace(
        step,
        varied_key=step.varied_key and step.varied_key.lower(),
        editable_keys=tuple(dict.fromkeys(key.lower() for key in step.editable_keys)),
        expected_result=step.expected_result and step.expected_result.lower(),
    )
    if step.expected_result not in (None, *RESULTS):
        raise make_unknown_value_error("expect", step.expected_result, RESULTS)
    if bool(step.varied_key) == bool(step.editable_keys):
        raise ArenaError("Give either vary, the one thing in which the runs differ, or edit.")
    values = [variant.value for variant in step.variants]
    if step.editable_keys and values != [None, None]:
        raise ArenaError("With edit, the learner enters the values. Remove a.value and b.value.")
    if step.varied_key and (None in values or values[0] == values[1]):
        raise ArenaError(f"a.value and b.value must be two different values of {step.varied_key}.")
    if casefold_name(step.first.label) == casefold_name(step.second.label):
        raise ArenaError("a.label and b.label must differ.")
    _validate_settings(step.settings)
    for variant in step.variants:
        if variant.settings and step.varied_key != RECIPE_KEY:
            raise ArenaError(
                f'A run has its own settings only with vary = "{RECIPE_KEY}". '
                "Move them to the step's settings."
            )
        _validate_settings(variant.settings)
        if step.varied_key and variant.value is not None:
            _validate_settings({step.varied_key: variant.value})
    return step


def _validate_settings(settings: SettingValues) -> None:
    for key, value in settings.items():
        if not key.isidentifier():
            raise ArenaError(f"{key!r:.60} is not the name of a setting.")
        if is_code_name(value) or is_code_reference(value):
            raise ArenaError(f"{key} = {value!r:.60} names code, which a lesson never runs.")
