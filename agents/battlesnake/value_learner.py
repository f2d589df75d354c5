"""Learns the search's value network by self-play. A step is one move of one snake."""

from copy import replace
from pathlib import Path

import numpy as np

from agents.algorithms.fast_ppo.mlp import Mlp, count_parameters
from agents.algorithms.fast_ppo.optimizer import Adam
from agents.algorithms.self_play import measure_rating_lead
from agents.battlesnake.evaluation import LAYER_SIZES
from agents.battlesnake.features import FEATURE_COUNT
from agents.battlesnake.opponents import SOLVER_WEIGHTS, load_value_network
from agents.battlesnake.player import SearchPlayer
from agents.battlesnake.search import create_search
from agents.battlesnake.self_play import Samples, play_games
from agents.battlesnake.settings import SEARCH_POLICY_TYPE
from agents.policies.mlp import MlpPolicy
from agents.policies.network import Network
from agents.policies.player import PolicyPlayer
from agents.policies.policy import Policy
from agents.training.job import Job
from agents.training.learner import Learner
from game.battlesnake.batch import BattlesnakeBatch
from game.battlesnake.state import MAX_SNAKES
from game.core.match import Entrant
from game.core.options import Options
from game.core.seeds import FIRST_VALIDATION_SEED

# A variant draws each rule from these values, so a repeated value is more frequent.
_VARIANT_VALUES: dict[str, tuple[str | int, ...]] = {
    "ruleset": (*["standard", "royale", "wrapped", "constrictor"] * 2, "wrapped_constrictor"),
    "size": (7, 7, 9, 11, 11, 11, 11, 11, 13, 15, 19, 25),
    "snakes": (2, 2, 2, 2, 3, 4, 4, 6, MAX_SNAKES),
}
_MAX_GAME_TURNS = 600
_CELL_BUDGET = 3000  # of a batch: the cells of a board, summed over all seats
_DRAW_VALUE = -1200  # nearer to its true value than in play, because search values become targets
_WEIGHT_DECAY = 0.02
_MAX_GRADIENT_NORM = 1.0


class ValueLearner(Learner):
    """The network's output is added to the solver's evaluation, so it starts as the solver.

    The validation score is the Elo lead over the solver, with `node_budget` for both.
    """

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.reseed_episodes(job.seed)
        self._parameters = np.zeros(count_parameters(LAYER_SIZES), np.float32)
        self._gradient = np.zeros_like(self._parameters)
        self._network = Mlp(LAYER_SIZES, "relu", self._parameters, self._gradient)
        for weights, _ in self._network.layers[:-1]:
            weights[:] = self._rng.normal(0, len(weights) ** -0.5, weights.shape)
        self._optimizer = Adam(self._parameters, _MAX_GRADIENT_NORM, epsilon=1e-8)
        capacity = self.settings.buffer_size
        self._buffer = Samples(
            np.empty((capacity, FEATURE_COUNT), np.float32), np.empty(capacity, np.float32)
        )
        self._sample_count = self._variant_sample_count = 0
        self._error = 0.0

    def reseed_episodes(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)

    def train_iteration(self, progress: float) -> int:
        settings = self.settings
        is_variant = self._variant_sample_count < settings.variant_share * self._sample_count
        batch = self._create_batch(self._sample_variant() if is_variant else {})
        search = create_search(
            SOLVER_WEIGHTS, self._network.layers, settings.node_budget, draw_value=_DRAW_VALUE
        )
        samples = play_games(
            search, batch, self._rng, settings.exploration_rate, settings.td_lambda
        )
        step_count = len(samples.targets)
        indices = (self._sample_count + np.arange(step_count)) % settings.buffer_size
        self._buffer.features[indices], self._buffer.targets[indices] = samples
        self._sample_count += step_count
        self._variant_sample_count += is_variant * step_count
        for _ in range(1 + step_count * settings.replay_ratio // settings.batch_size):
            self._update_network(settings.learning_rate * (1 - progress))
        return step_count

    def _sample_variant(self) -> Options:
        return {
            name: values[self._rng.integers(len(values))]
            for name, values in _VARIANT_VALUES.items()
        }

    def _create_batch(self, variant: Options) -> BattlesnakeBatch:
        rules = {**self.rules, **variant}
        rules["move_limit"] = min(rules["move_limit"], _MAX_GAME_TURNS)
        board_count = max(_CELL_BUDGET // (rules["size"] ** 2 * rules["snakes"]), 1)
        batch = BattlesnakeBatch(board_count, rules)
        seeds = self._rng.integers(FIRST_VALIDATION_SEED, size=board_count)
        batch.set_seeds(batch.all_indices, seeds.tolist())
        batch.reset(batch.all_indices)
        return batch

    def _update_network(self, learning_rate: float) -> None:
        """Take one AdamW step on the cross-entropy between the predictions and the targets."""
        stored_count = min(self._sample_count, self.settings.buffer_size)
        indices = self._rng.integers(stored_count, size=self.settings.batch_size)
        features, targets = (array.take(indices, axis=0) for array in self._buffer)
        log_odds = self._network.compute_outputs(features)[:, 0] + features @ SOLVER_WEIGHTS
        errors = (1 + np.tanh(log_odds / 2)) / 2 - targets
        self._network.backpropagate(errors[:, None] / len(errors))
        self._optimizer.apply_gradient(self._gradient, learning_rate)
        self._parameters *= 1 - _WEIGHT_DECAY * learning_rate
        self._error += 0.01 * (float(errors @ errors) / len(errors) - self._error)

    def get_policy(self) -> MlpPolicy:
        return self._make_search_policy(Network(self._network.layers))

    def read_policy(self, path: Path) -> MlpPolicy:
        return self._make_search_policy(load_value_network(path))

    def _make_search_policy(self, network: Network) -> MlpPolicy:
        policy = self.make_policy(network, outputs="value")
        return replace(policy, card=replace(policy.card, policy_type=SEARCH_POLICY_TYPE))

    def evaluate_policy(self, policy: Policy) -> float:
        node_budget = self.settings.node_budget
        player = (
            SearchPlayer(SOLVER_WEIGHTS, policy.actor.layers, node_budget=node_budget)
            if isinstance(policy, MlpPolicy) and policy.card.policy_type == SEARCH_POLICY_TYPE
            else PolicyPlayer(policy)  # the agent that --overwrite would replace
        )
        solvers = [SearchPlayer(SOLVER_WEIGHTS, node_budget=node_budget)]
        players = [player, *solvers * (self.rules["snakes"] - 1)]
        return measure_rating_lead(self, [Entrant("", "agent", player) for player in players])

    def get_metrics(self) -> dict[str, float]:
        return {"train/value_error": self._error}

    def get_checkpoint(self) -> dict[str, np.ndarray]:
        """The buffer is not stored, so a resumed run refills it."""
        return {
            "parameters": self._parameters,
            "moments": self._optimizer.moments,
            "update_count": self._optimizer.step_count,
        }

    def load_checkpoint(self, tensors: dict[str, np.ndarray]) -> None:
        for name, array in self.get_checkpoint().items():
            array[:] = tensors[name]
