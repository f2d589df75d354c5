import importlib
import pickle
import sys

import numba
import numpy as np
import pytest

from game.runtime import compile_worker, kernel_cache
from game.runtime.compile_worker import compile_in_worker
from game.runtime.jit import jit, jit_allocating, jit_inline
from game.runtime.jit_context import is_interpreting

CALLER_SOURCE = """
from game.runtime.jit import interpretable, jit
from kernels.constants import GAIN

@interpretable
@jit
def amplify(x):
    return GAIN * x
"""


@pytest.fixture
def import_kernel(tmp_path, monkeypatch):
    """Return a function that imports a new `amplify`, as a new process would."""
    (tmp_path / "kernels").mkdir()
    (tmp_path / "kernels/caller.py").write_text(CALLER_SOURCE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(kernel_cache, "loaded_paths", set())
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))

    def unload_modules():
        for name in ("kernels", "kernels.caller", "kernels.constants"):
            sys.modules.pop(name, None)
        kernel_cache._hash_sources.cache_clear()

    def import_module(gain=3):
        (tmp_path / "kernels/constants.py").write_text(f"GAIN = {gain}\n")
        unload_modules()
        return importlib.import_module("kernels.caller").amplify

    yield import_module
    unload_modules()


def call_kernel(kernel):
    """Return the result for 2, and the number of signatures that were loaded from the cache."""
    return kernel(2), kernel.stats.cache_hits.total()


@pytest.mark.parametrize(("decorator", "counts_references"), [(jit, False), (jit_allocating, True)])
def test_numba_applies_the_private_nrt_option(import_kernel, decorator, counts_references):
    def get_first(array):
        return array[0]

    dispatcher = decorator(get_first)
    assert dispatcher(np.arange(3, 5)) == 3
    (compile_result,) = dispatcher.overloads.values()
    assert compile_result.target_context.enable_nrt == counts_references


def test_an_inlined_callee_is_compiled_once_and_gets_no_machine_code(import_kernel):
    @jit_inline
    def add_one(number):
        return number + 1

    @jit
    def add_numbers(array):
        return add_one(array[0]) + add_one(1) + add_one(2) + add_one(len(array))

    assert add_numbers(np.array([127], np.int8)) == 128 + 2 + 3 + 2
    assert (len(add_one._callee.signatures), add_one.signatures) == (1, [])
    assert add_one(4) == 5


def test_closures_do_not_share_machine_code(import_kernel):
    def create_kernel(gain):
        return jit(lambda number: gain * number)

    assert [create_kernel(gain)(2) for gain in (3, 5)] == [6, 10]


def test_the_cache_is_used_until_an_imported_file_changes(import_kernel):
    assert [call_kernel(import_kernel(gain)) for gain in (3, 3, 5)] == [(6, 0), (6, 1), (10, 0)]


def test_the_cache_applies_only_to_its_signature_and_versions(import_kernel, monkeypatch):
    call_kernel(import_kernel())
    assert import_kernel()(0.5) == 1.5
    for module, name in [(sys, "version"), (numba, "__version__")]:
        with monkeypatch.context() as patch:
            patch.setattr(module, name, "99.0")
            assert call_kernel(import_kernel()) == (6, 0)
    assert call_kernel(import_kernel()) == (6, 1)


def test_code_runs_where_no_cache_can_be_written(import_kernel, tmp_path):
    (tmp_path / "cache").touch()
    assert call_kernel(import_kernel()) == (6, 0)


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda content: b"",
        lambda content: bytes(len(content)),
        lambda content: content[:100],
        lambda content: content[:500] + bytes(500) + content[1000:],
    ],
)
def test_a_corrupt_cache_file_is_rebuilt(import_kernel, tmp_path, corrupt):
    call_kernel(import_kernel())
    (path,) = tmp_path.rglob("*.nbc")
    path.write_bytes(corrupt(path.read_bytes()))
    assert [call_kernel(import_kernel()) for _ in range(2)] == [(6, 0), (6, 1)]


def test_only_the_first_call_compiles_and_it_does_so_in_a_worker(import_kernel, monkeypatch):
    with compile_in_worker():
        assert call_kernel(import_kernel()) == (6, 1)
        assert compile_worker.worker_active.is_set()
    assert not compile_worker.worker_active.is_set()
    monkeypatch.setattr(compile_worker, "ChildProcess", lambda _: pytest.fail("started a worker"))
    with compile_in_worker():
        assert call_kernel(import_kernel()) == (6, 1)


def test_a_kernel_is_compiled_in_this_process_if_the_worker_fails(import_kernel, monkeypatch):
    monkeypatch.setattr(compile_worker, "__name__", "site")  # a module that exits at once
    with compile_in_worker():
        assert call_kernel(import_kernel()) == (6, 0)


def test_an_interpretable_kernel_is_interpreted_until_it_is_loaded(import_kernel, monkeypatch):
    kernel = import_kernel()
    with is_interpreting.set(True):
        assert (kernel(2), kernel.signatures) == (6, [])
    kernel(2)
    monkeypatch.setattr("game.runtime.jit.interpret_call", lambda *_: pytest.fail("interpreted"))
    with is_interpreting.set(True):
        assert kernel(2) == 6


def test_a_kernel_is_pickled_by_name(import_kernel):
    kernel = import_kernel()
    assert pickle.loads(pickle.dumps(kernel)) is kernel
