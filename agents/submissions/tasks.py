"""The work of `arena grade` that runs in a worker: preparing a submission, and playing it."""

import os
import shutil
import warnings
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from agents.bots.supervision.bot import BotLimits, SupervisedBot
from agents.bots.supervision.host import HostConfig
from agents.importers.request import ImportRequest
from agents.importers.sb3 import convert_model
from agents.loading import find_rule_mismatch, load_entrant
from agents.storage.agent_file import write_agent_file
from agents.storage.paths import AGENT_SUFFIX
from agents.submissions import originality
from agents.submissions.agent_bot import wrap_agent_file
from agents.submissions.entry_point import EntryPoint, find_entry_point, is_model_path, join_names
from agents.submissions.roster import Submission
from agents.submissions.scoring import Schedule
from agents.submissions.staging import copy_shared_files, copy_submission
from game.analysis.gradebook import GradebookRow
from game.core.errors import ArenaError, PlayerError
from game.core.match import Entrant, Episode
from game.runtime.archives import is_zip_path, walk_files


@dataclass(frozen=True)
class StagedSubmission:
    """A private copy of a student's files."""

    row: GradebookRow  # without scores
    root: Path
    entry_point: EntryPoint
    fingerprint: originality.Fingerprint


def stage_submission(
    schedule: Schedule, submission: Submission, scratch_directory: Path
) -> StagedSubmission:
    """Copy and inspect `submission`, without running it."""
    root, notes = scratch_directory / "submission", submission.notes
    warnings.simplefilter("ignore", SyntaxWarning)  # from parsing the student's code
    try:
        scratch_directory.mkdir()
        copy_submission(submission, root)
        entry_point = find_entry_point(root)
        if (
            entry_point.class_name
            and submission.shared_directory
            and (names := copy_shared_files(entry_point.path, submission.shared_directory))
        ):
            notes += (f"It uses {', '.join(names)} from the class's directory.",)
        models = list(filter(is_model_path, walk_files(root)))
        if entry_point.class_name and models:
            names = [path.name for path in models]
            notes += (f"Graded the bot, and not the model beside it: {join_names(names)}.",)
        paths = originality.list_used_files(root, entry_point)
    except OSError as error:
        name = Path(error.filename or "").name
        raise ArenaError(f"Cannot read {name}: {error.strerror or error}.") from None
    shipped_agents = originality.list_shipped_agents(schedule.spec)
    row = GradebookRow(
        submission.student,
        flags=tuple(originality.find_shipped_copies(root, shipped_agents)),
        notes=notes,
        graded_name=entry_point.format_name(root),
    )
    fingerprint = originality.compute_fingerprint(paths)
    with suppress(ArenaError):  # loading the file reports it
        entry_point = wrap_agent_file(schedule, entry_point)
    return StagedSubmission(row, root, entry_point, fingerprint)


def score_submission(
    schedule: Schedule, limits: BotLimits, staged: StagedSubmission
) -> GradebookRow:
    try:
        if class_name := staged.entry_point.class_name:
            row = _score_bot(schedule, limits, staged, class_name)
        else:
            row = _score_model(schedule, staged)
    except ArenaError as error:
        row = make_failed_row(schedule, staged.row, error)
    finally:
        shutil.rmtree(staged.root.parent, ignore_errors=True)
    prefix = f"{staged.root}{os.sep}"  # it differs between runs
    return replace(row, failure=row.failure.replace(prefix, ""), log=row.log.replace(prefix, ""))


def score_agent(schedule: Schedule, row: GradebookRow, agent: str) -> GradebookRow:
    """Return `row` with the scores of `agent`, a shipped agent's name or a file's path."""
    entrant = load_entrant(schedule.spec, agent, schedule.rules)
    return schedule.summarize_games(row, schedule.play_games(entrant))


def make_failed_row(schedule: Schedule, row: GradebookRow, error: ArenaError) -> GradebookRow:
    """Return the row of a student who has nothing that can play."""
    log = "\n".join([str(error), *getattr(error, "__notes__", ())])
    return replace(row, forfeits=len(schedule.seeds), failure=str(error), log=log)


def _score_bot(
    schedule: Schedule, limits: BotLimits, staged: StagedSubmission, class_name: str
) -> GradebookRow:
    spec, rules = schedule.spec, schedule.rules
    _load_compiled_code(schedule)
    shipped_agents = originality.list_shipped_agents(spec)
    path, scratch_directory = staged.entry_point.path, staged.root.parent
    config = HostConfig(spec, rules, path, class_name, scratch_directory, shipped_agents)
    with closing(SupervisedBot(config, limits)) as bot:
        try:
            bot.load_options()
        except PlayerError as error:
            row = make_failed_row(schedule, staged.row, error)
        else:
            games = schedule.play_games(Entrant(bot.name, "agent", bot))
            row = schedule.summarize_games(staged.row, games)
    output = bot.read_output()
    return replace(
        row,
        flags=(*row.flags, *(f"loads {label}." for label in sorted(bot.shipped_labels))),
        log="\n\n".join(filter(None, [row.log, output and f"Output:\n{output}"])),
    )


def _load_compiled_code(schedule: Schedule) -> None:
    """Play one move, so that forked hosts inherit the code and no bot's time goes to compiling."""
    if schedule.spec.batched_env:
        entrant = load_entrant(schedule.spec, "random", schedule.rules)
        Episode(schedule.spec, schedule.rules, 0, [entrant] * schedule.seat_count).run_steps(1)


def _score_model(schedule: Schedule, staged: StagedSubmission) -> GradebookRow:
    path = staged.entry_point.path
    if is_zip_path(path):
        policy = convert_model(ImportRequest(schedule.spec, path, "student", schedule.rules))
        path = path.with_suffix(AGENT_SUFFIX)
        write_agent_file(path, policy.card, policy.get_tensors())
    row = score_agent(schedule, staged.row, str(path))
    mismatch = find_rule_mismatch(schedule.spec, str(path), schedule.rules)
    return replace(row, notes=(*row.notes, mismatch)) if mismatch else row
