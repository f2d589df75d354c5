"""The dialog that exports a replay as a video or a GIF: its format, progress and result."""

from functools import partial
from pathlib import Path

from game.draw import theme
from game.draw.layout import Area, LayoutPainter
from game.records.replay import Replay
from game.ui.clipboard import write_clipboard
from game.ui.context import AppContext
from game.ui.scene import Scene
from game.ui.widgets.base import Callback, CustomWidget, Label, Panel, Widget
from game.ui.widgets.controls import CONTROL_HEIGHT, Button, KeyBinding
from game.video.export_job import ExportJob

FORMAT_CAPTIONS = {".mp4": "MP4", ".gif": "GIF", ".webm": "WebM"}
_FORMAT_HELP = (
    "MP4 opens in slide programs and video players. A GIF loops by itself in a chat. "
    "WebM suits a web page. A long game is sped up to fit."
)


class ExportScene(Scene):
    is_dialog = True

    def __init__(self, context: AppContext, replay: Replay) -> None:
        super().__init__(context)
        self.replay = replay
        self.job: ExportJob | None = None

    @property
    def is_loading(self) -> bool:
        return self.job is not None and self.job.is_running

    def update(self, elapsed_seconds: float) -> bool:
        return self.job.poll() if self.job else False

    def on_close(self) -> None:
        if self.job:
            self.job.cancel()

    def get_key_bindings(self) -> list[KeyBinding]:
        if self.is_loading:
            return [KeyBinding("Esc", "Cancel", self._cancel_export)]
        return [KeyBinding("←→", "Move"), KeyBinding("Enter", "Choose"), self.back_binding]

    def build_layout(self, area: Area) -> list[Widget]:
        box, job, close = area.center_region(720, 296), self.job, self.context.navigator.pop
        content = box.inset(32, 28)
        heading_area, button_row = content.take_top(40, 12), content.take_bottom(CONTROL_HEIGHT, 12)
        actions: dict[str, Callback]
        body: Widget
        if not job:
            heading, body = "Export a video", Label(content, _FORMAT_HELP, color=theme.MUTED)
            actions = {
                caption: partial(self._start_export, suffix)
                for suffix, caption in FORMAT_CAPTIONS.items()
            }
        elif job.path:
            heading, body = "Saved", CustomWidget(content, partial(_draw_path, job.path))
            actions = {"Done": close, "Copy the path": partial(self._copy_path, job.path)}
        elif job.error_message:
            heading, body = "Not exported", Label(content, job.error_message, color=theme.BAD)
            actions = {"Back": self._clear_job}
        else:
            heading = f"Exporting… {job.percent}%"
            body = CustomWidget(content, partial(_draw_progress, job.percent / 100))
            actions = {"Cancel": self._cancel_export}
        button_areas = button_row.split_columns(max(len(actions), 2), 16)
        return [
            Panel(box),
            Label(heading_area, heading, theme.HEADING, bold=True),
            body,
            *(
                Button(button_area, caption, action, primary=caption in ("MP4", "Done"))
                for button_area, (caption, action) in zip(
                    button_areas, actions.items(), strict=False
                )
            ),
        ]

    def _start_export(self, suffix: str) -> None:
        self.job = ExportJob(self.replay, suffix)

    def _clear_job(self) -> None:
        self.job = None

    def _cancel_export(self) -> None:
        if self.job and self.job.cancel():
            self.context.navigator.pop()
            self.context.notify("Export cancelled. No file was made.")

    def _copy_path(self, path: Path) -> None:
        write_clipboard(str(path))
        self.context.notify("Copied.")


def _draw_progress(fraction: float, painter: LayoutPainter, area: Area) -> None:
    track = area.center_region(area.w, 12)
    painter.draw_box(track, theme.RAISED, 6)
    painter.draw_box(track.copy().take_left(track.w * fraction), theme.PERSON, 6)


def _draw_path(path: Path, painter: LayoutPainter, area: Area) -> None:
    painter.draw_text(path.name, area.take_top(32).midleft, bold=True, width=area.w)
    painter.draw_paragraph(f"in {path.parent}", area, theme.SMALL, theme.MUTED)
