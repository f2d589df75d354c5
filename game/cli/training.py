"""Output of the commands that create an agent: `arena train` and `arena import`."""

import signal
from collections.abc import Callable
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path
from threading import Event

from rich.progress import TaskProgressColumn, TextColumn

from game.cli.console import make_console
from game.cli.progress import make_progress_bar
from game.core.options import Options
from game.core.rule_text import format_rules, list_option_arguments
from game.core.spec import GameSpec
from game.runtime.shell_quoting import format_command
from game.services.training import TrainingProgress

TrainFunction = Callable[[Callable[[TrainingProgress], None], Callable[[], bool]], TrainingProgress]


def follow_training(
    spec: GameSpec,
    rules: Options,
    name: str,
    run_directory: Path,
    train: TrainFunction,
    typed_options: Options,
) -> None:
    """Call `train` with a progress bar, or with one line per report outside a terminal."""
    stop_requested = Event()

    def request_stop(signal_number: int, frame: object) -> None:
        stop_requested.set()
        signal.signal(signal_number, signal.SIG_DFL)  # a second Ctrl-C does not wait

    with (
        make_progress_bar(TaskProgressColumn(), TextColumn("{task.fields[status]}")) as bar,
        ExitStack() as cleanup,
    ):
        for signal_number in (signal.SIGINT, signal.SIGTERM):
            previous_handler = signal.signal(signal_number, request_stop)
            cleanup.callback(signal.signal, signal_number, previous_handler or signal.SIG_DFL)
        task = bar.add_task(f"Training {name}", total=1, status="")

        def report_progress(progress: TrainingProgress) -> None:
            if progress.note and not progress.step_count:
                bar.console.print(progress.note)
            bar.update(task, completed=progress.fraction, status=_format_status(progress))
            if bar.disable:
                bar.console.print(f"{progress.fraction:4.0%} {_format_status(progress)}")

        result = train(report_progress, stop_requested.is_set)
    # An interrupted --overwrite run keeps a name of its own, which its run directory has.
    run_directory = result.run_directory or run_directory
    name = run_directory.name
    console = make_console()
    if result.note:
        console.print(result.note)
    console.print(
        f"Saved {name}: {result.best_score:,.2f} {spec.agent_unit} on validation seeds, "
        f"the best of {result.step_count:,} steps in {result.elapsed_seconds:.0f} s.",
        style="bold",
    )
    commands = {"Watch it:": list_watch_arguments(spec, name, rules, typed_options)}
    commands["Curve:"] = ("arena", "curves", f"{spec.id}/{name}")
    if (run_directory / "tensorboard").exists():
        commands["Metrics:"] = ("tensorboard", "--logdir", run_directory)
    if stop_requested.is_set():
        commands = {"Go on:": ("arena", "train", spec.id, "--name", name, "--resume"), **commands}
    for label, arguments in commands.items():
        console.print(f"{label:<11}{format_command(*arguments)}", soft_wrap=True)


def _format_status(progress: TrainingProgress) -> str:
    status = (
        f"score {progress.score:,.1f}, best {progress.best_score:,.1f}, "
        f"{progress.step_count:,} steps"
    )
    if not progress.fraction:
        return status
    return f"{status}, {timedelta(seconds=round(progress.remaining_seconds))} left"


def print_imported(spec: GameSpec, name: str, options: Options, typed_options: Options) -> None:
    """Print the agent's full `options`, and the command that shows it under its own rules."""
    rules = {option.name: options[option.name] for option in spec.rule_options}
    learner_options = {
        option.name: options[option.name]
        for option in spec.learner_options
        # Rewards do not affect play.
        if option.name in options
        and (option.value_type is not float or option.name in typed_options)
    }
    console = make_console()
    details = f", with {format_rules(learner_options)}" if learner_options else ""
    console.print(f"Imported {name}{details}.")
    if rules and not spec.is_gym_game:
        console.print(
            f"Training rules: {format_rules(rules)}. If these are wrong, give them with -o."
        )
    command = format_command(*list_watch_arguments(spec, name, rules, typed_options))
    console.print(f"Watch it:  {command}", soft_wrap=True)


def list_watch_arguments(
    spec: GameSpec, name: str, rules: Options, typed_options: Options
) -> tuple[object, ...]:
    """Return the command that shows the agent `name`, with the `rules` that the user changed."""
    defaults = spec.rules()
    changed_rules = {key: value for key, value in rules.items() if value != defaults.get(key)}
    arguments = list_option_arguments(changed_rules, typed_options)
    return ("arena", "watch", spec.id, "--agent", name, *arguments)
