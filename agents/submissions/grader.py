"""Scores a class's submissions and the ladder on the same seeds, in parallel."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import joblib

from agents.bots.subprocess_bot import MOVE_TIMEOUT_SECONDS, validate_move_timeout
from agents.bots.supervision.bot import MEMORY_LIMIT_MEGABYTES, BotLimits
from agents.bots.supervision.pool import WorkerError, WorkerPool
from agents.evaluation.evaluate import validate_seeds
from agents.submissions import tasks
from agents.submissions.originality import Fingerprint, describe_matches
from agents.submissions.roster import Submission, find_submissions
from agents.submissions.scoring import Schedule
from game.analysis.gradebook import Gradebook, GradebookRow
from game.analysis.ladder import ProgressCallback
from game.core.options import Options
from game.core.seeds import generate_test_seed
from game.core.spec import GameSpec


@dataclass(frozen=True)
class Grader:
    schedule: Schedule
    limits: BotLimits
    worker_count: int

    @classmethod
    def create(
        cls,
        spec: GameSpec,
        rules: Options,
        episode_count: int,
        first_seed: int | None = None,
        move_timeout: float | None = None,
        memory_megabytes: int | None = None,
        worker_count: int | None = None,
    ) -> Self:
        """None selects a random seed, the default limits, and a worker for each core."""
        first_seed = generate_test_seed() if first_seed is None else first_seed
        validate_seeds(seeds := range(first_seed, first_seed + episode_count))
        limits = BotLimits(
            validate_move_timeout(move_timeout) or MOVE_TIMEOUT_SECONDS,
            memory_megabytes or MEMORY_LIMIT_MEGABYTES,
        )
        return cls(Schedule(spec, rules, seeds), limits, worker_count or joblib.cpu_count())

    @property
    def seeds(self) -> range:
        return self.schedule.seeds

    def grade_class(
        self,
        source: Path,
        ignored_paths: Collection[Path] = (),
        on_start: Callable[[list[str]], ProgressCallback | None] = lambda students: None,
    ) -> Gradebook:
        """Grade every student in `source`, a directory or a zip.

        `on_start` receives the students' names before any game is played, and may raise to cancel.
        It may return a callback for the progress.
        """
        schedule = self.schedule
        with (
            TemporaryDirectory(prefix="arena-", ignore_cleanup_errors=True) as directory,
            WorkerPool(self.worker_count) as pool,
        ):
            scratch_directory = Path(directory).resolve()
            submissions = find_submissions(source, scratch_directory / "export", ignored_paths)
            on_progress = on_start([submission.student for submission in submissions])
            staged, rows = _stage_submissions(pool, schedule, submissions, scratch_directory)
            scored_rows = self._score_submissions(pool, staged, on_progress)
        rows |= {row.student: row for row in scored_rows[: len(staged)]}
        students = _mark_copies(
            [rows[submission.student] for submission in submissions],
            {submission.row.student: submission.fingerprint for submission in staged},
        )
        return Gradebook(
            self.seeds, schedule.score_description, students, scored_rows[len(staged) :]
        )

    def _score_submissions(
        self,
        pool: WorkerPool,
        staged: Sequence[tasks.StagedSubmission],
        on_progress: ProgressCallback | None,
    ) -> list[GradebookRow]:
        """Return the rows of `staged`, in any order, and then those of the ladder."""
        schedule = self.schedule
        # Bots go first, so that no bot's process is forked from a worker that has loaded a model.
        staged = sorted(staged, key=lambda submission: not submission.entry_point.class_name)
        ladder_rows = list(map(GradebookRow, schedule.ladder_names))
        results = pool.run_tasks(
            [partial(tasks.score_submission, schedule, self.limits, item) for item in staged]
            + [partial(tasks.score_agent, schedule, row, row.student) for row in ladder_rows],
            on_progress,
        )
        rows = [*(submission.row for submission in staged), *ladder_rows]
        return [
            tasks.make_failed_row(schedule, row, result)
            if isinstance(result, WorkerError)
            else result
            for row, result in zip(rows, results, strict=True)
        ]


def _stage_submissions(
    pool: WorkerPool, schedule: Schedule, submissions: Sequence[Submission], scratch_directory: Path
) -> tuple[list[tasks.StagedSubmission], dict[str, GradebookRow]]:
    """Return the submissions that have something to play, and the other students' rows."""
    results = pool.run_tasks(
        [
            partial(tasks.stage_submission, schedule, submission, scratch_directory / str(index))
            for index, submission in enumerate(submissions)
        ]
    )
    staged, failed_rows = [], {}
    for submission, result in zip(submissions, results, strict=True):
        if isinstance(result, WorkerError):
            row = GradebookRow(submission.student, notes=submission.notes)
            failed_rows[submission.student] = tasks.make_failed_row(schedule, row, result)
        else:
            staged.append(result)
    return staged, failed_rows


def _mark_copies(
    rows: Sequence[GradebookRow], fingerprints: Mapping[str, Fingerprint]
) -> list[GradebookRow]:
    identical = describe_matches({student: f.content for student, f in fingerprints.items()})
    similar = describe_matches({student: f.syntax for student, f in fingerprints.items()})
    marked_rows = []
    for row in rows:
        if others := identical.get(row.student):
            row = replace(row, flags=(*row.flags, f"identical to the submission of {others}."))
        if (others := similar.get(row.student)) != identical.get(row.student):
            note = f"Apart from comments and layout, its code is identical to that of {others}."
            row = replace(row, notes=(*row.notes, note))
        marked_rows.append(row)
    return marked_rows
