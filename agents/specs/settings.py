"""The settings that all recipes have, and the parsing of `--set` values."""

from functools import cache
from typing import Annotated, Any, ClassVar, Self

import msgspec
from msgspec import Meta, field, inspect, structs

from game.core.errors import ArenaError, make_unknown_value_error
from game.core.options import Option, Options
from game.runtime.user_code import is_code_reference

FUNCTION_OPTIONS = ("observation", "reward")  # the options that take a user's function

Count = Annotated[int, Meta(ge=1)]
Fraction = Annotated[float, Meta(ge=0, le=1)]
LayerSizes = Annotated[
    tuple[Annotated[int, Meta(ge=1, le=4096)], ...],
    Meta(description="Widths of the hidden layers. Larger networks are slower."),
]
LearningRate = Annotated[
    Fraction, Meta(description="Step size. Too large is unstable, and too small is slow.")
]
Discount = Annotated[
    Fraction, Meta(description="Discount factor. Nearer to 1, later rewards count for more.")
]
BoardCount = Annotated[int, Meta(ge=1, le=65_536, description="Envs that are stepped at once.")]
IsMasked = Annotated[bool, Meta(description="Hide the actions that are illegal or at once fatal.")]
NormalizesObservations = Annotated[
    bool, Meta(description="Scale each input by its running statistics.")
]

_SCALAR_TYPES: dict[type, type] = {
    inspect.BoolType: bool,
    inspect.IntType: int,
    inspect.FloatType: float,
}
_BOUND_PHRASES = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}
_get_fields = cache(structs.fields)  # each call would evaluate the annotations


class TrainingSettings(msgspec.Struct, frozen=True, kw_only=True):
    """The base class of an algorithm's hyperparameters.

    A field's `name` is its key in `--set`, job.json and cards, and must never change.
    """

    uses_torch: ClassVar[bool] = True
    uses_threads: ClassVar[bool] = False  # of its own, besides PyTorch's

    steps: Annotated[Count, Meta(description="Budget, unless --steps or --seconds is given.")] = (
        field(name="steps")
    )
    checkpoint_steps: Annotated[Count, Meta(description="Steps between validations.")] = field(
        name="checkpoint_steps"
    )
    validation_episode_count: Annotated[
        int, Meta(ge=1, le=10_000, description="Episodes per validation.")
    ] = field(name="validation_games", default=32)
    validation_move_budget: Annotated[
        Count | None, Meta(description="Moves after which a validation starts no further episode.")
    ] = field(name="validation_moves", default=None)
    max_validation_moves: Annotated[
        int, Meta(ge=1, le=10**8, description="Moves after which a validation game is scored.")
    ] = field(name="validation_length", default=15_000)
    target_score: Annotated[
        float | None, Meta(description="Validation score at which training stops early.")
    ] = field(name="target", default=None)
    # On a loaded machine, PyTorch's threads contend and can be ten times slower than one.
    thread_count: Annotated[
        int, Meta(ge=1, le=256, description="Threads that training may use.")
    ] = field(name="threads", default=1)

    def to_dict(self) -> dict[str, Any]:
        """Return every setting by its `--set` key."""
        return dict(zip(self.__struct_encode_fields__, structs.astuple(self), strict=True))

    def get_descriptions(self) -> dict[str, str]:
        """Return the description in each field's `Meta`, by its `--set` key."""
        return {
            setting.encode_name: meta.description
            for setting in _get_fields(type(self))
            for meta in getattr(setting.type, "__metadata__", ())
            if meta.description
        }

    def apply_changes(self, changes: Options) -> Self:
        """Return a copy with `changes` parsed and validated. Keys of env options are ignored."""
        values = {
            setting.name: _parse_setting(setting, changes[setting.encode_name])
            for setting in _get_fields(type(self))
            if setting.encode_name in changes
        }
        return type(self)(**structs.asdict(self) | values)

    def is_valid_value(self, key: str, value: Any, options: Options) -> bool:
        """Return False if `key` is a setting, and a run with `options` would refuse `value`."""
        try:
            if key in self.__struct_encode_fields__:
                self.apply_changes({key: value}).resolve_changes({key: value}, options)
        except ArenaError:
            return False
        return True

    def resolve_changes(self, changes: Options, options: Options) -> dict[str, Any]:
        """Return the further changes that a new run's `changes` need in order to take effect.

        `self` and the env's `options` already include `changes`. Raise ArenaError for a change
        that cannot take effect. Resumed runs skip this, so they keep their initial settings.
        """
        is_threaded = self.uses_torch or self.uses_threads
        if "threads" in changes and self.thread_count > 1 and not is_threaded:
            raise ArenaError("threads has no effect, because this recipe runs in one thread.")
        return {}

    def accepts_function(self, option_name: str) -> bool:
        """Return whether the learner can use a user's `observation` or `reward` function."""
        return True


def list_user_functions(options: Options) -> list[str]:
    """Return the names in `FUNCTION_OPTIONS` whose value in `options` is a user's function."""
    return [name for name in FUNCTION_OPTIONS if is_code_reference(options.get(name))]


def encode_setting(value: Any) -> Any:
    """Return `value` as `--set` and job.json spell it: a tuple is comma-separated."""
    return ",".join(map(str, value)) if isinstance(value, tuple) else value


def _parse_setting(setting: structs.FieldInfo, raw_value: Any) -> Any:
    """Convert `raw_value`, which may be text such as "yes" or "128,128", to the field's type."""
    key, field_type = setting.encode_name, inspect.type_info(setting.type)
    if isinstance(field_type, inspect.Metadata):
        field_type = field_type.type
    is_optional = isinstance(field_type, inspect.UnionType)
    item_type = getattr(field_type, "types", [getattr(field_type, "item_type", field_type)])[0]
    scalar_type = _SCALAR_TYPES.get(type(item_type), str)
    parse_item = Option(key, scalar_type, None if is_optional else scalar_type(), "").parse_value
    if isinstance(field_type, inspect.VarTupleType):
        items = str(encode_setting(raw_value)).strip("[]()").replace(",", " ").split()
        value = tuple(map(parse_item, items))
    else:
        value = parse_item(raw_value)
    try:
        return msgspec.convert(value, setting.type)
    except msgspec.ValidationError as error:
        if isinstance(item_type, inspect.LiteralType):
            raise make_unknown_value_error(key, value, item_type.values) from None
        bounds = " and ".join(
            f"{phrase} {bound:,}"
            for name, phrase in _BOUND_PHRASES.items()
            if (bound := getattr(item_type, name, None)) is not None
        )
        raise ArenaError(
            f"{key} must be {bounds or f'valid ({error})'}, not {encode_setting(value)!s:.60}."
        ) from None
