"""The arguments of `arena import`, and saving its result under a name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from agents.policies.policy import Policy
from agents.specs.card import Card
from agents.storage.agent_file import write_agent_file
from agents.storage.names import reserve_name
from agents.storage.paths import get_user_agent_path
from game.core.options import Options
from game.core.rule_text import list_option_arguments
from game.core.spec import GameSpec
from game.runtime.shell_quoting import format_command


@dataclass(frozen=True)
class ImportRequest:
    """Code is named as the user typed it, `path/my.py:Name`."""

    spec: GameSpec
    path: Path
    name: str
    overrides: Options  # other options are inferred from the model's spaces
    wrappers: Sequence[str] = ()  # the innermost is first
    frame_stack: int = 1
    vecnormalize: Path | None = None
    features_extractor: str | None = None
    overwrite: bool = False

    def format_command(self, options: Options) -> str:
        """Return the command for a card, given the resolved `options`.

        Cards are shared, so it names files without their directory.
        """
        file_names = {key: Path(str(value)).name for key, value in self.overrides.items()}
        arguments = list_option_arguments({key: options[key] for key in file_names}, file_names)
        for flag, value in (
            *(("--wrapper", wrapper) for wrapper in self.wrappers),
            ("--frame-stack", self.frame_stack > 1 and self.frame_stack),
            ("--vecnormalize", self.vecnormalize),
            ("--features-extractor", self.features_extractor),
        ):
            arguments += [flag, Path(str(value)).name] if value else []
        return format_command(
            "arena", "import", self.spec.id, self.path.name, "--name", self.name, *arguments
        )


def save_imported(
    request: ImportRequest, convert: Callable[[ImportRequest], Policy]
) -> tuple[str, Card]:
    """Save `convert(request)` as a user's agent, and return its name and card."""
    with reserve_name(
        request.spec, request.name, stem=request.path.stem, overwrite=request.overwrite
    ) as reservation:
        policy = convert(replace(request, name=reservation.name))
        path = get_user_agent_path(request.spec, reservation.name)
        write_agent_file(path, policy.card, policy.get_tensors())
    return reservation.name, policy.card
