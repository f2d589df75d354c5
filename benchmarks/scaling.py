"""Times every command, screen and Python call at a typical input size and at ten times that.

python -m benchmarks.scaling [commands] [screens] [calls]

Run it twice on a new machine: the first run includes JIT compilation. Requires the `train` extra.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import starmap
from pathlib import Path

import gymnasium as gym
import numpy as np

import agents
from benchmarks.ledger import (
    ARENA_SCRIPT_PATH,
    make_synthetic_race,
    measure_call_seconds,
    record_long_game,
)
from game.catalog import GAMES
from game.core.match import Entrant, Match
from game.records.ledger import Ledger
from game.records.replay import record_replay
from game.records.replay_file import save_replay
from game.runtime.paths import get_asset_path
from game.snake.duel import parallel_env
from game.snake.duel.batched import BatchedDuelEnv
from tests.support.window_driver import FRAME_SECONDS, WindowDriver

SCALES = (1, 10)
SINGLE_PLAYER_GAMES = [spec.id for spec in GAMES.values() if not spec.is_multiplayer]
CHALLENGE_CODE = "SNAKE-8YSY9-99D43-VRJ"


def record_agent_game(game, agent, seed, name):
    """Return the replay of a game that `agent` played, attributed to the human `name`."""
    spec, player = GAMES[game], agents.load(game, agent)
    match = Match(spec, spec.rules(), seed, [Entrant(name, "human", player, player.options)])
    match.play_out()
    return record_replay(match, None if spec.turn_based else "normal")


def populate_data_directory(data_directory, scale):
    """Store `scale` times 10,000 results and 50 games by Ada, and write the input files."""
    from sb3_contrib import MaskablePPO

    ledger = Ledger(data_directory / "ledger.sqlite")
    ledger.store_replays(*map(make_synthetic_race, range(5_000 * scale)))
    ledger.store_replays(
        *(
            record_agent_game("snake", "rookie", 7_000_000 + seed, "Ada")
            for seed in range(50 * scale)
        )
    )
    for seed in range(90 * scale):
        replay = record_agent_game("snake", "skilled", seed, f"Submitter {seed // 3}")
        save_replay(replay, data_directory / "submissions" / f"{seed}.json")
    save_replay(record_long_game(2_000 * scale), data_directory / "long.json")
    (data_directory / "agents/cartpole").mkdir(parents=True)
    for number in range(10 * scale):
        agent_path = data_directory / f"agents/cartpole/user-{number}.safetensors"
        shutil.copyfile(get_asset_path("agents", "cartpole", "rookie.safetensors"), agent_path)
    policy_kwargs = {"net_arch": [64 * scale, 64]}
    MaskablePPO("MlpPolicy", gym.make("Arena/Snake-v0"), policy_kwargs=policy_kwargs).save(
        data_directory / "model"
    )
    (data_directory / "bot.py").write_text(
        "class Bot:\n  def act(_, turn): return int(turn.legal.argmax())"
    )


def benchmark_commands(data_directory, scale):
    input_sizes = {
        "--help": "",
        "games": "",
        "recipes snake": "",
        "challenge snake": "",
        "agents": "10 user agents",
        **dict.fromkeys(["scores", "scores snake", "scores --player Ada"], "10,000 games"),
        **dict.fromkeys(["scores --json", "scores --csv out.csv"], "10,000 games"),
        **dict.fromkeys([f"challenge {CHALLENGE_CODE}", "players"], "10,000 games"),
        "players --rename Adda Ada --yes": "10,000 games",
        "replay long.json --verify": "2,000 moves",
        "replay long.json --save copy.json": "2,000 moves",
        "replay long.json --video out.webm": "2,000 moves",
        "replay long.json --video out.mp4": "2,000 moves",
        "replay long.json --video out.gif": "2,000 moves",
        "replay submissions --add": "90 files",
        "compare snake --player Ada": "50 games",
        "compare snake --player Ada --plot out.png": "the same again",
        "clone snake --player Ada": "50 games",
        "import snake model.zip --name model": "11,000 weights",
        f"train snake --steps {300_000 * scale}": "300,000 steps",
        **{f"eval {game} --episodes {100 * scale}": "100 games" for game in SINGLE_PLAYER_GAMES},
        f"eval snake --agent solver --episodes {100 * scale}": "100 games",
        f"eval snake --agent bot.py:Bot --episodes {10 * scale}": "10 games",
        f"tournament snake --episodes {100 * scale}": "100 a pair",
        f"tournament duel --agent rookie --agent skilled --episodes {100 * scale}": "100 a pair",
    }
    Ledger().store_replays(record_agent_game("snake", "rookie", 1, "Adda"))
    for arguments, size in input_sizes.items():
        command = [sys.executable, ARENA_SCRIPT_PATH, *arguments.split()]
        elapsed_seconds = measure_call_seconds(
            lambda c: subprocess.run(c, cwd=data_directory, check=True, capture_output=True),
            command,
        )
        yield (
            f"arena {arguments}".split(" --episodes")[0].split(" --steps")[0],
            size,
            f"{elapsed_seconds:.2f} s",
        )


def benchmark_screens(data_directory, scale):
    """Yield each screen's loading time and its longest frame while loading."""
    key_sequences = {
        "the menu, on returning to it": "3 esc",
        "quick match": "q",
        "setup for a race": "3",
        "scores": "5",
        "recent games": "5 down right",
        "rating graph": "5 g",
        "me and the agents": "5 c",
        "daily challenge": "down down right enter",
        "players": "up up right enter down down down enter",
        "a board": "1 enter",
        "a replay": "5 enter",
    }
    for name, keys in key_sequences.items():
        driver = WindowDriver(game="snake", size=(1920, 1080), player="Ada")
        *navigation_keys, final_key = keys.split()
        for key in navigation_keys:
            driver.press_keys(key).wait_for_tasks().render_frame()
        yield name, "10,000 games", measure_loading(driver, final_key)
        driver.close()
    driver = WindowDriver("versus", "snake", size=(1920, 1080), player="Student 1").wait_for_tasks()
    driver.press_keys("up").advance_time(0.5).press_keys("esc").render_frame()
    yield "a race, to its result", "10,000 games", measure_loading(driver, "l", "Results")


def measure_loading(driver, key, screen=None):
    start_time, frame_seconds = time.perf_counter(), []

    def run_frame(keys=""):
        frame_start_time = time.perf_counter()
        driver.press_keys(keys)
        if driver.stack.update(FRAME_SECONDS):
            driver.stack.draw()
        frame_seconds.append(time.perf_counter() - frame_start_time)

    run_frame(key)
    while driver.is_loading or screen not in (None, driver.screen_name):
        time.sleep(max(0, FRAME_SECONDS - frame_seconds[-1]))
        run_frame()
    return f"{time.perf_counter() - start_time:.2f} s, {1000 * max(frame_seconds):.0f} ms"


def step_single_env(env, step_count, render=False):
    env.reset(seed=0)
    for action in np.random.default_rng(0).integers(env.action_space.n, size=step_count).tolist():
        if "ending" in env.step(action)[-1]:
            env.reset()
        if render:
            env.render()


def step_batch(envs, shape):
    envs.reset()
    for actions in np.random.default_rng(0).integers(4, size=(100, *shape)):
        envs.step(actions)


def step_duel(env, step_count):
    for actions in np.random.default_rng(0).integers(4, size=(step_count, 2)).tolist():
        if not env.agents:
            env.reset()
        env.step(dict(zip(env.agents, actions, strict=True)))


def benchmark_calls(data_directory, scale):
    from agents.training.vec_env import make_vec_env

    board_count, step_count = 1024 * scale, 10_000 * scale
    cases = {}
    for env_id in ("Arena/Snake-v0", "Arena/Park-v0"):
        env, rendered_env = gym.make(env_id), gym.make(env_id, render_mode="rgb_array")
        cases[f"gym.make({env_id!r})", "10,000 steps"] = step_single_env, env, step_count
        cases[f"gym.make({env_id!r}), render", "100 frames"] = (
            step_single_env,
            rendered_env,
            100 * scale,
            True,
        )
        for make_envs in (gym.make_vec, make_vec_env):
            call = f"{make_envs.__name__}({env_id!r}), 100 steps"
            cases[call, "1,024 boards"] = step_batch, make_envs(env_id, board_count), (board_count,)
    cases["parallel_env()", "10,000 steps"] = step_duel, parallel_env(), step_count
    duels = BatchedDuelEnv(board_count)
    cases["BatchedDuelEnv, 100 steps", "1,024 boards"] = step_batch, duels, (board_count, 2)
    games = [("snake", "champion", seed, "Ada") for seed in range(10 * scale)]
    cases["agents.load, Match.play_out", "10 games"] = (
        lambda: list(starmap(record_agent_game, games)),
    )
    for (name, size), call in cases.items():
        yield name, size, f"{min(measure_call_seconds(*call) for _ in range(2)):.2f} s"


def main():
    benchmarks = {
        "screens": benchmark_screens,
        "commands": benchmark_commands,
        "calls": benchmark_calls,
    }
    rows = {}
    for scale in SCALES:
        with tempfile.TemporaryDirectory() as directory:
            os.environ["ARENA_HOME"] = directory
            populate_data_directory(Path(directory), scale)
            for benchmark_name in sys.argv[1:] or benchmarks:
                for name, size, measurement in benchmarks[benchmark_name](Path(directory), scale):
                    rows.setdefault((name, size), []).append(measurement)
    for (name, size), measurements in rows.items():
        print(f"{name:56}{size:16}" + "".join(f"{measurement:>18}" for measurement in measurements))


if __name__ == "__main__":
    main()
