"""Resets a bot's modules and generators between episodes, so a result depends only on the seed."""

import gc
import random
import site
import sys
import sysconfig
from collections import Counter
from collections.abc import Sequence
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

# Set order depends on the hash seed, and floating-point sums on the thread count.
DETERMINISTIC_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}
_PROJECT_ROOT = Path(__file__).parents[2]
_LIBRARY_DIRECTORIES = [
    Path(directory).resolve()
    for directory in (
        sysconfig.get_path("stdlib"),
        *site.getsitepackages(),
        site.getusersitepackages(),
        str(_PROJECT_ROOT / "agents"),
        str(_PROJECT_ROOT / "game"),
    )
]


def is_library_path(path: str) -> bool:
    """Return whether `path` belongs to Python, an installed package or Kiko Arena."""
    return any(map(Path(path).resolve().is_relative_to, _LIBRARY_DIRECTORIES))


class ModuleUnloader:
    """Unloads the user's modules. Libraries stay loaded, because they are slow to import."""

    def __init__(self) -> None:
        self._retained_names = set(sys.modules)
        gc.freeze()

    def unload_user_modules(self) -> None:
        new_names = sys.modules.keys() - self._retained_names
        specs = {name: getattr(sys.modules[name], "__spec__", None) for name in new_names}
        user_packages = {
            name for name, spec in specs.items() if "." not in name and _is_user_module(spec)
        }
        # An extension module cannot be initialized twice, so its package stays loaded.
        user_packages -= {
            name.partition(".")[0]
            for name, spec in specs.items()
            if isinstance(getattr(spec, "loader", None), ExtensionFileLoader)
        }
        user_names = {name for name in new_names if name.partition(".")[0] in user_packages}
        for name in user_names:
            del sys.modules[name]
        sys.path[:] = dict.fromkeys(sys.path)
        gc.collect()
        if library_names := new_names - user_names:
            self._retained_names |= library_names
            gc.freeze()  # later collections skip the libraries' objects


def _is_user_module(spec: ModuleSpec | None) -> bool:
    if spec is None:
        return False
    locations = [str(spec.origin)] if spec.has_location else spec.submodule_search_locations or []
    return not all(map(is_library_path, locations))


class GeneratorSeeder:
    """Seeds the global random generators, and each generator that is constructed without a seed."""

    def __init__(self) -> None:
        self._seed = 0
        self._construction_counts = Counter[str | None]()
        initialize_random = random.Random.__init__

        def initialize_seeded(generator: random.Random, x: Any = None) -> None:
            if x is None:
                # Counted per calling module, because a library may construct one only on import.
                caller = sys._getframemodulename(1)
                self._construction_counts[caller] += 1
                x = f"{self._seed} {caller} {self._construction_counts[caller]}"
            initialize_random(generator, x)

        random.Random.__init__ = initialize_seeded  # type: ignore[method-assign,assignment]
        sys.meta_path.insert(0, self)

    def seed_generators(self, seed: int) -> None:
        self._seed = seed
        self._construction_counts.clear()
        random.seed(seed)
        np.random.seed(seed)
        # NumPy's entropy source, which `default_rng()` and Gymnasium's spaces draw from.
        vars(np.random.bit_generator)["randbits"] = random.Random(f"numpy {seed}").getrandbits
        if torch := sys.modules.get("torch"):
            torch.manual_seed(seed)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """Import hook that seeds torch if a bot first imports it during an episode."""
        spec = PathFinder.find_spec(name, path) if name == "torch" else None
        if spec and spec.loader:
            execute_module = spec.loader.exec_module

            def execute_and_seed(module: ModuleType) -> None:
                execute_module(module)
                module.manual_seed(self._seed)

            spec.loader.exec_module = execute_and_seed  # type: ignore[method-assign]
        return spec
