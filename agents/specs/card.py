"""An agent file's card: the policy's inputs and outputs, and its provenance."""

from functools import cached_property
from typing import Annotated, Any, Literal, Self

from gymnasium.spaces import Discrete, Space
from msgspec import Meta, Struct, field

from agents.specs.spaces import decode_space, encode_space
from game.core.errors import ArenaError
from game.core.options import Options, resolve_options
from game.core.spec import GameSpec
from game.runtime.user_code import find_code_file, format_code_name, is_code_name, is_code_reference

MAX_FRAME_STACK = 256


class Normalization(Struct, frozen=True, forbid_unknown_fields=True):
    """The settings of SB3's `VecNormalize`. Its statistics are tensors in the agent file."""

    keys: list[str] = field(name="keys")  # of a Dict observation, or else [""]
    clip: float = field(name="clip")
    epsilon: float = field(name="epsilon")
    follows_stacking: bool = field(name="follows_stacking")


class FrameStack(Struct, frozen=True, forbid_unknown_fields=True):
    """The settings of SB3's `VecFrameStack`."""

    count: Annotated[int, Meta(ge=2, le=MAX_FRAME_STACK)] = field(name="count")
    channels_first_keys: list[str] = field(name="channels_first_keys")  # others use the last axis


class Card(
    Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True, dict=True
):
    """Each `name` is a stored key, and must not change."""

    game: str = field(name="game")
    rules_version: int = field(name="rules_version")
    observation_version: int = field(name="observation_version")
    observation_shape: list[int] = field(name="observation_shape")
    options: dict[str, Any] = field(name="options")  # learner options
    masked: bool = field(name="masked")  # whether action masks apply
    # A distribution's parameters, Q-values, or a deterministic action.
    outputs: Literal["probability", "value", "action"] = field(name="outputs")
    activation: Literal["relu", "tanh"] = field(name="activation")  # of an "mlp" policy
    about: str = field(name="about", default="")
    recipe: str = field(name="recipe", default="")
    command: str = field(name="command", default="")
    rules: dict[str, Any] = field(name="rules", default_factory=dict)  # during training
    steps: int = field(name="steps", default=0)
    seconds: float = field(name="seconds", default=0.0)

    # Format 2.
    policy_type: str = field(name="policy_type", default="mlp")
    policy_config: dict[str, Any] = field(name="policy_config", default_factory=dict)
    # The spaces outside `wrappers`, from `encode_space`. None means `Turn.observation`, and the
    # Discrete actions of the controls.
    observation_space: dict[str, Any] | None = field(name="observation_space", default=None)
    action_space: dict[str, Any] | None = field(name="action_space", default=None)
    # Whether Box actions go through tanh and are rescaled to the bounds, instead of being clipped.
    squashes_actions: bool = field(name="squashes_actions", default=False)
    # Whether observations are those of the Gymnasium env that the game adapts, not flattened.
    uses_source_env: bool = field(name="uses_source_env", default=False)
    # References to users' code. The innermost wrapper is first.
    wrappers: list[str] = field(name="wrappers", default_factory=list)
    features_extractor: str | None = field(name="features_extractor", default=None)
    wrappers_change_actions: bool = field(name="wrappers_change_actions", default=False)
    normalization: Normalization | None = field(name="normalization", default=None)
    frame_stack: FrameStack | None = field(name="frame_stack", default=None)

    def __post_init__(self) -> None:
        # Resolving a code name would import it, and a card may come from another computer.
        for value in (*self.options.values(), *self.rules.values(), *self.wrappers):
            if is_code_name(value) or callable(value):
                raise ArenaError(
                    f"An agent cannot store the function {format_code_name(value):.80}. "
                    "Train or import it with the function named as FILE.py:NAME."
                )

    @cached_property
    def decoded_observation_space(self) -> Any:
        return self.observation_space and decode_space(self.observation_space)

    @cached_property
    def decoded_action_space(self) -> Space | None:
        return decode_space(self.action_space) if self.action_space else None

    @property
    def code_references(self) -> list[str]:
        """The references to users' code that playing needs."""
        values = [self.options.get("observation"), *self.wrappers, self.features_extractor]
        return [value for value in values if value and is_code_reference(value)]

    @classmethod
    def create(cls, spec: GameSpec, options: Options, **fields: Any) -> Self:
        """Return a card for the current version of `spec`, given its env's `options`."""
        options = spec.resolve_options(options)
        rules, learner_options = spec.split_options(options)
        if not isinstance(action_space := spec.action_space(rules), Discrete):
            fields.setdefault("action_space", encode_space(action_space))
        return cls(
            game=spec.id,
            rules_version=spec.rules_version,
            observation_version=spec.observation_version,
            observation_shape=list(spec.get_observation_shape(options)),
            options=learner_options,
            rules=rules,
            **fields,
        )

    def get_differing_rules(self, spec: GameSpec, rules: Options) -> dict[str, Any]:
        """Return the training values of the options that have other values in `rules`.

        An option that was added to `spec` after training counts as having had its default.
        """
        trained_rules = spec.rules() | self.rules
        return {
            name: value for name, value in trained_rules.items() if rules.get(name, value) != value
        }

    def find_incompatibility(self, spec: GameSpec, rules: Options) -> str | None:
        """Return the reason that the policy cannot play `spec` under `rules`, or None."""
        if self.game != spec.id:
            return f"it plays {self.game!r:.40}, not {spec.id}"
        # A `gym:` game's version is a checksum, which has no order.
        has_newer_rules = self.rules_version > spec.rules_version and not spec.is_gym_game
        if has_newer_rules or self.observation_version > spec.observation_version:
            return f"it was made for a newer version of {spec.id}; upgrade Kiko Arena"
        try:
            options = resolve_options(spec.learner_options, self.options, read_files=False)
        except ArenaError as error:
            return f"its card is not understood ({error})"
        try:
            for reference in self.code_references:
                find_code_file(reference)
            shape = spec.get_observation_shape({**rules, **options})
        except ArenaError as error:
            return str(error)
        # Wrappers may give the same space for another shape. `load_entrant` checks theirs.
        if list(shape) == self.observation_shape or self.wrappers:
            return None
        trained_rules = self.get_differing_rules(spec, rules)
        for option in spec.rule_options:  # name the option that had effect in training
            if option.replaces and trained_rules.get(option.name, "") is None:
                del trained_rules[option.name]
                trained_rules[option.replaces] = (spec.rules() | self.rules)[option.replaces]
        differences = [
            f"its own {name}" if "\n" in str(value) else f"{name}={value}"
            for name, value in trained_rules.items()
        ]
        cause = ", ".join(differences) or "other options"
        return f"it sees a board of another shape; it was trained with {cause}"
