"""A training job (a recipe with the user's changes, budget and output name) and its job.json."""

import json
import re
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, field

from agents.catalog import get_agent_specs, list_recipes
from agents.specs.agent_specs import Recipe
from agents.specs.settings import FUNCTION_OPTIONS, list_user_functions
from agents.storage import paths
from agents.storage.names import Reservation
from game.catalog import get_game
from game.core.errors import ArenaError, make_unknown_value_error
from game.core.options import Options
from game.core.spec import GameSpec
from game.runtime.files import read_text, write_atomically
from game.runtime.shell_quoting import format_command
from game.runtime.user_code import format_code_name

MAX_SECONDS = 30 * 24 * 3600
MAX_TRAINING_SEED = 800_000
_MAX_FILE_BYTES = 1_000_000
SB3_PPO_RECIPE = "ppo-sb3"
# In `changes`, it marks an env option that has the same name as one of the recipe's settings.
OPTION_PREFIX = "env."
RESUMED_COMMAND_SUFFIX = ", then --resume"


class JobRecord(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A field's `name` is its stored key, and must never change."""

    game_id: str = field(name="game")
    recipe_name: str = field(name="recipe_name")
    name: str = field(name="name")
    # Overrides of the recipe's settings and env options, by `--set` key.
    changes: dict[str, str | bool | int | float | None] = field(
        name="changes", default_factory=dict
    )
    seed: Annotated[int, Meta(ge=0, le=MAX_TRAINING_SEED)] = field(name="seed", default=0)
    # None means that the budget is the `steps` setting.
    budget_seconds: Annotated[float, Meta(gt=0, le=MAX_SECONDS)] | None = field(
        name="seconds", default=None
    )
    initial_agent: str | None = field(name="start_from", default=None)  # the value of --from


class Job(JobRecord, frozen=True, kw_only=True):
    """Adds to the stored record the fields that apply to one invocation."""

    is_resumed: bool = False
    # The current name of a resumed run's recipe, if another recipe has taken over `recipe_name`.
    renamed_recipe: str | None = None
    extra_seconds: float | None = None  # budget that --resume adds
    extra_steps: int | None = None
    # With --overwrite, the run is saved under this name until it replaces the agent `name`.
    staging_name: str | None = None
    # If set, it holds the whole run, its best policy included, and no named agent is created.
    directory: Path | None = None
    reservations: tuple[Reservation, ...] = ()

    @property
    def output_name(self) -> str:
        """The name under which checkpoints are saved."""
        return self.staging_name or self.name

    @property
    def spec(self) -> GameSpec:
        return get_game(self.game_id)

    @property
    def recipe(self) -> Recipe:
        return find_recipe(self.spec, self.renamed_recipe or self.recipe_name, self.changes)

    @property
    def run_directory(self) -> Path:
        return self.directory or paths.get_run_directory(self.spec, self.output_name)

    @property
    def agent_path(self) -> Path:
        """The file of the best policy so far."""
        if self.directory:
            return self.directory / paths.BEST_FILE
        return paths.get_user_agent_path(self.spec, self.output_name)

    @property
    def settings(self) -> Any:
        """The recipe's TrainingSettings with `changes` applied. Its defaults are validated too."""
        defaults = self.recipe.settings
        return defaults.apply_changes(defaults.to_dict() | self.changes)

    @property
    def options(self) -> dict[str, Any]:
        """Every rule and learner option of the env."""
        recipe = self.recipe
        setting_keys, dropped_keys = recipe.settings.to_dict(), self.dropped_options
        options = {key: value for key, value in recipe.options.items() if key not in dropped_keys}
        for key, value in self.changes.items():
            if key not in setting_keys:
                options[key.removeprefix(OPTION_PREFIX)] = value
        return self.spec.resolve_options(options)

    @property
    def dropped_options(self) -> list[str]:
        """The recipe's options that do not apply, because of the user's functions."""
        functions = list_user_functions(self.changes)
        specific_keys = get_agent_specs(self.game_id).observation_specific_options
        return [
            key
            for key in self.recipe.options
            if ("reward" in functions and key.endswith("_reward"))
            or ("observation" in functions and key in specific_keys)
        ]

    @property
    def about(self) -> str:
        """The card's description. A recipe's own describes the built-in observation and rewards."""
        functions = [
            f"the {name} {format_code_name(self.changes[name])}"
            for name in list_user_functions(self.changes)
        ]
        if not functions:
            return self.recipe.about
        dropped_keys = ", ".join(key for key in self.dropped_options if key not in self.changes)
        suffix = f", and without its settings for {dropped_keys}." if dropped_keys else "."
        return f"The recipe {self.recipe_name} with {' and '.join(functions)}{suffix}"

    @property
    def rules(self) -> dict[str, Any]:
        return self.spec.split_options(self.options)[0]

    @property
    def command(self) -> str:
        """The command that reproduces this job. It omits directories, because cards are shared."""
        arguments = ["train", self.game_id, "--recipe", self.recipe_name, "--seed", str(self.seed)]
        arguments += ["--seconds", f"{self.budget_seconds:g}"] if self.budget_seconds else []
        arguments += ["--from", Path(self.initial_agent).name] if self.initial_agent else []
        for key, value in self.changes.items():
            if key == "steps" or key in list_user_functions(self.changes):
                arguments += [f"--{key}", str(value)]
            else:
                flag = "-o" if key.startswith(OPTION_PREFIX) else "--set"
                arguments += [flag, f"{key.removeprefix(OPTION_PREFIX)}={value}"]
        return format_command("arena", *arguments)

    def release_names(self) -> None:
        for reservation in self.reservations:
            reservation.release()


def find_recipe(spec: GameSpec, name: str | None, changes: Options | None = None) -> Recipe:
    """Return the recipe called `name`. `changes` can affect the spaces, and so the recipes.

    If `name` is None, return the default recipe, or `ppo` if that refuses the user's functions.
    """
    changes = changes or {}
    recipes = {recipe.name: recipe for recipe in get_agent_specs(spec.id).recipes}
    key = next(iter(recipes), None) if name is None else name.strip().lower()
    functions = list_user_functions(changes)
    if name is None and key and not all(map(recipes[key].settings.accepts_function, functions)):
        key = "ppo"
    select_recipe = get_agent_specs(spec.id).select_observation_recipe
    if name is None and select_recipe and "observation" in functions:
        key = select_recipe(select_rules(spec, changes) | {"observation": changes["observation"]})
    if key not in recipes:
        options = {name: changes[name] for name in FUNCTION_OPTIONS if name in changes}
        options |= select_rules(spec, changes)
        recipes = {recipe.name: recipe for recipe in list_recipes(spec, options)}
    if not recipes:
        raise ArenaError(f"{spec.id} has no training recipes. Add a Recipe to its AgentSpecs.")
    key = next(iter(recipes)) if key is None else key
    if key not in recipes:
        raise make_unknown_value_error(f"{spec.id} recipe", name, recipes)
    return recipes[key]


def select_rules(spec: GameSpec, changes: Options) -> dict[str, Any]:
    """Return the rule options in `changes`. One without the prefix could be a recipe's setting."""
    return {
        option.name: changes[key]
        for option in spec.rule_options
        for key in (option.name, OPTION_PREFIX + option.name)
        if key in changes
    }


def get_recipe_defaults(spec: GameSpec, recipe: Recipe) -> dict[str, Any]:
    """Return the default of every key that `--set` accepts."""
    options = spec.resolve_options(recipe.options)
    if not recipe.settings.accepts_function("reward"):  # it does not learn from the env's rewards
        options = {key: value for key, value in options.items() if not key.endswith("_reward")}
    return recipe.settings.to_dict() | options


def get_recipe_descriptions(spec: GameSpec, recipe: Recipe) -> dict[str, str]:
    """Return a sentence for every key of `get_recipe_defaults`."""
    descriptions = {
        option.name: f"{option.help[:1].upper()}{option.help[1:]}."
        for option in (*spec.rule_options, *spec.learner_options)
    } | recipe.settings.get_descriptions()
    return {key: descriptions.get(key, "") for key in get_recipe_defaults(spec, recipe)}


def is_same_command(first_command: str, second_command: str) -> bool:
    """Ignore resumption, quotes, which vary by platform, and digests, which an edit changes."""
    first_command, second_command = (
        re.sub("['\"‘’‚‛]|@[0-9a-f]{64}", "", command).removesuffix(RESUMED_COMMAND_SUFFIX)
        for command in (first_command, second_command)
    )
    return first_command == second_command


def read_job_file(path: Path) -> JobRecord:
    try:
        return msgspec.json.decode(read_text(path, _MAX_FILE_BYTES), type=JobRecord)
    except msgspec.DecodeError as error:
        raise make_corruption_error(path, error) from None


def write_job_file(path: Path, record: JobRecord) -> None:
    """Write the fields of JobRecord, omitting any that a subclass adds."""
    values = {f.encode_name: getattr(record, f.name) for f in msgspec.structs.fields(JobRecord)}
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(json.dumps(values, indent=2), "utf-8")


def make_corruption_error(path: Path, cause: object) -> ArenaError:
    """Return the error for an invalid file in a run directory."""
    return ArenaError(
        f"{path} is damaged: {str(cause).rstrip('.'):.200}. Start a new run with --from instead."
    )
