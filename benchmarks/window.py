"""Benchmarks the window: waits, frame times at 1080p and 4K, idle CPU, memory and live training.

python -m benchmarks.window [first-move] [first-use] [screens] [frames] [startup] [memory]
    [training]

The first three take about three minutes with a filled kernel cache. Frames are drawn offscreen.
Launches use the display if there is one.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pygame

from agents.services.provider import LocalAgentProvider
from agents.services.trainer import SubprocessTrainer
from benchmarks.screen_crawler import measure_screens
from game.catalog import GAMES
from game.control.series import MatchConfig
from game.records.setup import Setup
from game.runtime.compile_worker import worker_active
from game.ui.app import FRAME_RATE, App
from game.ui.launch import LaunchRequest
from game.ui.scenes.start import create_game_scene
from tests.support.process_memory import configure_memory_like_arena, get_resident_megabytes
from tests.support.window_driver import FRAME_SECONDS, WindowDriver

FULL_HD, ULTRA_HD = (1920, 1080), (3840, 2160)
MAX_FRAME_COUNT = 600
STARTUP_REPEAT_COUNT = 7
FIRST_MOVE_REPEAT_COUNT = 3
MENU_SECONDS = 30

# Runs `arena`, and prints measurements two seconds after its first fully loaded frame.
_STARTUP_SCRIPT = """
import json, os, time
output = open(os.dup(1), "w")  # the window redirects stdout
import arena
from game.ui.scene_stack import SceneStack

original_update = SceneStack.update
max_frame_seconds, previous_time, ready, has_drawn = 0, None, None, False

def instrumented_update(stack, elapsed_seconds):
    global max_frame_seconds, previous_time, ready, has_drawn
    now = time.time()
    max_frame_seconds, previous_time = max(max_frame_seconds, now - (previous_time or now)), now
    if not ready and elapsed_seconds and has_drawn and getattr(stack.scene, "controller", True):
        ready = now, time.process_time(), max_frame_seconds
    if ready and now > ready[0] + 2:
        page_count = int(open("/proc/self/statm").read().split()[1])
        idle_load = (time.process_time() - ready[1]) / (now - ready[0])
        megabytes = page_count * os.sysconf("SC_PAGE_SIZE") / 1e6
        print(json.dumps([*ready, idle_load, megabytes]), file=output, flush=True)
        os._exit(0)
    needs_redraw = original_update(stack, elapsed_seconds)
    has_drawn |= needs_redraw
    return needs_redraw

SceneStack.update = instrumented_update
arena.main()
"""

# Runs `arena` and presses a key on every frame. Prints the time of the first move.
_FIRST_MOVE_SCRIPT = """
import json, os, time
output = open(os.dup(1), "w")  # the window redirects stdout
import arena
from game.ui.scene_stack import SceneStack
import pygame

original_update = SceneStack.update

def instrumented_update(stack, elapsed_seconds):
    if stack.scene.has_started:
        print(json.dumps([time.time(), time.process_time()]), file=output, flush=True)
        os._exit(0)
    for event_type in (pygame.KEYDOWN, pygame.KEYUP):
        key = {"key": pygame.K_DOWN, "scancode": pygame.KSCAN_DOWN, "mod": 0}
        pygame.event.post(pygame.Event(event_type, key))
    return original_update(stack, elapsed_seconds)

SceneStack.update = instrumented_update
arena.main()
"""


def open_two_boards(game, agent, rules=None, min_snake_length=0):
    """Watch `agent` race itself, fast-forwarded until the snake has `min_snake_length` cells."""
    driver, spec = WindowDriver().wait_for_tasks(), GAMES[game]
    config = MatchConfig(Setup.from_spec(spec, spec.rules(rules)), (), (agent, agent), 1, 1)
    driver.stack.push(create_game_scene(driver.context, config))
    first, second = driver.wait_for_tasks().scene.controller.match.episodes
    while min_snake_length and len(first.simulation.get_state().body) < min_snake_length:
        assert not first.finished, f"{agent} lost before reaching {min_snake_length} cells"
        for _ in range(1_000):
            first.try_step()
    second.simulation, state = first.simulation.copy(), first.simulation.get_state()
    for board in driver.scene.boards:
        board.set_states(state, state, first.get_outcomes())
    return driver


def measure_frame_milliseconds(driver, size):
    """Return the update and draw time of each frame, until the scene ends or MAX_FRAME_COUNT."""
    durations, scene = [], driver.scene
    driver.advance_time(0.5).render_frame(size)
    while len(durations) < MAX_FRAME_COUNT and driver.scene is scene:
        start_time = time.perf_counter()
        driver.advance_time(FRAME_SECONDS).render_frame()
        durations.append(1000 * (time.perf_counter() - start_time))
    return durations[:-1]


def benchmark_frames():
    cases = {
        "Snake, two boards": partial(open_two_boards, "snake", "champion", None, 70),
        "the same, 2,000 cells on 50 × 50": partial(
            open_two_boards, "snake", "solver", {"size": 50}, 2_000
        ),
        "park, two boards": partial(open_two_boards, "park", "solver"),
        "CartPole, two boards": partial(open_two_boards, "cartpole", "solver"),
        "MountainCar, two boards": partial(open_two_boards, "mountaincar", "solver"),
        "FrozenLake, two boards": partial(open_two_boards, "frozenlake", "solver"),
        "Snake with the overlay": lambda: (
            WindowDriver("watch", "snake").wait_for_tasks().press_keys("o")
        ),
        "the menu": WindowDriver,
    }
    print(f"{'A frame, ms: median and 99th':36}{'1920 × 1080':>16}{'3840 × 2160':>16}")
    for name, create_driver in cases.items():
        runs = [measure_frame_milliseconds(create_driver(), size) for size in (FULL_HD, ULTRA_HD)]
        percentiles = np.ravel([np.percentile(durations, [50, 99]) for durations in runs])
        print(f"{name:36}" + "".join(f"{value:8.1f}" for value in percentiles), flush=True)


def measure_launch(script, arguments, **extra_environment):
    """Return the measurements that `script` prints, with its first one relative to the launch."""
    environment = {name: value for name, value in os.environ.items() if name != "SDL_VIDEODRIVER"}
    if "DISPLAY" not in environment:
        environment["SDL_VIDEODRIVER"] = "dummy"
    start_time = time.time()
    command = [sys.executable, "-c", script, *arguments.split()]
    output = subprocess.check_output(command, env=environment | extra_environment)
    ready_time, *measurements = json.loads(output)
    return ready_time - start_time, *measurements


def run_in_new_process(function, *arguments):
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as executor:
        return executor.submit(function, *arguments).result()


def benchmark_first_move():
    print(f"\n{'To the first move, empty cache':46}{'wall, s':>10}{'CPU, s':>8}")
    for arguments in ("play snake", "play park", "play battlesnake -o snakes=1"):
        runs = []
        for _ in range(FIRST_MOVE_REPEAT_COUNT):
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache:
                runs.append(measure_launch(_FIRST_MOVE_SCRIPT, arguments, NUMBA_CACHE_DIR=cache))
        wall_seconds, cpu_seconds = np.median(runs, axis=0)
        print(f"arena {arguments:40}{wall_seconds:10.2f}{cpu_seconds:8.2f}", flush=True)


def measure_first_uses(cache_directory):
    """Wait in the menu, then watch each shipped agent. Print the longest load of each game."""
    os.environ |= {"NUMBA_CACHE_DIR": cache_directory, "SDL_VIDEODRIVER": "dummy"}
    configure_memory_like_arena()
    app = App(LocalAgentProvider(), SubprocessTrainer())
    app.open(LaunchRequest())
    context, start_time = app.stack.context, time.time()

    def run_frame():
        app.run_frame(app.clock.tick(FRAME_RATE) / 1000)

    while time.time() < start_time + MENU_SECONDS:
        run_frame()
    for spec in GAMES.values():
        setup, loads = Setup.from_spec(spec, {}), []
        for agent in context.agent_provider.list_agents(spec, setup.rules):
            config = MatchConfig(setup, (), (agent.name,) * setup.seat_count, 1)
            load_start_time, has_compiled = time.time(), False
            app.stack.push(scene := create_game_scene(context, config))
            while not scene.controller and app.stack.scene is scene:
                run_frame()
                has_compiled |= worker_active.is_set()
            if app.stack.scene is scene:  # or else the agent is incompatible with the rules
                loads.append((time.time() - load_start_time, has_compiled))
                app.stack.pop()
        seconds, compile_flags = zip(*loads, strict=True)
        print(f"{spec.id:36}{max(seconds):16.2f}{sum(compile_flags):10} of {len(loads)}")
    app.close()
    marker_times = [path.stat().st_mtime for path in Path(cache_directory).glob("markers/*")]
    finish_times = ", ".join(f"{end - start_time:.0f} s" for end in sorted(marker_times))
    print(f"Background workers that finished: {finish_times or 'none'}", flush=True)


def benchmark_first_use():
    title = f"First use, after {MENU_SECONDS} s in the menu"
    print(f"\n{title:36}{'longest load, s':>16}{'compiled':>15}", flush=True)
    with tempfile.TemporaryDirectory() as cache_directory:
        run_in_new_process(measure_first_uses, cache_directory)


def measure_screens_like_arena(size):
    with tempfile.TemporaryDirectory() as data_directory:
        os.environ["ARENA_HOME"] = data_directory
        configure_memory_like_arena()
        return measure_screens(size, list(GAMES))


def benchmark_screens():
    """Print each screen's longest frame, by the wall clock and by the main thread's CPU time."""
    for size in (FULL_HD, ULTRA_HD):
        frame_times, missed_screens = run_in_new_process(measure_screens_like_arena, size)
        title = f"Longest frame at {size[0]} × {size[1]}, ms"
        print(f"\n{title:36}{'wall':>8}{'CPU':>8}{'frames':>8}  game")
        for screen in sorted({screen for screen, _ in frame_times}):
            frames = [
                (*seconds, game_id)
                for (name, game_id), times in frame_times.items()
                for seconds in times * (name == screen)
            ]
            wall_seconds, _, game_id = max(frames)
            cpu_seconds = max(frame[1] for frame in frames)
            milliseconds = f"{wall_seconds * 1000:8.0f}{cpu_seconds * 1000:8.0f}"
            print(f"{screen:36}{milliseconds}{len(frames):8}  {game_id}")
        print(f"Not reached: {', '.join(missed_screens) or 'none'}", flush=True)


def print_startup_row(name, runs):
    medians = map(statistics.median, zip(*runs, strict=True))
    wall_seconds, cpu_seconds, max_frame_seconds, idle_load, megabytes = medians
    print(
        f"{name:36}{wall_seconds:10.2f}{cpu_seconds:8.2f}{max_frame_seconds * 1000:12.0f} ms"
        f"{idle_load:10.1%}{megabytes:6.0f}",
        flush=True,
    )


def benchmark_startup():
    titles = f"{'ready, s':>10}{'CPU, s':>8}{'longest frame':>15}{'idle CPU':>10}{'MB':>6}"
    print(f"\n{'Launch':36}{titles}")
    for arguments in ("", "play snake", "play park", "play cartpole", "versus snake"):
        runs = [measure_launch(_STARTUP_SCRIPT, arguments) for _ in range(STARTUP_REPEAT_COUNT)]
        print_startup_row(f"arena {arguments}", runs)
    with tempfile.TemporaryDirectory() as cache_directory:
        cold_run = measure_launch(_STARTUP_SCRIPT, "play snake", NUMBA_CACHE_DIR=cache_directory)
    print_startup_row("arena play snake, first run", [cold_run])


def measure_memory(size):
    """Return the megabytes with two long snakes, and the peak over a race in each game."""
    configure_memory_like_arena()
    driver = open_two_boards("snake", "champion", min_snake_length=70)
    measure_frame_milliseconds(driver, size)
    samples = [get_resident_megabytes()]
    for _ in range(sum(not spec.variant_of for spec in GAMES.values())):
        driver.return_to_menu().press_keys("right").render_frame()
        driver.press_keys("3 enter").wait_for_tasks().press_keys("left")
        for _ in range(20):
            driver.advance_time(FRAME_SECONDS).render_frame()
        samples.append(get_resident_megabytes())
    return samples[0], max(samples)


def benchmark_memory():
    print(f"\n{'Memory, MB':36}{'Snake':>10}{'every game':>12}")
    for size in (FULL_HD, ULTRA_HD):
        initial, peak = run_in_new_process(measure_memory, size)
        print(f"{size[0]} × {size[1]}".ljust(36) + f"{initial:10.0f}{peak:12.0f}")


def benchmark_training():
    """Measure the frame rate from Start until a checkpoint scores 50 apples."""
    driver = WindowDriver(game="snake", size=FULL_HD).press_keys("4 enter")
    scene, clock, frame_milliseconds = driver.scene, pygame.Clock(), []
    while scene.is_running and not (scene.reports and scene.reports[-1].score >= 50):
        frame_milliseconds.append(clock.tick(60))
        driver.stack.update(frame_milliseconds[-1] / 1000)
        driver.stack.draw()
    outcome = scene.training.error_message or f"{scene.reports[-1].score:.0f} apples"
    driver.close()
    total_seconds = sum(frame_milliseconds) / 1000
    print(
        f"\nTraining from the menu: {outcome} after {total_seconds:.0f} s, at "
        f"{len(frame_milliseconds) / total_seconds:.0f} frames a second "
        f"(99th percentile {np.percentile(frame_milliseconds, 99):.0f} ms)"
    )


BENCHMARKS = {
    "first-move": benchmark_first_move,
    "first-use": benchmark_first_use,
    "screens": benchmark_screens,
    "frames": benchmark_frames,
    "startup": benchmark_startup,
    "memory": benchmark_memory,
    "training": benchmark_training,
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as data_directory:
        os.environ["ARENA_HOME"] = data_directory
        configure_memory_like_arena()
        for benchmark_name in sys.argv[1:] or BENCHMARKS:
            BENCHMARKS[benchmark_name]()
