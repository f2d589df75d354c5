"""Training in a multiplayer game: against the policy and its snapshots, or against named agents."""

import math
from itertools import cycle, islice

import numpy as np

from agents.algorithms.fast_dqn import FastDQNLearner
from agents.algorithms.fast_ppo.learner import FastPPOLearner
from agents.algorithms.seat_envs import FixedOpponentEnv, SeatVectorEnv, SelfPlayEnv
from agents.evaluation.rollout import run_episodes
from agents.loading import list_agents, load_entrant
from agents.policies.mlp import MlpPolicy
from agents.policies.network import Network
from agents.policies.player import PolicyPlayer
from agents.policies.policy import Policy
from agents.storage.names import casefold_name
from agents.training.job import Job
from agents.training.learner import Learner
from agents.training.vector_learner import VectorEnvLearner
from game.core.errors import ArenaError, make_unknown_value_error
from game.core.match import Entrant
from game.core.options import Options


def measure_rating_lead(learner: Learner, entrants: list[Entrant]) -> float:
    """Return the Elo lead of the first of `entrants` over the others, in the validation games."""
    seeds, max_moves = learner.validation_seeds, learner.settings.max_validation_moves
    results = run_episodes(learner.spec, entrants, learner.rules, seeds, max_moves=max_moves)
    signs = [np.sign(r.outcome.score - rival.score) for r in results for rival in r.outcomes[1:]]
    # A prior of one win and one loss keeps the rating finite.
    points = 1 + (len(signs) + sum(signs)) / 2
    return 400 * math.log10(points / (len(signs) + 2 - points))


class SelfPlayMixin(VectorEnvLearner):
    """Adds opponents to the learner that follows it in a class's bases.

    The validation score is an Elo rating. In self-play the untrained policy has 0, and the games
    are against the reference policy, which is the best checkpoint so far. With the setting
    `opponents`, the games are against those agents, which have 0. With one seat, it is the score.
    """

    def __init__(self, job: Job) -> None:
        self._pool: list[MlpPolicy] = []  # shared with the envs, so it is only modified in place
        super().__init__(job)
        if self.spec.seat_count(self.rules) == 1 and job.changes.keys() & {"pool", "pool_share"}:
            raise ArenaError("pool and pool_share have no effect in a game with one seat.")
        self._update_count = 0
        self._snapshot_interval = 1  # in updates
        self._pool.append(self.get_policy())
        self._reference, self._reference_rating = self._pool[0], 0.0

    def make_vector_env(self, env_count: int, options: Options) -> SeatVectorEnv:
        if self.settings.opponents:
            return FixedOpponentEnv(self.spec, env_count, self._load_opponents(options), options)
        return SelfPlayEnv(self.spec, env_count, self.settings.pool_share, self._pool, options)

    def _load_opponents(self, options: Options) -> list[Entrant]:
        """Return an entrant for each seat but the first, repeating the setting `opponents`."""
        spec, names = self.spec, self.settings.opponents
        rules, _ = spec.split_options(spec.resolve_options(options))
        if len(names) > (opponent_count := spec.seat_count(rules) - 1):
            hint = f" Add -o {spec.seat_option}={len(names) + 1}." if spec.seat_option else ""
            raise ArenaError(
                f"opponents names {len(names)}, but these rules seat {opponent_count}.{hint}"
            )
        # A resumed run reads the names from job.json, which must not run a file or contact a URL.
        listed_names = [info.name for info in list_agents(spec, rules)]
        for name in names:
            if casefold_name(name) not in map(casefold_name, listed_names):
                raise make_unknown_value_error("opponent", name, listed_names)
        entrants = [load_entrant(spec, n, rules) for n in islice(cycle(names), opponent_count)]
        for entrant in entrants:
            if isinstance(entrant.player, PolicyPlayer) and entrant.player.is_stateful:
                raise ArenaError(f"{entrant.name} is stateful, so it cannot be one of opponents.")
        return entrants

    def train_iteration(self, progress: float) -> int:
        step_count = super().train_iteration(progress)  # type: ignore[safe-super]
        self._update_count += 1
        if self._update_count % self._snapshot_interval == 0:
            self._pool.append(self.get_policy())
        if len(self._pool) > self.settings.pool_size:
            del self._pool[-2::-2]
            self._snapshot_interval *= 2
        return step_count

    def evaluate_policy(self, policy: Policy) -> float:
        if not (opponent_count := self.spec.seat_count(self.rules) - 1):
            return super().evaluate_policy(policy)
        entrant = Entrant("", "agent", PolicyPlayer(policy))
        if self.settings.opponents:
            return measure_rating_lead(self, [entrant, *self._load_opponents(self.options)])
        if not self._update_count:
            return 0.0
        opponents = [Entrant("", "agent", PolicyPlayer(self._reference))] * opponent_count
        rating = self._reference_rating + measure_rating_lead(self, [entrant, *opponents])
        if rating >= self._reference_rating and isinstance(policy, MlpPolicy):
            self._reference, self._reference_rating = policy, rating
        return rating

    def get_checkpoint(self) -> dict[str, np.ndarray]:
        scalars = [self._update_count, self._snapshot_interval, self._reference_rating]
        tensors = super().get_checkpoint()  # type: ignore[safe-super]
        tensors["self_play"] = np.array(scalars)
        for index in range(len(self._reference.actor.layers)):
            layers = [policy.actor.layers[index] for policy in (self._reference, *self._pool)]
            tensors[f"selves/{index}/weights"] = np.stack([weights for weights, _ in layers])
            tensors[f"selves/{index}/biases"] = np.stack([biases for _, biases in layers])
        return tensors

    def load_checkpoint(self, tensors: dict[str, np.ndarray]) -> None:
        super().load_checkpoint(tensors)  # type: ignore[safe-super]
        update_count, snapshot_interval, self._reference_rating = tensors["self_play"].tolist()
        self._update_count, self._snapshot_interval = int(update_count), int(snapshot_interval)
        actor = self._reference.actor
        stacked_layers = [
            zip(tensors[f"selves/{index}/weights"], tensors[f"selves/{index}/biases"], strict=True)
            for index in range(len(actor.layers))
        ]
        self._reference, *self._pool[:] = (
            self.make_policy(Network(layers, actor.activation), masked=self.settings.is_masked)
            for layers in zip(*stacked_layers, strict=True)
        )


class SelfPlayPPOLearner(SelfPlayMixin, FastPPOLearner):
    pass


class SelfPlayDQNLearner(SelfPlayMixin, FastDQNLearner):
    pass
