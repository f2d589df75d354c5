"""Parses a Stable-Baselines3 zip. Unlike `PPO.load`, it executes nothing in the file."""

import base64
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from pickle import UnpicklingError
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
from gymnasium.spaces import Space

from agents.importers.sb3_pickle import convert_array, convert_space, read_records
from agents.importers.torch_file import MAX_BYTES, ForbiddenGlobalError, read_member, read_tensors
from agents.policies.preprocessing import NO_KEY, Arrays
from agents.specs.sb3_families import SB3_FAMILIES, Sb3Family
from game.core.errors import ArenaError

_PARSE_ERRORS = (
    *(BadZipFile, zlib.error, UnpicklingError, EOFError, RuntimeError, MemoryError),
    *(LookupError, ValueError, TypeError, AttributeError, AssertionError),
)


@dataclass(frozen=True)
class Sb3Model:
    policy_module: str
    policy_kwargs: dict[str, Any]  # a value that is not JSON, such as a class, is its `str`
    tensors: Arrays
    observation_space: Space
    action_space: Space
    step_count: int
    last_observations: Arrays  # the network's last input, with a row per parallel env, or empty
    # Under `VecNormalize`, an observation before normalization. Otherwise empty for on-policy
    # algorithms, and for off-policy ones the observation one step earlier.
    original_observations: Arrays

    @property
    def family(self) -> Sb3Family:
        return SB3_FAMILIES[self.policy_module]


@contextmanager
def report_parse_errors(path: Path, expected_content: str) -> Iterator[None]:
    """Convert errors in the block to an ArenaError that names `path`, whose message is a clause."""
    try:
        yield
    except ArenaError as error:
        raise ArenaError(f"{path} is unsupported: {error}.") from None
    except ForbiddenGlobalError as error:
        raise ArenaError(
            f"{path} is unsupported: it holds {error!s:.80}, not just weights. "
            "Nothing in it was run."
        ) from None
    except OverflowError:
        raise ArenaError(f"{path} is too large: the limit is {MAX_BYTES:,} bytes.") from None
    except OSError as error:
        raise ArenaError(f"Cannot read {path}: {error.strerror or error}.") from None
    except _PARSE_ERRORS:
        raise ArenaError(f"{path} is damaged, or is not {expected_content}.") from None


def read_model(path: Path) -> Sb3Model:
    with report_parse_errors(path, "a zip from SB3's model.save()"), ZipFile(path) as archive:
        if "parameter_list" in archive.namelist():
            raise ArenaError("it is from Stable-Baselines 2, which uses TensorFlow")
        metadata = json.loads(read_member(archive, "data"))
        module = metadata["policy_class"]["__module__"]
        if module not in SB3_FAMILIES:
            algorithms = ", ".join(family.algorithms for family in SB3_FAMILIES.values())
            raise ArenaError(f"its policy class is from {module!r:.60}. Use those of {algorithms}")
        tensors = read_tensors(read_member(archive, "policy.pth"))
        if not all(np.isfinite(tensor).all() for tensor in tensors.values()):
            raise ArenaError("its weights include NaN or infinity, so its training diverged")
        policy_kwargs = {
            key: value
            for key, value in metadata["policy_kwargs"].items()
            if not key.startswith((":", "optimizer_"))
        }
        return Sb3Model(
            module,
            policy_kwargs | ({"use_sde": True} if metadata.get("use_sde") else {}),
            tensors,
            convert_space(_read_field(metadata["observation_space"])),
            convert_space(_read_field(metadata["action_space"])),
            int(metadata["num_timesteps"]),
            _read_observations(metadata.get("_last_obs")),
            _read_observations(metadata.get("_last_original_obs")),
        )


def _read_field(field: dict[str, Any]) -> Any:
    return read_records(base64.b64decode(field[":serialized:"]))


def _read_observations(field: dict[str, Any] | None) -> Arrays:
    if not field:
        return {}
    records = value if isinstance(value := _read_field(field), dict) else {NO_KEY: value}
    return {key: convert_array(record) for key, record in records.items()}
