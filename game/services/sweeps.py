"""What a running sweep reports."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SweepProgress:
    run_count: int
    previous_run_count: int  # those that an earlier command finished
    new_run_count: float = 0  # a run in progress counts as the used fraction of its budget
    ended_run: str | None = None  # a description of the run whose end causes this report
    error_message: str | None = None  # if that run failed
    tracebacks: tuple[str, ...] = ()
