"""DAgger: the exact solver labels the states that the learner's policy visits."""

from itertools import chain, pairwise

import numpy as np
import torch
from torch import nn

from agents.park.expert import ExpertLabeler
from agents.park.recipes import find_solver_incompatibility
from agents.policies.mlp import MlpPolicy
from agents.specs.learners.dagger import DaggerSettings
from agents.training import weights
from agents.training.job import Job
from agents.training.learner import Learner
from game.core.errors import ArenaError
from game.park.route_layout import ROW_SIZES

_STATES_PER_ITERATION = 1_000
_WARMUP_FRACTION = 0.02  # of the budget, over which the learning rate rises
_MASKED_LOGIT = -1e4


class DaggerLearner(Learner):
    """One network, shared by all actions, maps an action's feature row to its logit."""

    warm_start_mode = "weights"
    settings: DaggerSettings

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        settings, initial = self.settings, self.initial_policy
        if not (row_size := ROW_SIZES.get(self.options["observation"])):
            raise ArenaError(
                f"The recipe {job.recipe_name} needs --set observation=features or routes."
            )
        if reason := find_solver_incompatibility(self.rules):
            raise ArenaError(f"The expert cannot label this level: {reason}. Set level=random.")
        if initial and (initial.actor.input_size, initial.actor.activation) != (row_size, "relu"):
            raise ArenaError(f"This recipe's network has another shape than {job.initial_agent}.")
        torch.set_num_threads(settings.thread_count)
        torch.manual_seed(job.seed)
        sizes = initial.actor.layer_sizes if initial else (row_size, *settings.hidden_sizes, 1)
        layers = [(nn.Linear(*pair), nn.ReLU(inplace=True)) for pair in pairwise(sizes)]
        self._network = nn.Sequential(*chain(*layers))[:-1]
        if initial:
            weights.load_network(initial.actor, self._network)
        self._optimizer = torch.optim.AdamW(
            self._network.parameters(), betas=(0.9, 0.99), weight_decay=0.05, fused=True
        )
        self._expert = ExpertLabeler(self.options, settings, job.seed)
        # A ring buffer, indexed by (state, action).
        self._regrets = torch.empty(settings.buffer_size, self.spec.count_actions(self.rules))
        self._features = torch.empty(*self._regrets.shape, row_size, dtype=torch.half)
        self._state_count = 0
        self._mean_regret_tenths = 0.0  # an exponential moving average

    def train_iteration(self, progress: float) -> int:
        # Denormal probabilities are slow to compute with. The flag applies to the whole thread.
        torch.set_flush_denormal(True)
        try:
            return self._collect_and_fit(progress)
        finally:
            torch.set_flush_denormal(False)

    def _collect_and_fit(self, progress: float) -> int:
        settings, step_count = self.settings, 0
        while step_count < _STATES_PER_ITERATION:
            step_count += self._store_states(*self._expert.collect_dataset(self._sample_actions))
        scale = min(0.1 + progress / _WARMUP_FRACTION, 1, 1.5 * (1 - progress))
        self._optimizer.param_groups[0]["lr"] = settings.learning_rate * scale
        stored_count = min(self._state_count, settings.buffer_size)
        for _ in range(max(round(step_count * settings.replay_ratio / settings.batch_size), 1)):
            self._fit_batch(torch.randint(stored_count, (settings.batch_size,)))
        return step_count

    @torch.no_grad()
    def _sample_actions(self, features: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """Sample from the policy by the Gumbel-max trick, so that its errors get labeled."""
        logits = self._compute_logits(torch.from_numpy(features[masks]), torch.from_numpy(masks))
        return (logits.numpy() + self._expert.rng.gumbel(size=logits.shape)).argmax(axis=1)

    def _compute_logits(self, legal_rows: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
        legal_logits = self._network(legal_rows)
        return torch.full(masks.shape, _MASKED_LOGIT).masked_scatter(masks, legal_logits)

    def _store_states(self, features: np.ndarray, regrets: np.ndarray) -> int:
        """Append labeled states to the buffer, up to its capacity, and return their count."""
        count = min(len(features), self.settings.buffer_size)
        indices = (self._state_count + torch.arange(count)) % self.settings.buffer_size
        self._features.index_copy_(0, indices, torch.from_numpy(features[:count]).half())
        self._regrets.index_copy_(0, indices, torch.from_numpy(regrets[:count]))
        self._state_count += count
        return count

    def _fit_batch(self, indices: torch.Tensor) -> None:
        regrets = self._regrets[indices]
        masks, regrets = regrets.isfinite(), regrets.nan_to_num(posinf=0)
        samples, actions = masks.nonzero(as_tuple=True)
        row_indices = indices[samples] * masks.shape[1] + actions
        rows = self._features.flatten(end_dim=1).index_select(0, row_indices)
        log_probabilities = self._compute_logits(rows.float(), masks).log_softmax(dim=1)
        # Optimal actions often tie, so the loss rewards probability mass on any of them.
        log_loss = -(log_probabilities - 2 * regrets).logsumexp(dim=1).mean()
        expected_regret = (log_probabilities.exp() * regrets).sum(dim=1).mean()
        self._optimizer.zero_grad()
        (log_loss + expected_regret / 3).backward()
        self._optimizer.step()
        self._mean_regret_tenths += (expected_regret.item() - self._mean_regret_tenths) / 100

    def get_policy(self) -> MlpPolicy:
        return self.make_policy(weights.export_network(self._network), masked=True)

    def get_checkpoint(self) -> dict[str, np.ndarray]:
        return weights.get_torch_state(self._network, self._optimizer)

    def load_checkpoint(self, tensors: dict[str, np.ndarray]) -> None:
        weights.load_torch_state(tensors, self._network, self._optimizer)
        # Without a new stream, the expert would generate the same levels again.
        update_count = int(tensors["optimizer/0/step"].item())
        self._expert.rng = np.random.default_rng([self.job.seed, update_count])

    def get_metrics(self) -> dict[str, float]:
        return {"train/points_lost_a_move": self._mean_regret_tenths / 10}
