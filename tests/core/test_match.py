from collections import Counter

import numpy as np
import pytest

from game.catalog import GAMES
from game.core.errors import ArenaError, PlayerError
from game.core.match import Entrant, Episode, Match, finalize_outcomes, find_winner, rank_outcomes
from game.core.player import ManagedPlayer
from game.core.simulation import Outcome, replay_actions
from game.snake.spec import SNAKE
from tests.support.elimination_game import ELIMINATION, EXIT, MAX_MOVES, SURVIVE

parametrize_games = pytest.mark.parametrize("spec", GAMES.values(), ids=GAMES)


class RandomLegalPlayer:
    def act(self, turn):
        actions = np.flatnonzero(turn.legal)
        return actions[turn.luck % len(actions)]


class PendingPlayer:
    def act(self, turn):
        return None


class ExitingPlayer:
    def __init__(self, exit_move):
        self.exit_move = exit_move

    def act(self, turn):
        return EXIT if turn.move == self.exit_move else SURVIVE


class RecordingPlayer:
    """Has the lifecycle methods, but does not inherit from ManagedPlayer."""

    def __init__(self):
        self.calls = []

    def reset(self, seed):
        self.calls.append(f"reset {seed}")

    def act(self, turn):
        self.calls.append("act")
        return SURVIVE

    def close(self):
        self.calls.append("close")


class ManagedRecordingPlayer(RecordingPlayer, ManagedPlayer):
    pass


RANDOM = Entrant("random", "agent", RandomLegalPlayer())


def make_random_episode(spec, seed):
    return Episode(spec, spec.rules(), seed, [RANDOM] * spec.seat_count(spec.rules()))


def make_elimination_episode(*players, seed=0):
    return Episode(ELIMINATION, {}, seed, [Entrant("", "agent", player) for player in players])


@parametrize_games
def test_the_same_seed_and_actions_give_the_same_outcomes(spec):
    episode = make_random_episode(spec, 7)
    outcomes = episode.play_out()
    assert {outcome.ending for outcome in outcomes} <= set(spec.endings)
    assert {type(action) for actions in episode.actions for action in actions} == {int}
    original = spec.make_simulation(spec.rules())
    original.reset(7)
    assert list(replay_actions(original, episode.actions, stop=1)) == [0]
    for simulation in (original.copy(), original):
        list(replay_actions(simulation, episode.actions, start=1))
        assert simulation.get_outcomes() == outcomes
    with pytest.raises(ArenaError):
        original.step({seat: actions[0] for seat, actions in enumerate(episode.actions)})


@parametrize_games
def test_a_turn_matches_the_spaces_of_the_spec(spec):
    turn = make_random_episode(spec, 0).get_turn(0)
    assert turn.observation.shape == spec.get_observation_shape(spec.resolve_options({}))
    assert turn.legal.shape == (spec.count_actions(spec.rules()),)


def test_a_pending_player_blocks_only_its_episode():
    match = Match(SNAKE, SNAKE.rules(), 0, [Entrant("slow", "human", PendingPlayer()), RANDOM])
    while match.try_step():
        pass
    assert [episode.finished for episode in match.episodes] == [False, True]
    assert match.get_outcomes()[0].moves == 0


def test_run_steps_counts_steps_and_not_polls():
    class DelayedPlayer:
        poll_count = 0

        def act(self, turn):
            self.poll_count += 1
            return None if self.poll_count % 3 else SURVIVE

    immediate_player = RecordingPlayer()
    episode = make_elimination_episode(DelayedPlayer(), immediate_player, ExitingPlayer(0))
    assert [episode.run_steps(limit) for limit in (0, 2, None, 1)] == [0, 2, MAX_MOVES - 2, 0]
    assert len(immediate_player.calls) == episode.move_count == MAX_MOVES


@pytest.mark.parametrize(
    ("exit_moves", "expected_ranks", "expected_winner"),
    [((1, None, 3), (3, 1, 2), 1), ((2, 2, 0), (1, 1, 3), None), ((1, 1, 2), (2, 2, 1), 2)],
)
def test_three_seats_are_ranked_after_eliminations(exit_moves, expected_ranks, expected_winner):
    episode = make_elimination_episode(*map(ExitingPlayer, exit_moves))
    outcomes = episode.play_out()
    assert (rank_outcomes(outcomes), find_winner(outcomes)) == (expected_ranks, expected_winner)
    expected_lengths = [MAX_MOVES if move is None else move + 1 for move in exit_moves]
    assert list(map(len, episode.actions)) == expected_lengths
    simulation = ELIMINATION.make_simulation({})
    simulation.reset(0)
    assert len(list(replay_actions(simulation, episode.actions))) == episode.move_count
    assert simulation.get_outcomes() == outcomes


def test_a_forfeit_ranks_last_and_an_eliminated_seat_keeps_its_ending():
    class FailingPlayer:
        def act(self, turn):
            if turn.move == 3:
                raise PlayerError("timeout")
            return SURVIVE

    episode = make_elimination_episode(ExitingPlayer(0), FailingPlayer(), ExitingPlayer(None))
    episode.run_steps(1)
    episode.resign_seat(0)  # already eliminated, so the others continue
    outcomes = episode.play_out()
    assert [outcome.ending for outcome in outcomes] == ["eliminated", "forfeit", "walkover"]
    assert (rank_outcomes(outcomes), episode.error_message) == ((2, 3, 1), "timeout")


@pytest.mark.parametrize(
    ("first_ending", "first_kind", "is_decided", "expected_endings"),
    [
        (None, "human", False, ["quit", "walkover"]),
        (None, "agent", False, ["quit", "quit"]),
        ("forfeit", "agent", False, ["forfeit", "walkover"]),
        ("wall", "human", False, ["wall", "quit"]),
        ("wall", "human", True, ["wall", "walkover"]),
    ],
)
def test_interrupted_rounds_get_endings(first_ending, first_kind, is_decided, expected_endings):
    outcomes = [Outcome(1, 5, first_ending), Outcome(0, 5)]
    outcomes = finalize_outcomes(outcomes, [first_kind, "agent"], is_decided)
    assert [outcome.ending for outcome in outcomes] == expected_endings


def test_only_managed_players_are_reset_and_closed():
    managed, duck_typed = ManagedRecordingPlayer(), RecordingPlayer()
    make_elimination_episode(managed, duck_typed, ExitingPlayer(0), seed=3).run_steps(2)
    episode = make_elimination_episode(managed, duck_typed, ExitingPlayer(0), seed=4)
    episode.run_steps(1)
    for entrant in episode.entrants:
        entrant.close()
    assert managed.calls == ["reset 3", "act", "act", "reset 4", "act", "close"]
    assert duck_typed.calls == ["act"] * 3


def test_a_replacement_player_is_reset_before_it_acts():
    episode = make_elimination_episode(*[ExitingPlayer(None)] * 3, seed=8)
    episode.run_steps(1)
    episode.entrants[1] = Entrant("", "agent", replacement := ManagedRecordingPlayer())
    episode.run_steps(2)
    assert replacement.calls == ["reset 8", "act", "act"]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (Outcome(3, 9, "wall", -50), Outcome(2, 9, "wall", -5), 0),
        (Outcome(3, 9, "wall", -50), Outcome(3, 9, "wall", -49), 1),
        (Outcome(0, 9, "wall"), Outcome(0, 99, "self"), None),
        (Outcome(-1, 1, "quit"), Outcome(-200, 200, "time"), 1),
    ],
)
def test_the_winner_has_the_best_score_then_tiebreak(first, second, expected):
    assert find_winner([first, second]) == expected


def test_the_earlier_last_apple_has_the_higher_tiebreak():
    class GreedyPlayer:
        def act(self, turn):
            return int(turn.observation[4:40:10].argmax())

    episode = Episode(SNAKE, SNAKE.rules(), 0, [Entrant("greedy", "agent", GreedyPlayer())])
    while not episode.get_outcomes()[0].score:
        assert episode.try_step()
    assert episode.get_outcomes()[0].tiebreak == -episode.move_count < 0


def test_luck_is_uniform_and_serially_independent():
    episode = Episode(SNAKE, SNAKE.rules({"size": 64}), 0, [RANDOM])
    samples = []
    for move in range(3200):
        samples.append(episode.get_turn(0).luck % 4)
        episode.step({0: (3, 0, 2, 1)[move % 4]})
    pair_counts = np.array(list(Counter(zip(samples[::2], samples[1::2], strict=True)).values()))
    # Chi-square test with 15 degrees of freedom, at a significance level of 0.1%.
    assert ((pair_counts - 100) ** 2 / 100).sum() < 37.7
