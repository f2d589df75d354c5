"""Seeking through a replay in either direction, and showing it as a ghost."""

import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from game.core.options import Options
from game.core.player import Action, History, Turn
from game.core.simulation import Outcome, Simulation, replay_actions
from game.records.replay import PlayerRecord, Replay, verify_replay

# A keyframe is a copy of the simulation. A seek steps forward from the nearest earlier one.
_MAX_KEYFRAMES = 500
_MIN_STRIDE = 200


@dataclass(frozen=True)
class ReplayFrame:
    """The states of one simulation around a move."""

    before: Any  # the same object as `after` at move 0, and after the episode has ended
    after: Any
    outcomes: tuple[Outcome, ...]  # by seat
    actions: tuple[Action | None, ...] = ()  # by seat; None for an eliminated seat


class ReplayCursor:
    """Random access to one episode. One thread may call `add_keyframe` while another seeks."""

    def __init__(
        self,
        replay: Replay,
        players: Sequence[PlayerRecord],
        learner_options: Sequence[Options] = (),
    ) -> None:
        self.players = players
        self.move_count = max(len(player.actions) for player in players)
        self._stride = max(_MIN_STRIDE, self.move_count // _MAX_KEYFRAMES + 1)
        # An added env is copied by replaying its actions, and its view draws only `after`.
        self._is_gym_game = replay.setup.spec.is_gym_game
        if self._is_gym_game:
            self._stride = self.move_count + 1
        self.history = History(replay.setup.rules, replay.seed, [p.actions for p in players])
        self._keyframes = [replay.make_simulation(learner_options)]
        self._simulation, self._move = self._keyframes[0].copy(), 0
        # The window requests the same frame on every redraw until the next move.
        self.get_frame = lru_cache(maxsize=1)(self._build_frame)

    @property
    def seekable_move_count(self) -> int:
        """The last move that is within one stride of a keyframe."""
        return min(self.move_count, len(self._keyframes) * self._stride)

    def add_keyframe(self) -> None:
        simulation, stop = self._keyframes[-1].copy(), len(self._keyframes) * self._stride
        self._apply_moves(simulation, stop - self._stride, stop)
        self._keyframes.append(simulation)

    def build_keyframes(self, move: int) -> None:
        """Add keyframes until `move` is seekable."""
        while self.seekable_move_count < min(move, self.move_count):
            self.add_keyframe()

    def get_simulation(self, move: int) -> Simulation:
        """Return the cursor's simulation after `move` moves. Copy it before stepping it."""
        move = max(0, min(move, self.move_count))
        index = min(move // self._stride, len(self._keyframes) - 1)
        if not index * self._stride <= self._move <= move:
            self._simulation, self._move = self._keyframes[index].copy(), index * self._stride
        self._apply_moves(self._simulation, self._move, move)
        self._move = move
        return self._simulation

    def _build_frame(self, move: int) -> ReplayFrame:
        has_moved = 0 < move <= self.move_count
        needs_before = has_moved and not self._is_gym_game
        before = self.get_simulation(move - 1).get_state() if needs_before else None
        simulation = self.get_simulation(move)
        after, outcomes = simulation.get_state(), simulation.get_outcomes()
        if move >= self.move_count:  # the simulation has no record of an ending such as `quit`
            outcomes = tuple(player.outcome for player in self.players)
        if not has_moved:
            return ReplayFrame(after, after, outcomes)
        actions = (p.actions[move - 1] if move <= len(p.actions) else None for p in self.players)
        return ReplayFrame(before if needs_before else after, after, outcomes, tuple(actions))

    def _apply_moves(self, simulation: Simulation, start: int, stop: int) -> None:
        deque(replay_actions(simulation, self.history.seat_actions, start, stop), maxlen=0)


def _verify_external_rules(replay: Replay) -> None:
    """An added env's package or data files can change without a new rules version."""
    if replay.setup.spec.is_gym_game:
        verify_replay(replay)


class Playback:
    """A cursor for each episode of a replay, synchronized to one move."""

    def __init__(self, replay: Replay) -> None:
        _verify_external_rules(replay)
        self.replay = replay
        self.move_count = replay.move_count
        self.position = 0
        self._cursors = [ReplayCursor(replay, players) for players in replay.player_groups]
        self._observation_cursors: dict[tuple[int, str], ReplayCursor] = {}

    @property
    def seekable_move_count(self) -> int:
        """The last move that `seek` can reach with the keyframes built so far."""
        limits = (
            c.seekable_move_count for c in self._cursors if c.seekable_move_count < c.move_count
        )
        return min(limits, default=self.move_count)

    def build_keyframes(self, seconds: float) -> bool:
        """Add keyframes for about `seconds`, and return whether every move is seekable."""
        deadline = time.perf_counter() + seconds
        cursors = [*self._cursors, *self._observation_cursors.values()]
        while pending := [c for c in cursors if c.seekable_move_count < c.move_count]:
            min(pending, key=lambda cursor: cursor.seekable_move_count).add_keyframe()
            if time.perf_counter() >= deadline:
                break
        return self.seekable_move_count == self.move_count

    def seek(self, move: int) -> list[ReplayFrame]:
        """Go to `move`, clamped to the seekable range, and return each episode's frame."""
        self.position = max(0, min(move, self.seekable_move_count))
        return [cursor.get_frame(self.position) for cursor in self._cursors]

    def get_turn(self, player_index: int, learner_options: Options) -> Turn:
        """Return a player's turn at `position`, observed with `learner_options`."""
        episode_index, seat = divmod(player_index, self.replay.setup.seat_count)
        key, players = (episode_index, repr(learner_options)), self._cursors[episode_index].players
        if key not in self._observation_cursors:
            seat_options = [learner_options] * len(players)
            self._observation_cursors[key] = ReplayCursor(self.replay, players, seat_options)
        cursor = self._observation_cursors[key]
        cursor.build_keyframes(self.position)
        turn = cursor.get_simulation(self.position).get_turn(seat)
        turn.move = min(self.position, len(players[seat].actions))
        turn.history = self._cursors[episode_index].history
        return turn

    def copy_simulation(self, move: int, episode_index: int = 0) -> Simulation:
        """Return an independent simulation of one episode after `move` moves."""
        return self._cursors[episode_index].get_simulation(move).copy()


class Ghost:
    """One player's stored game, drawn beside a live game with the same seed and setup."""

    def __init__(self, replay: Replay, player_index: int = 0) -> None:
        _verify_external_rules(replay)
        self.name = replay.players[player_index].name
        self.outcome = replay.players[player_index].outcome
        players = replay.player_groups[player_index // replay.setup.seat_count]
        self._cursor = ReplayCursor(replay, players)

    def get_states(self, move: int) -> tuple[Any, Any]:
        """Return the states before and after `move`."""
        self._cursor.build_keyframes(move)
        frame = self._cursor.get_frame(move)
        return frame.before, frame.after
