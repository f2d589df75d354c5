"""MatchController with simulated time and no window."""

import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

from game.catalog import GAMES
from game.control.events import HintFound, Resigned, StateReset, Stepped
from game.control.match_controller import COUNTDOWN_SECONDS, MatchController, Phase
from game.control.scheduler import FRAME_BUDGET_SECONDS
from game.control.series import MatchConfig, Series
from game.core.errors import ArenaError, PlayerError
from game.core.match import MAX_PAUSES, Entrant
from game.records.assistance import find_assistance
from game.records.ledger import Ledger
from game.records.replay import verify_replay
from game.records.setup import Setup
from game.snake.state import Direction

FRAME_SECONDS = 1 / 60
CLOCK_TICK_SECONDS = 0.001
SEED = 5
LEFT, RIGHT, DOWN, UP = map(int, Direction)


class ConstantPlayer:
    """Always returns `action`. None is a pending player."""

    def __init__(self, action):
        self.action = action

    def act(self, turn):
        return self.action


class CyclingPlayer:
    def __init__(self, *actions):
        self.actions = actions

    def act(self, turn):
        return self.actions[turn.move % len(self.actions)]


class BalancingPlayer:
    """Balances the pole for `move_count` moves, and then always pushes left."""

    def __init__(self, move_count):
        self.move_count = move_count

    def act(self, turn):
        _, _, angle, angular_velocity = turn.observation
        return int(turn.move < self.move_count and angle + angular_velocity > 0)


class FailingPlayer:
    def act(self, turn):
        raise PlayerError("the bot crashed")


def create_series(game_id, human_count=0, agents=(), rules=None, round_count=1):
    entrants = [Entrant(f"agent{index}", "agent", player) for index, player in enumerate(agents)]
    human_names = tuple(f"Human{index}" for index in range(human_count))
    agent_names = tuple(entrant.name for entrant in entrants)
    setup = Setup.from_spec(GAMES[game_id], rules)
    return Series(MatchConfig(setup, human_names, agent_names, round_count), entrants)


def start_round(series, humans=(), **options):
    """Return a controller whose clock advances by CLOCK_TICK_SECONDS at each reading."""
    clock = count(0, CLOCK_TICK_SECONDS).__next__
    return MatchController(series, humans, SEED, clock, **{"ledger": Ledger(), **options})


def create_controller(game_id, humans=(), agents=(), rules=None, **options):
    return start_round(create_series(game_id, len(humans), agents, rules), humans, **options)


def run_frames(controller, seconds):
    frame_count = round(seconds / FRAME_SECONDS)
    return [event for _ in range(frame_count) for event in controller.update(FRAME_SECONDS)]


def finish_round(controller):
    """Run `controller` until the round is stored, and return its verified replay."""
    controller.handle_input()
    run_frames(controller, 60)
    assert controller.result.is_stored
    verify_replay(controller.result.replay)
    return controller.result.replay


def get_move_counts(controller):
    return [episode.move_count for episode in controller.match.episodes]


def get_stored_results():
    results = Ledger().get_results()[::-1]
    return [(result.player, result.outcome.ending, result.verdict) for result in results]


def test_a_real_time_round_waits_for_input_then_runs_at_its_pace():
    controller = create_controller("snake", [ConstantPlayer(UP)], rules={"size": 50})
    assert [type(event) for event in run_frames(controller, 3)] == [StateReset]
    controller.handle_input()
    events = run_frames(controller, 1.95)
    assert [type(event) for event in events] == [Stepped] * 14
    assert events[-1].previous_state.moves + 1 == events[-1].state.moves == 14
    assert all(0 <= event.lag_seconds <= FRAME_SECONDS + 1e-9 for event in events)


def test_a_slow_frame_runs_one_step_for_a_human_and_causes_no_catch_up():
    controller = create_controller("snake", [ConstantPlayer(UP)], rules={"size": 50})
    controller.handle_input()
    controller.update(5)
    controller.update(0)
    assert get_move_counts(controller) == [1]


def test_the_frame_budget_limits_the_steps_of_one_frame():
    controller = create_controller("cartpole", agents=[BalancingPlayer(500)])
    controller.speed.change_factor(99)
    controller.update(FRAME_SECONDS)
    expected_count = FRAME_BUDGET_SECONDS / CLOCK_TICK_SECONDS
    assert get_move_counts(controller) == [pytest.approx(expected_count, abs=1)]


def test_agents_wait_for_the_start_delay_and_can_be_stepped_singly():
    controller = create_controller("cartpole", agents=[BalancingPlayer(500)], start_delay_seconds=1)
    run_frames(controller, 0.9)
    assert get_move_counts(controller) == [0]
    controller.step_once()
    run_frames(controller, 2)
    assert get_move_counts(controller) == [1]


def test_a_three_player_race_fast_forwards_the_agents_and_has_one_winner():
    agents = [BalancingPlayer(300), BalancingPlayer(50)]
    controller = create_controller("cartpole", [BalancingPlayer(0)], agents)
    controller.handle_input()
    while not controller.is_fast_forwarding:
        assert len(set(get_move_counts(controller))) == 1
        controller.update(FRAME_SECONDS)
    assert not controller.pause_round()
    run_frames(controller, 3)  # 300 moves take more than 6 s at the watching pace
    assert controller.result.replay.verdicts == ("loss", "win", "loss")
    assert [verdict for _, _, verdict in get_stored_results()] == ["loss", "win", "loss"]
    verify_replay(controller.result.replay)


def test_a_race_between_two_humans_and_an_agent_keeps_its_pace_until_both_finish():
    humans = [BalancingPlayer(0), BalancingPlayer(60)]
    controller = create_controller("cartpole", humans, [BalancingPlayer(30)])
    controller.handle_input()
    while controller.is_seat_active(0):
        controller.update(FRAME_SECONDS)
    assert not controller.is_fast_forwarding
    assert finish_round(controller).verdicts == ("loss", "win", "loss")


@pytest.mark.parametrize(
    ("winners", "is_over", "leader_index", "expected_standing"),
    [
        ([0, 1], False, None, "Round 3 of 3, 1–1–0"),
        ([2, 2], True, 2, "Round 3 of 3, 0–0–2"),
        ([0, 1, 2], True, None, "Round 3 of 3, 1–1–1"),
    ],
)
def test_a_three_player_series(winners, is_over, leader_index, expected_standing):
    agents = [BalancingPlayer(0) for _ in range(3)]
    series = create_series("cartpole", agents=agents, round_count=3)
    for winner_index in winners:
        for index, agent in enumerate(agents):
            agent.move_count = 30 * (index == winner_index)
        finish_round(start_round(series))
    assert (series.is_over, series.leader_index) == (is_over, leader_index)
    assert series.format_standing(3) == expected_standing


def test_a_series_continues_while_the_second_best_player_can_catch_up():
    agents = [BalancingPlayer(30), BalancingPlayer(0), BalancingPlayer(0)]
    series = create_series("cartpole", agents=agents, round_count=4)
    for _ in range(2):
        finish_round(start_round(series))
    agents[0].move_count, agents[1].move_count = 0, 30
    finish_round(start_round(series))
    assert (series.win_counts, series.is_over) == ([2, 1, 0], False)


def test_a_duel_between_humans_starts_with_a_countdown():
    controller = create_controller("duel", [ConstantPlayer(UP), ConstantPlayer(DOWN)])
    controller.handle_input()
    run_frames(controller, COUNTDOWN_SECONDS - 0.1)
    assert (controller.phase, controller.has_started) == (Phase.COUNTDOWN, False)
    replay = finish_round(controller)
    assert [set(record.actions) for record in replay.players] == [{UP}, {DOWN}]


@pytest.mark.parametrize("pause_count", [MAX_PAUSES, MAX_PAUSES + 1])
def test_a_pause_stops_the_round_and_too_many_are_assistance(pause_count):
    controller = create_controller("snake", [ConstantPlayer(UP)], rules={"size": 50})
    controller.handle_input()
    controller.update(FRAME_SECONDS)
    for _ in range(pause_count):
        assert controller.pause_round()
        assert run_frames(controller, 5) == []
        controller.resume_round()
        assert run_frames(controller, COUNTDOWN_SECONDS) == []
    assert finish_round(controller).players[0].assisted is (pause_count > MAX_PAUSES)


def test_a_turn_based_race_steps_only_the_human_and_only_on_input():
    controller = create_controller("park", [CyclingPlayer(3, 2)], [CyclingPlayer(3, 2)])
    run_frames(controller, 1)
    controller.handle_input()
    run_frames(controller, 1)
    assert get_move_counts(controller) == [1, 0]


def test_undo_restores_the_previous_state_and_applies_to_a_retry():
    series = create_series("frozenlake", 1, rules={"map_name": "8x8"})
    controller = start_round(series, [CyclingPlayer(2, 3)])
    controller.undo_move()
    assert not controller.match.episodes[0].is_assisted
    for _ in range(3):
        controller.handle_input()
    last_step = controller.take_events()[-1]
    controller.undo_move()
    controller.handle_input()
    reset, repeated_step = controller.take_events()
    assert (type(reset), reset.outcomes[0].moves) == (StateReset, 2)
    assert repr(reset.state) == repr(last_step.previous_state)
    assert repr(repeated_step) == repr(last_step)  # the RNG state is restored too
    assert controller.match.episodes[0].is_assisted
    assert start_round(series, [ConstantPlayer(0)]).earlier_assistance.kind == "undo"


def test_undo_in_a_duel_reverts_both_seats():
    controller = create_controller("duel", [CyclingPlayer(UP, RIGHT)], [CyclingPlayer(DOWN, LEFT)])
    controller.step_once()
    controller.step_once()
    controller.undo_move()
    assert controller.match.episodes[0].actions == [[UP], [DOWN]]
    assert [record.assisted for record in finish_round(controller).players] == [True, True]


@pytest.mark.parametrize("is_stale", [False, True])
def test_a_hint_is_assistance_unless_the_state_changed_before_it_arrived(is_stale):
    tasks = []

    def run_tasks():
        function, on_result = tasks.pop()
        on_result(function())

    controller = create_controller(
        "park", [ConstantPlayer(3)], run_task=lambda *task: tasks.append(task)
    )
    run_tasks()
    assert controller.par == pytest.approx(21.7)
    controller.request_hint()
    if is_stale:
        controller.handle_input()
    run_tasks()
    assert any(isinstance(event, HintFound) for event in controller.update(0)) is not is_stale
    assert controller.match.episodes[0].is_assisted is not is_stale


def test_a_take_over_of_any_seat_waits_for_input_and_marks_only_that_episode():
    agents = [ConstantPlayer(0), ConstantPlayer(0), ConstantPlayer(1)]
    controller = create_controller("mountaincar", agents=agents)
    controller.take_over_seat(2, ConstantPlayer(2), "Ada")
    run_frames(controller, 1)
    assert not controller.has_started
    controller.handle_input()
    controller.update(5)
    controller.hand_back_seat(2)
    replay = finish_round(controller)
    assert list(replay.players[2].actions[:3]) == [2, 1, 1]
    assert [record.assisted for record in replay.players] == [False, False, True]
    assert find_assistance(Ledger(), controller.setup, "Ada", SEED).kind == "take-over"


def test_without_a_ledger_a_player_can_be_replaced_and_nothing_is_stored():
    controller = create_controller("snake", agents=[ConstantPlayer(UP)], ledger=None)
    controller.step_once()
    controller.replace_player(0, ConstantPlayer(RIGHT))
    controller.speed.toggle_pause()
    run_frames(controller, 5)
    [episode] = controller.match.episodes
    assert (episode.actions[0][:2], episode.finished, episode.is_assisted) == (
        [UP, RIGHT],
        True,
        False,
    )
    assert (controller.result, get_stored_results()) == (None, [])


@pytest.mark.parametrize(("agent_move_count", "expected_verdict"), [(0, "win"), (200, "loss")])
def test_a_resignation_loses_unless_the_round_is_decided(agent_move_count, expected_verdict):
    agents = [BalancingPlayer(0), BalancingPlayer(agent_move_count)]
    controller = create_controller("cartpole", [BalancingPlayer(500)], agents)
    controller.handle_input()
    run_frames(controller, 3)
    assert controller.predict_resignation(0) == expected_verdict
    controller.resign_seat(0)
    assert [type(event) for event in controller.take_events()] == [Resigned]
    finish_round(controller)
    assert get_stored_results()[0] == ("Human0", "quit", expected_verdict)


@pytest.mark.parametrize(
    ("agent", "expected_verdicts"),
    [(BalancingPlayer(100), ["loss", "win"]), (ConstantPlayer(None), [None])],
    ids=["settled", "timeout"],
)
def test_closing_during_the_fast_forward_settles_the_race(agent, expected_verdicts):
    controller = create_controller("cartpole", [BalancingPlayer(0)], [agent])
    controller.handle_input()
    while not controller.is_fast_forwarding:
        controller.update(FRAME_SECONDS)
    controller.close()
    controller.close()
    assert [verdict for _, _, verdict in get_stored_results()] == expected_verdicts


def test_closing_stores_only_a_round_that_has_started():
    controller = create_controller("park", [ConstantPlayer(3)])
    controller.close()
    assert get_stored_results() == []
    controller.handle_input()
    controller.close()
    assert get_stored_results() == [("Human0", "quit", None)]


def test_a_forfeit_and_a_ledger_error_are_reported_as_events(monkeypatch):
    def raise_error(*replays):
        raise ArenaError("the ledger is read-only")

    monkeypatch.setattr(Ledger, "store_replays", raise_error)
    controller = create_controller("snake", agents=[FailingPlayer()])
    _, resignation, *errors = controller.update(FRAME_SECONDS)
    assert (type(resignation), resignation.outcomes[0].ending) == (Resigned, "forfeit")
    assert [str(error.message) for error in errors] == [
        "the bot crashed",
        "the ledger is read-only",
    ]
    assert not controller.result.is_stored


def test_the_result_reports_a_new_personal_best():
    results = []
    for move_count in (20, 0, 40):
        finish_round(controller := create_controller("cartpole", [BalancingPlayer(move_count)]))
        results.append(controller.result)
    first_score = results[0].replay.players[0].outcome.score
    assert [result.previous_best for result in results] == [None, first_score, first_score]
    assert [result.is_new_best for result in results] == [False, False, True]


def test_importing_and_running_the_controller_loads_no_pygame():
    script = """
import importlib, pkgutil, sys
import game.control
from tests.control.test_match_controller import ConstantPlayer, create_controller, finish_round

for module in pkgutil.iter_modules(game.control.__path__, "game.control."):
    importlib.import_module(module.name)
finish_round(create_controller("snake", [ConstantPlayer(3)], [ConstantPlayer(2)]))
prefixes = ("pygame", "game.ui", "game.video", "game.cli")
print([name for name in sys.modules if name.startswith(prefixes)])
"""
    process = subprocess.run(
        [sys.executable, "-c", script],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert process.stdout.strip() == "[]", process.stderr
