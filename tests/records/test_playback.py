import pickle
from itertools import zip_longest

import pytest

from benchmarks.ledger import record_long_game
from game.catalog import GAMES
from game.envs.simulation import BatchSimulation
from game.records.playback import Ghost, Playback
from game.records.replay import record_replay
from game.records.replay_file import load_replay
from tests.support.replays import FIXTURE_DIRECTORY, make_match, record_par_game


def iterate_states(replay, players):
    simulation = replay.make_simulation()
    yield pickle.dumps(simulation.get_state())
    for actions in zip_longest(*(player.actions for player in players)):
        simulation.step({seat: actions[seat] for seat in simulation.active_seats})
        yield pickle.dumps(simulation.get_state())


@pytest.mark.parametrize("game", GAMES)
def test_seeking_in_any_order_reproduces_the_states(game):
    replay = load_replay(FIXTURE_DIRECTORY / f"{game}.json")
    expected_states = [list(iterate_states(replay, players)) for players in replay.player_groups]
    playback = Playback(replay)
    assert playback.build_keyframes(60)
    for move in (replay.move_count, 1, 401, 400, 200, 201, 199, 0, replay.move_count // 2):
        for frame, states in zip(playback.seek(move), expected_states, strict=True):
            last = len(states) - 1
            assert pickle.dumps(frame.after) == states[min(playback.position, last)]
            assert pickle.dumps(frame.before) == states[min(max(playback.position - 1, 0), last)]
        assert playback.position == min(move, replay.move_count)


def test_opening_and_seeking_take_a_bounded_step_count(monkeypatch):
    replay, steps, step = record_long_game(5_000), [], BatchSimulation.step
    monkeypatch.setattr(BatchSimulation, "step", lambda *arguments: steps.append(step(*arguments)))
    playback = Playback(replay)
    assert not steps and not playback.build_keyframes(0)
    assert playback.seek(5_000)[0].after.moves == playback.seekable_move_count < 5_000
    playback.build_keyframes(60)
    for move in (5_000, 2_399, 7):
        steps.clear()
        assert playback.seek(move)[0].after.moves == move
        assert len(steps) <= 200


def test_the_last_frame_has_the_quit_ending():
    match = make_match("snake", "Ada")
    match.try_step()
    playback = Playback(record_replay(match))
    assert [playback.seek(move)[0].outcomes[0].ending for move in (0, 1)] == [None, "quit"]


def test_stepping_a_copied_simulation_does_not_affect_playback():
    playback = Playback(record_par_game())
    playback.copy_simulation(5).step({0: 15})
    assert playback.seek(23)[0].after.tenths == 217


def test_a_turn_has_the_requested_observation():
    playback = Playback(load_replay(FIXTURE_DIRECTORY / "snake.json"))
    playback.seek(9)
    turn = playback.get_turn(1, {"observation": "history"})
    assert turn.observation.shape == (35,) and turn.move == turn.state.moves == 9


def test_a_ghost_follows_the_move_index_until_its_last_state():
    ghost = Ghost(record_par_game())
    moves = [tuple(state.moves for state in ghost.get_states(move)) for move in (0, 1, 23, 24, 2)]
    assert moves == [(0, 0), (0, 1), (22, 23), (23, 23), (1, 2)]
