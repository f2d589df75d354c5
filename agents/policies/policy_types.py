"""Loads an agent file of any policy type."""

from pathlib import Path
from pkgutil import resolve_name

from gymnasium.vector.utils import create_empty_array

from agents.policies.policy import Policy
from agents.policies.preprocessing import PreprocessedPolicy, add_preprocessing
from agents.storage.agent_file import open_agent_file
from game.core.errors import ArenaError

# `Card.policy_type` -> a `Policy` class, imported on demand because each loads a large library.
POLICY_TYPES = {
    "mlp": "agents.policies.mlp:MlpPolicy",
    "sb3": "agents.policies.sb3:Sb3Policy",
    "table": "agents.policies.table:TablePolicy",
    "onnx": "agents.policies.onnx:OnnxPolicy",
}


def load_policy(path: Path) -> Policy:
    with open_agent_file(path) as (card, file):
        if card.policy_type not in POLICY_TYPES:
            raise ArenaError(
                f"{path} has the unknown policy type {card.policy_type!r:.40}. Update Kiko Arena."
            )
        tensors = file.get_tensors()
        policy = resolve_name(POLICY_TYPES[card.policy_type]).from_tensors(card, tensors)
        policy = add_preprocessing(policy, tensors)
        if card.wrappers or card.normalization or card.frame_stack:
            _validate_inputs(policy)
        return policy


def _validate_inputs(policy: Policy) -> None:
    """Raise a parse error unless the card's space, its preprocessing and the tensors agree."""
    if (space := policy.card.decoded_observation_space) is None:
        raise ValueError("observation_space is missing")
    if isinstance(policy, PreprocessedPolicy):
        policy.preprocess(create_empty_array(space), None)
