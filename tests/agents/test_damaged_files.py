"""Inputs of the kinds that tests/stress/fuzz_records.py mutates, each refused with ArenaError."""

import io
import json
import tracemalloc

import numpy as np
import pytest

from agents.importers import table_csv
from agents.importers.formats import import_model
from agents.importers.request import ImportRequest
from agents.importers.torch_file import _rebuild_tensor
from agents.loading import load_entrant
from agents.policies.policy_types import load_policy
from agents.specs.card import Normalization
from agents.specs.spaces import MAX_SPACE_SIZE, decode_space
from agents.storage import paths
from agents.storage.history import read_history
from game.catalog import GAMES
from game.classic.lake_parser import parse_map
from game.core.errors import ArenaError
from game.core.match import Episode
from game.park.level_parser import parse_level
from game.records.lesson import read_lesson
from tests.support.lessons import LESSON, write_lesson
from tests.support.preprocessed_agents import save_preprocessed_agent

LARGEST_BOX = {"type": "Box", "low": 0, "high": 1, "shape": [MAX_SPACE_SIZE], "dtype": "float32"}


@pytest.fixture
def import_table(tmp_path, monkeypatch):
    monkeypatch.setattr("agents.importers.matching.GAMES", {})  # skips the search of other games

    def import_content(file_name, content):
        (path := tmp_path / file_name).write_bytes(content)
        import_model(ImportRequest(GAMES["frozenlake"], path, "mine", {}))

    return import_content


@pytest.mark.parametrize(
    ("old", "new"), [(b"False", b"'alse"), (b"'<f8'", b"{[]:1}"), (b"(16, 4)", b"(-1, 4)")]
)
def test_a_damaged_npy_header_is_refused(import_table, old, new):
    np.save(buffer := io.BytesIO(), np.zeros((16, 4)))
    with pytest.raises(ArenaError, match="is damaged"):
        import_table("q.npy", buffer.getvalue().replace(old, new))


def test_an_invalid_table_is_not_parsed_again_for_each_option(import_table, monkeypatch):
    parse_rows, calls = table_csv.parse_rows, []

    def record_call(header, rows, *counts):
        calls.append(counts)
        return parse_rows(header, rows, *counts)

    monkeypatch.setattr(table_csv, "parse_rows", record_call)
    with pytest.raises(ArenaError, match="the cell 'x'"):
        import_table("q.csv", b"0.5,0.5,0.5,0.5\n" * 15 + b"0.5,0.5,0.5,x\n")
    assert len(calls) == len(set(calls))


@pytest.mark.parametrize("character", [b" ", b"("])
def test_a_long_run_in_a_table_is_refused(import_table, character):
    with pytest.raises(ArenaError, match=r"q\.csv"):
        import_table("q.csv", character * 1_000_000 + b"x")


def test_long_runs_in_levels_and_maps_are_refused():
    with pytest.raises(ArenaError, match="not a map symbol"):
        parse_map("SF\nFG" + " #" * 49_000, "The map")
    with pytest.raises(ArenaError, match="The level"):
        parse_level("DX\n" + ".\n" * 10_000)


@pytest.mark.parametrize(
    "decode",
    [
        lambda: decode_space(LARGEST_BOX | {"shape": ["x", 10**8]}),
        lambda: decode_space({"type": "Tuple", "items": [LARGEST_BOX] * 3}),
        lambda: decode_space({"type": "Dict", "items": [["a", LARGEST_BOX], ["b", LARGEST_BOX]]}),
        lambda: _rebuild_tensor(np.zeros(1), 0, ("x", 10**8), (1, 1)),
    ],
)
def test_a_shape_is_refused_before_it_allocates(decode):
    tracemalloc.start()
    try:
        with pytest.raises((TypeError, ValueError)):
            decode()
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "changes",
    [
        {"statistics_size": 3},
        {"observation_space": None, "observation_shape": [8]},
        {"normalization": Normalization([""], 10.0, 1e-8, follows_stacking=True)},
    ],
)
def test_preprocessing_that_does_not_fit_is_refused_at_load(tmp_path, changes):
    spec, path = GAMES["cartpole"], tmp_path / "agent.safetensors"
    save_preprocessed_agent(path)
    episode = Episode(spec, spec.rules(), 0, [load_entrant(spec, str(path), spec.rules())])
    episode.run_steps(2)
    assert episode.error is None
    save_preprocessed_agent(path, **changes)
    with pytest.raises(ArenaError, match="is damaged"):
        load_policy(path)


def test_a_history_with_a_lone_surrogate_is_refused(tmp_path):
    (tmp_path / paths.HISTORY_FILE).write_text(json.dumps({"format": 1, "\ud800": 1}))
    with pytest.raises(ArenaError, match="is damaged"):
        read_history(tmp_path)


@pytest.mark.parametrize("value", ["[[1]]", '["x"]', "2000-01-01"])
def test_a_lesson_setting_of_the_wrong_type_is_refused(tmp_path, value):
    path = write_lesson(tmp_path, LESSON.replace("decay = 1", f"decay = {value}"))
    with pytest.raises(ArenaError, match='"settings" has a value that must be'):
        read_lesson(path)
