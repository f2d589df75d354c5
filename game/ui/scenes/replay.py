"""Plays a stored round, with single steps in both directions and a seek bar."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib import import_module

from game.analysis.grading import list_reviewable_players
from game.control import precompile
from game.control.opponents import select_strongest_agent
from game.control.speed import PlaybackSpeed
from game.core.errors import PlayerError
from game.core.match import Entrant
from game.core.urls import is_url
from game.draw import theme
from game.draw.layout import Area
from game.draw.view import NO_OVERLAY
from game.records.playback import Playback, ReplayFrame
from game.records.replay import Replay
from game.records.replay_file import get_replay_file_name, save_replay
from game.runtime.files import find_unused_path
from game.runtime.paths import get_data_directory
from game.ui.clipboard import write_clipboard
from game.ui.context import AppContext
from game.ui.play.speed import create_pause_binding, create_speed_bindings, format_speed
from game.ui.scenes.export import ExportScene
from game.ui.scenes.review import ReviewScene
from game.ui.scenes.stored_round import StoredRoundScene
from game.ui.widgets.base import Callback, CustomWidget, Label, Widget
from game.ui.widgets.board import (
    BoardWidget,
    arrange_boards,
    create_boards,
    identify_agents,
    update_loading_banner,
)
from game.ui.widgets.controls import KeyBinding, Slider
from game.ui.widgets.policy_inspector import PANEL_WIDTH, PolicyInspector

JUMP_COUNT = 20  # from the first move to the last
KEYFRAME_BUDGET_SECONDS = 0.004  # per frame
MAX_MOVES_PER_FRAME = 300
MAX_INLINE_ENV_STEPS = 8


class ReplayScene(StoredRoundScene):
    def __init__(
        self,
        context: AppContext,
        replay: Replay,
        player_index: int = 0,
        on_race: Callback | None = None,
    ) -> None:
        super().__init__(context, replay, player_index)
        replay.setup.require_replayable()
        self.boards = create_boards(replay.setup, replay.players)
        self.speed = PlaybackSpeed(self.spec.get_step_rate(replay.setup.pace))
        self.playback: Playback | None = None
        self.is_overlay_enabled = False
        self.inspector: PolicyInspector | None = None
        self._on_race = on_race
        self._due_steps = 0.0
        self._last_copy = -1, 0  # the position, and the index among its active seats
        self._seek_target: int | None = None  # set while a thread uses `playback`
        kinds = [record.kind for record in replay.players]
        self._inspected_index = kinds.index("agent") if "agent" in kinds else player_index
        self.task_runner.run(self._load_playback, self._receive_playback, self.handle_load_error)
        if "agent" in kinds:
            versions = [record.agent_version for record in replay.players]
            self.task_runner.run(
                lambda: context.agent_provider.list_agents(self.spec, replay.setup.full_rules),
                lambda agent_infos: identify_agents(self.boards, agent_infos, versions),
                on_error=lambda _: None,  # the name tags only lack their faces
            )

    def update(self, elapsed_seconds: float) -> bool:
        playback = self.playback
        if not playback:
            return update_loading_banner(self.boards)
        has_changed = playback.seekable_move_count < playback.move_count
        if self._seek_target is None:
            playback.build_keyframes(KEYFRAME_BUDGET_SECONDS)
        for board in self.boards:
            has_changed |= board.advance_animation(elapsed_seconds, self.speed.step_rate)
        if not self.speed.is_paused and self._seek_target is None:
            self._advance_playback(playback, elapsed_seconds)
        if self.inspector:
            self.inspector.board.overlay = (
                self.inspector.overlay if self.is_overlay_enabled else NO_OVERLAY
            )
        return has_changed or not self.speed.is_paused

    def on_key_down(self, key: str) -> None:
        length = self.replay.move_count
        jump_size = max(1, length // JUMP_COUNT)
        offsets = {
            **dict.fromkeys(("left", "a", ","), -1),
            **dict.fromkeys(("right", "d", "."), 1),
            **dict.fromkeys(("down", "s"), -jump_size),
            **dict.fromkeys(("up", "w"), jump_size),
            "home": -length,
            "end": length,
        }
        if self.playback and key in offsets:
            origin = self.playback.position if self._seek_target is None else self._seek_target
            self._seek_move(origin + offsets[key])
        else:
            self.run_shortcut(key)

    def get_key_bindings(self) -> list[KeyBinding]:
        bindings = [
            replace(create_pause_binding(self.speed), action=self._toggle_pause),
            *create_speed_bindings(self.speed),
            KeyBinding("←→", "Step"),
            KeyBinding("↑↓", "Jump"),
            KeyBinding("O", "Overlay", self._toggle_overlay),
            *(
                [KeyBinding("Tab", "Next player", self._inspect_next_player)]
                if self.is_overlay_enabled and self.replay.setup.seat_count > 1
                else []
            ),
            KeyBinding("F", "Save", self._save_replay),
            KeyBinding("X", "Video", self._open_export),
        ]
        if self.spec.http_protocol:
            bindings.append(KeyBinding("C", "Copy request", self._copy_request))
        if indices := list_reviewable_players(self.replay):
            is_own_game = self.replay.setup.seat_count == 1 and self.player_index in indices
            index = self.player_index if is_own_game else indices[0]
            bindings.append(KeyBinding("V", "Review", partial(self._open_review, index)))
        if self._on_race and self.replay.setup.seat_count == 1:
            bindings.append(KeyBinding("G", "Race ghost", self._on_race))
        return [*bindings, self.back_binding]

    def build_layout(self, area: Area) -> list[Widget]:
        playback, length = self.playback, max(self.replay.move_count, 1)
        position = playback.position if playback else 0
        caption_area = area.take_bottom(24)
        slider_area = area.take_bottom(32, 4).center_region(1200, 32)
        text = f"{self.replay.setup}   ·   Move {position:,} of {self.replay.move_count:,}"
        inspector = self.inspector if self.is_overlay_enabled else None
        board_areas, panel_area = arrange_boards(area, self.boards, PANEL_WIDTH if inspector else 0)
        return [
            *map(BoardWidget, board_areas, self.boards, strict=False),
            *([CustomWidget(panel_area, inspector.draw)] if inspector else []),
            Slider(
                slider_area,
                position / length,
                lambda fraction: self._seek_move(round(fraction * length)),
                playback.seekable_move_count / length if playback else 0,
            ),
            Label(
                caption_area,
                f"{text} · {format_speed(self.speed) if self._seek_target is None else 'Seeking…'}",
                theme.SMALL,
                theme.MUTED,
                centered=True,
            ),
        ]

    def _load_playback(self) -> Playback:
        precompile.load_simulation(self.spec, self.replay.setup.rules)
        return Playback(self.replay)

    def _receive_playback(self, playback: Playback) -> None:
        self.playback = playback
        self._show_move(0, is_animated=False)

    def _advance_playback(self, playback: Playback, elapsed_seconds: float) -> None:
        self._due_steps += elapsed_seconds * self.speed.step_rate
        move_count, self._due_steps = divmod(self._due_steps, 1)
        if move_count:
            self._show_move(
                playback.position + min(int(move_count), MAX_MOVES_PER_FRAME), is_animated=True
            )
            if self.speed.is_audible:
                board = self.boards[self.player_index // self.replay.setup.seat_count]
                self.context.play_sound(board.view.get_sound(board.previous_state, board.state))
        self.speed.is_paused = (
            self._seek_target is None and playback.position == playback.move_count
        )

    def _seek_move(self, move: int) -> None:
        if self.playback:
            self.speed.is_paused = True
            self._show_move(
                move, is_animated=move == self.playback.position + 1 <= self.playback.move_count
            )

    def _show_move(self, move: int, is_animated: bool) -> None:
        assert self.playback
        move = max(0, min(move, self.playback.move_count))
        is_near = 0 <= move - self.playback.position <= MAX_INLINE_ENV_STEPS
        if self._seek_target is not None:
            self._seek_target = move
        elif self.spec.is_gym_game and not is_near:
            self._start_seek(self.playback, move)
        else:
            self._show_frames(self.playback.seek(move), is_animated)

    def _start_seek(self, playback: Playback, move: int) -> None:
        """Seek in a thread, because an env may have to repeat every step since its reset."""
        self._seek_target = move
        inspector = self.inspector if self.is_overlay_enabled else None

        def seek_playback() -> list[ReplayFrame]:
            frames = playback.seek(move)
            if inspector:
                with suppress(PlayerError):  # the inspector reports it
                    playback.get_turn(self._inspected_index, inspector.agent.options)
            return frames

        def receive_frames(frames: list[ReplayFrame]) -> None:
            target, self._seek_target = self._seek_target, None
            self._show_frames(frames, is_animated=False)
            if target is not None and target != move:
                self._start_seek(playback, target)

        self.task_runner.run(seek_playback, receive_frames, self.handle_load_error)

    def _show_frames(self, frames: list[ReplayFrame], is_animated: bool) -> None:
        for board, frame in zip(self.boards, frames, strict=True):
            board.banner = ""
            board.set_states(frame.before, frame.after, frame.outcomes)
            if is_animated and frame.actions:
                board.interpolation = self._due_steps * (not self.speed.is_paused)
        self._inspect_turn()

    def _toggle_pause(self) -> None:
        if self.playback and self.playback.position == self.playback.move_count:
            self._seek_move(0)
        self.speed.toggle_pause()

    def _toggle_overlay(self) -> None:
        self.is_overlay_enabled = not self.is_overlay_enabled
        if self.is_overlay_enabled and not self.inspector:
            self._load_inspector(self._inspected_index)
        self._inspect_turn()

    def _inspect_next_player(self) -> None:
        if self.playback:
            seats = self._list_active_seats(self.playback.position)
            self._load_inspector(next((s for s in seats if s > self._inspected_index), seats[0]))

    def _list_active_seats(self, position: int) -> list[int]:
        """Return the seats that move at `position`, or all seats at the end of the game."""
        players = self.replay.players
        seats = [seat for seat, player in enumerate(players) if position < len(player.actions)]
        return seats or list(range(len(players)))

    def _load_inspector(self, player_index: int) -> None:
        agent_provider, rules = self.context.agent_provider, self.replay.setup.rules
        agents = agent_provider.list_agents(self.spec, rules)
        record = self.replay.players[player_index]
        # A shared replay may name a bot's file or URL, which must never be used. For such a bot,
        # and for a human, the overlay displays the strongest learned agent's analysis.
        is_listed = record.kind == "agent" and any(agent.name == record.name for agent in agents)
        name = record.name if is_listed else select_strongest_agent(agents)
        self.task_runner.run(
            lambda: precompile.load_agents(agent_provider, self.spec, rules, [name])[0],
            partial(self._receive_agent, player_index),
        )

    def _receive_agent(self, player_index: int, agent: Entrant) -> None:
        self._inspected_index = player_index
        board_index, seat = divmod(player_index, self.replay.setup.seat_count)
        self.inspector = PolicyInspector(
            self.task_runner, self.boards[board_index], agent, self.replay.setup.rules, seat
        )
        if self.replay.players[self._inspected_index].kind == "human":
            self.record_review()
        self._inspect_turn()

    def _inspect_turn(self) -> None:
        if (
            self.is_overlay_enabled
            and self.inspector
            and self.playback
            and self._seek_target is None
        ):
            actions = self.replay.players[self._inspected_index].actions
            options = self.inspector.agent.options
            get_turn = partial(self.playback.get_turn, self._inspected_index, options)
            self.inspector.analyze_turn(get_turn if self.playback.position < len(actions) else None)

    def _open_review(self, player_index: int) -> None:
        self.context.navigator.push(ReviewScene(self.context, self.replay, player_index))

    def _open_export(self) -> None:
        if self.playback:  # loading it has verified the replay of a `gym:` game
            self.context.navigator.push(ExportScene(self.context, self.replay))

    def _copy_request(self) -> None:
        """Copy this position's request JSON. Repeating it selects the next active seat."""
        if not (playback := self.playback):
            return
        players, position = self.replay.players, playback.position
        # HTTP bots come first, because the request is most likely a test case for one.
        seats = sorted(self._list_active_seats(position), key=lambda s: not is_url(players[s].name))
        last_position, last_index = self._last_copy
        index = (last_index + 1) % len(seats) if last_position == position else 0
        names, state = [p.name for p in players], playback.seek(position)[0].after
        format_request = import_module(str(self.spec.http_protocol)).format_request
        write_clipboard(format_request(state, seats[index], self.replay.match_id, names))
        self._last_copy = position, index
        hint = " Copy again for the next player's." * (len(seats) > 1)
        self.context.notify(f"Copied the request of {names[seats[index]]}.{hint}")

    def _save_replay(self) -> None:
        path = find_unused_path(
            get_data_directory() / "replays" / get_replay_file_name(self.replay)
        )
        save_replay(self.replay, path)
        self.context.notify(f"Saved as {path}")
