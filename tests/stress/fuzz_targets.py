"""For each file format: its valid samples, its mutation, and the product code that reads it."""

import json
import random
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from agents.experiments.planning import plan_sweep
from agents.experiments.stored_curves import load_experiment
from agents.experiments.sweep import Sweep
from agents.exporting import export_agent
from agents.importers.formats import import_model
from agents.importers.request import ImportRequest
from agents.loading import find_rule_mismatch, list_agents, load_entrant
from agents.services.trainer import SubprocessTrainer
from agents.storage.paths import get_user_agent_path
from game.analysis.hand_ins import import_replays
from game.analysis.leaderboard import get_leaderboard, list_setups
from game.catalog import GAMES
from game.cli.experiments import show_curves
from game.cli.lessons import check_lessons
from game.core.match import Episode
from game.records.challenge import Challenge, parse_code
from game.records.export import format_scores_json
from game.records.hand_in import HandIn, load_shared_file, save_hand_in
from game.records.ledger import Ledger
from game.records.replay import verify_replay
from game.records.replay_file import load_replay
from game.records.setup import Setup
from game.runtime.paths import get_asset_path, get_data_directory
from tests.stress import mutations
from tests.support.preprocessed_agents import save_preprocessed_agent
from tests.support.replays import record_par_game

FIXTURE_DIRECTORY = Path(__file__).parents[1] / "records" / "fixtures"


class Target(NamedTuple):
    name: str
    path: Path  # where each mutated sample is written
    samples: list[bytes]
    mutate: Callable[[random.Random, bytes], bytes]
    read: Callable[[Path], object]
    trial_fraction: float = 1  # below 1 for a slow reader


def create_record_targets(directory: Path) -> Iterator[Target]:
    replays = _read_files(FIXTURE_DIRECTORY, "*.json")
    yield Target("replay", directory / "replay.json", replays, mutations.mutate_json, _open_replay)
    specs = [spec for spec in GAMES.values() if not spec.is_multiplayer]
    codes = [Challenge(Setup.from_spec(spec), 1_234_567, 3).code.encode() for spec in specs]
    yield Target("code", directory / "code.txt", codes, mutations.mutate_text, _open_code)
    ledgers, path = _read_files(FIXTURE_DIRECTORY, "*.sqlite"), directory / "ledger.sqlite"
    yield Target("ledger", path, ledgers, mutations.mutate_bytes, _open_ledger, 0.05)
    challenge, path = Challenge(Setup.from_spec(GAMES["park"]), 10, 2), directory / "hand-in.json"
    games = tuple(record_par_game("student1", seed) for seed in challenge.seeds)
    save_hand_in(HandIn(challenge, games), path)
    yield Target("hand-in", path, [path.read_bytes()], mutations.mutate_json, _open_hand_in, 0.5)


def create_level_targets(directory: Path) -> Iterator[Target]:
    levels = _read_files(get_asset_path("levels"), "*.txt")
    maps = [b"Lake\nSFFF\nFHFH\nFFFH\nHFFG\n", b'desc = ["SFH",  # top\n "FFG"]', b"S,F\r\nH,G\r\n"]
    for game_id, name, samples in (("park", "level", levels), ("frozenlake", "map", maps)):
        read = partial(_open_level, game_id, name)
        yield Target(name, directory / "level.txt", samples, mutations.mutate_text, read)


def create_lesson_targets(directory: Path) -> Iterator[Target]:
    lessons = _read_files(get_asset_path("lessons"), "*.toml")
    read = partial(check_lessons, SubprocessTrainer())
    yield Target("lesson", directory / "lesson.toml", lessons, mutations.mutate_toml, read, 0.2)


def create_table_targets(directory: Path) -> Iterator[Target]:
    values = np.random.default_rng(0).random((16, 4)).round(2)
    rows, read = values.tolist(), partial(_import_model, "frozenlake")
    cells = [(state, action, rows[state][action]) for state, action in np.ndindex(values.shape)]
    csv_tables = [
        "\n".join(" ".join(map(str, row)) for row in rows),
        ",0,1,2,3\n" + "\n".join(",".join(map(str, [i, *row])) for i, row in enumerate(rows)),
        "state;action;q\n" + "\n".join(";".join(map(str, cell)) for cell in cells),
    ]
    samples = [table.encode() for table in csv_tables]
    yield Target("CSV table", directory / "q.csv", samples, mutations.mutate_text, read, 0.5)
    documents = [
        {"q_table": rows, "epsilon": 0.1},
        dict(enumerate(rows[:3])),
        {str((state, action)): value for state, action, value in cells[:8]},
        {action: dict(enumerate(column)) for action, column in enumerate(values.T.tolist())},
        {"columns": [0, 1, 2, 3], "index": [0, 1], "data": rows[:2]},
    ]
    samples = [json.dumps(document).encode() for document in documents]
    yield Target("JSON table", directory / "q.json", samples, mutations.mutate_json, read, 0.5)
    np.save(path := directory / "q.npy", values.astype(np.int8))
    yield Target("npy table", path, [path.read_bytes()], mutations.mutate_bytes, read, 0.5)


def create_model_targets(directory: Path) -> Iterator[Target]:
    from stable_baselines3 import DQN, PPO

    from tests.support.sb3_models import save_random_model

    read, samples = partial(_import_model, "cartpole"), []
    for algorithm in (PPO, DQN):
        save_random_model(path := directory / "model.zip", algorithm, "CartPole-v1")
        samples.append(path.read_bytes())
    yield Target("SB3 zip", path, samples, mutations.mutate_sb3_zip, read, 0.3)
    path = _export_rookie(directory)
    yield Target("ONNX", path, [path.read_bytes()], mutations.mutate_binary, read, 0.3)


def create_agent_targets(directory: Path) -> Iterator[Target]:
    np.save(table_path := directory / "q.npy", np.zeros((16, 4)))
    for game_id, model_path in ("frozenlake", table_path), ("cartpole", _export_rookie(directory)):
        _import_model(game_id, model_path)
        path = get_user_agent_path(GAMES[game_id], "fuzzed")
        shipped_path = get_asset_path("agents", game_id, "rookie.safetensors")
        samples = [path.read_bytes(), shipped_path.read_bytes()]
        if game_id == "cartpole":
            save_preprocessed_agent(path)
            samples.append(path.read_bytes())
        read = partial(_open_agent, game_id)
        yield Target("agent file", path, samples, mutations.mutate_agent_file, read)


def create_sweep_targets(directory: Path) -> Iterator[Target]:
    variations = {"gamma": [0.5, 0.9]}
    plan = plan_sweep(GAMES["frozenlake"], variations, "q-learning", seed_count=2, steps=1000)
    with Sweep(plan, "fuzzed") as sweep:
        sweep.run_jobs(1)
    for file_name in ("sweep.json", "history.json", "job.json"):
        path = min(get_data_directory().rglob(file_name))
        yield Target(file_name, path, [path.read_bytes()], mutations.mutate_json, _open_sweep, 0.2)


TARGET_FACTORIES = {
    "records": create_record_targets,
    "levels": create_level_targets,
    "lessons": create_lesson_targets,
    "tables": create_table_targets,
    "models": create_model_targets,
    "agents": create_agent_targets,
    "sweeps": create_sweep_targets,
}


def _read_files(directory: Path, pattern: str) -> list[bytes]:
    return [path.read_bytes() for path in sorted(directory.glob(pattern))]


def _export_rookie(directory: Path) -> Path:
    spec, path = GAMES["cartpole"], directory / "model.onnx"
    export_agent(spec, "rookie", spec.rules(), path, overwrite=False)
    return path


def _open_hand_in(path: Path) -> None:
    load_shared_file(path)  # `import_replays` returns a refusal instead of raising it
    import_replays(Ledger(), path)


def _open_replay(path: Path) -> None:
    verify_replay(load_replay(path))


def _open_code(path: Path) -> None:
    parse_code(path.read_bytes().decode(errors="replace"))


def _open_ledger(path: Path) -> None:
    with TemporaryDirectory() as directory:  # so that no trial sees an earlier one's journal
        ledger = Ledger(Path(shutil.copy(path, directory)))
        format_scores_json(ledger)
        for setup in list_setups(ledger):
            get_leaderboard(ledger, setup)
        for result in ledger.get_results():
            ledger.get_replay(result.id)


def _open_level(game_id: str, option_name: str, path: Path) -> None:
    GAMES[game_id].resolve_options({option_name: str(path)})


def _import_model(game_id: str, path: Path) -> None:
    # Searching the other games for matching spaces would take most of each refused trial.
    with patch("agents.importers.matching.GAMES", {}):
        import_model(ImportRequest(GAMES[game_id], path, "fuzzed", {}, overwrite=True))


def _open_agent(game_id: str, path: Path) -> None:
    spec, rules = GAMES[game_id], GAMES[game_id].rules()
    list_agents(spec, rules)
    find_rule_mismatch(spec, path.stem, rules)
    episode = Episode(spec, rules, 0, [load_entrant(spec, path.stem, rules)])
    episode.run_steps(3)
    if episode.error:
        raise episode.error


def _open_sweep(path: Path) -> None:
    show_curves(load_experiment(["fuzzed"]), False, None, None, False)
