"""The agent file format: safetensors, with a `Card` as JSON in the metadata."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from agents.specs.card import Card
from game.core.errors import ArenaError, check_format_version
from game.runtime.files import write_atomically
from game.runtime.user_code import is_code_reference

FORMAT_VERSION = 2
_FORMAT_1_KEYS = (
    *("game", "rules_version", "observation_version", "observation_shape", "options", "masked"),
    *("outputs", "activation", "about", "recipe", "command", "rules", "steps", "seconds"),
)
MAX_FILE_BYTES = 200_000_000
_PARSE_ERRORS = (
    *(SafetensorError, msgspec.ValidationError, RecursionError),
    *(ValueError, LookupError, TypeError, AttributeError, AssertionError, OverflowError),
)


def write_agent_file(path: Path, card: Card, tensors: dict[str, np.ndarray]) -> None:
    """Write the oldest format that can hold `card`, so that older releases can read the file."""
    fields = {key: getattr(card, key) for key in _FORMAT_1_KEYS} | msgspec.to_builtins(card)
    has_new_values = card.outputs == "action" or any(map(is_code_reference, card.options.values()))
    version = 2 if has_new_values or len(fields) > len(_FORMAT_1_KEYS) else 1
    metadata = {"card": json.dumps({"format": version, **fields})}
    if (size := sum(tensor.nbytes for tensor in tensors.values())) > MAX_FILE_BYTES:
        raise ArenaError(
            f"The agent has {size:,} bytes of weights: the limit is {MAX_FILE_BYTES:,}."
        )
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(safetensors.numpy.save(tensors, metadata))


@contextmanager
def open_agent_file(path: Path) -> Iterator[tuple[Card, Any]]:
    """Yield the card and the tensor reader. A parse error in the block becomes an ArenaError."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ArenaError(f"{path} is too large: the limit is {MAX_FILE_BYTES:,} bytes.")
        # Windows cannot replace a memory-mapped file, and training replaces agent files.
        with safe_open(path, "numpy", backend="pread") as file:
            fields = json.loads((file.metadata() or {})["card"])
            check_format_version(path, "agent", fields.pop("format"), FORMAT_VERSION)
            card = msgspec.convert(fields, Card)
            _ = card.decoded_observation_space, card.decoded_action_space  # validates them
            yield card, file
    except ArenaError:
        raise
    except OSError as error:
        raise ArenaError(f"Cannot read {path}: {error.strerror or error}.") from None
    except _PARSE_ERRORS:
        raise ArenaError(
            f"{path} is damaged or is not an agent file. For an SB3 zip, use `arena import`."
        ) from None


def read_card(path: Path) -> Card:
    with open_agent_file(path) as (card, _):
        return card
