"""The interface of a learning algorithm. TrainingRun handles the budget, validation and saving."""

import math
from abc import ABC, abstractmethod
from copy import copy, replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Literal

import numpy as np

from agents.evaluation.rollout import run_policies
from agents.loading import load_entrant
from agents.policies.mlp import MlpPolicy, load_policy, make_policy
from agents.policies.policy import Policy
from agents.storage.paths import LATEST_FILE
from agents.training.job import Job
from game.core.errors import ArenaError
from game.core.seeds import FIRST_VALIDATION_SEED
from game.core.simulation import Outcome
from game.runtime.user_code import format_code_name

_MAX_ESTIMATE_EPISODE_COUNT = 32
_SPEED_WEIGHT = 1e-3  # too small to change a displayed score
# How a learner uses an initial policy: it copies the weights, or only collects episodes with it.
type WarmStartMode = Literal["weights", "episodes"] | None


class Learner(ABC):
    warm_start_mode: WarmStartMode = None
    # False if `get_policy` is slow, or if the policy does not change early in a run.
    has_early_checkpoints = True

    def __init__(self, job: Job) -> None:
        self.initial_policy = _load_initial_policy(job, self.warm_start_mode)
        self.job = job
        self.spec = job.spec
        self.options = job.options
        self.rules = job.rules
        self.settings = job.settings
        self.observation_size = math.prod(self.spec.get_observation_shape(self.options))
        self.validation_seeds = range(
            FIRST_VALIDATION_SEED, FIRST_VALIDATION_SEED + self.settings.validation_episode_count
        )
        self.make_policy = partial(make_policy, self.spec, self.options)
        # A learner sets this to end the run early. It names the setting that ended it.
        self.completion_reason: str | None = None

    @abstractmethod
    def train_iteration(self, progress: float) -> int:
        """Train for about a second at most, and return the step count. `progress` is in [0, 1]."""

    @abstractmethod
    def get_policy(self) -> MlpPolicy:
        """Return a snapshot of the current policy, built with `make_policy`."""

    @abstractmethod
    def get_checkpoint(self) -> dict[str, np.ndarray]:
        """Return the tensors that `load_checkpoint` needs. Released keys must never change."""

    @abstractmethod
    def load_checkpoint(self, tensors: dict[str, np.ndarray]) -> None: ...

    def read_policy(self, path: Path) -> MlpPolicy:
        """Return a policy that this learner saved at `path`."""
        return load_policy(path)

    def reseed_episodes(self, seed: int) -> None:
        """Start a new random stream, so that a resumed run does not repeat its first episodes."""
        return

    def get_metrics(self) -> dict[str, float]:
        """Return scalars to log to TensorBoard."""
        return {}

    def evaluate_policy(self, policy: Policy) -> float:
        """Return the validation score, by which the best checkpoint is selected.

        An override may rebind attributes but must not modify them in place: see `estimate_score`.
        """
        seeds, move_budget = self.validation_seeds, self.settings.validation_move_budget
        seed_groups = [seeds] if move_budget is None else [[seed] for seed in seeds]
        outcomes: list[Outcome] = []
        for group in seed_groups:
            results = run_policies(
                self.spec, [policy], self.rules, group, max_moves=self.settings.max_validation_moves
            )
            outcomes += [result.outcome for result in results]
            if move_budget and sum(outcome.moves for outcome in outcomes) >= move_budget:
                break
        mean_score = fmean(outcome.score for outcome in outcomes)
        if mean_score != self.spec.sprint_goal(self.rules):
            return mean_score
        # Of the policies that finish every sprint, the fastest must have the highest score.
        return mean_score + _SPEED_WEIGHT / fmean(outcome.moves for outcome in outcomes)

    def estimate_score(self, policy: Policy) -> float:
        """Return the score on the first few validation seeds, leaving this learner unchanged."""
        learner = copy(self)
        learner.validation_seeds = self.validation_seeds[:_MAX_ESTIMATE_EPISODE_COUNT]
        return learner.evaluate_policy(policy)


def load_agent_policy(job: Job, agent: str) -> Policy | None:
    """Return the policy that `agent` uses under the job's rules, or None if it is scripted."""
    return getattr(load_entrant(job.spec, agent, job.rules).player, "policy", None)


def _load_initial_policy(job: Job, mode: WarmStartMode) -> MlpPolicy | None:
    """Return the policy of `job.initial_agent`, refusing changes that conflict with it."""
    if job.initial_agent is None:
        return None
    if job.is_resumed and (latest_path := job.run_directory / LATEST_FILE).exists():
        # It has the architecture of `initial_agent`, which may since have moved or been retrained.
        return load_policy(latest_path)
    if mode is None:
        raise ArenaError(f"The recipe {job.recipe_name} cannot start --from an agent.")
    if (policy := load_agent_policy(job, job.initial_agent)) is None:
        raise ArenaError(f"{job.initial_agent} is not a network, so training cannot start from it.")
    card = policy.card
    if not isinstance(policy, MlpPolicy) or card.observation_space or card.squashes_actions:
        raise ArenaError(
            f"{job.initial_agent} is not a plain MLP over the game's own observation, "
            "so training cannot start from it."
        )
    fixed_values = {
        option.name: policy.card.options.get(option.name, option.default)
        for option in job.spec.learner_options
        if option.choices or option.name == "observation"
    }
    if mode == "weights" and not job.is_resumed:
        fixed_values["layers"] = ",".join(map(str, policy.actor.layer_sizes[1:-1]))
        fixed_values["activation"] = policy.actor.activation
    requested_values = job.changes | job.options
    for key, value in fixed_values.items():
        if requested_values.get(key, value) != value:
            raise ArenaError(
                f"{job.initial_agent} has {key}={format_code_name(value)}, which --from keeps. "
                f"Leave out either --from or {key}={format_code_name(requested_values[key])}."
            )
    if card.options.get("reward") != job.options.get("reward"):
        # Its critic predicts other returns, and its error could dominate the clipped gradient.
        return replace(policy, critic=None)
    return policy
