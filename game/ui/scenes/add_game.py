"""The dialog that adds a Gymnasium env to the menu."""

from collections.abc import Callable

from game.catalog import find_game, is_gym_name
from game.core.errors import ArenaError
from game.core.spec import GYM_PREFIX, GameSpec
from game.ui.context import AppContext
from game.ui.scenes.dialogs import Prompt
from game.ui.tasks import print_traceback

_HINT = (
    "Type an id such as Acrobot-v1 or minigrid:MiniGrid-Empty-5x5-v0, or your own class as "
    "path/to/my_env.py:MyEnv. Its code will run on this computer."
)


class AddGamePrompt(Prompt):
    """Imports the env in a thread, and stays open with the error if that fails."""

    def __init__(self, context: AppContext, on_added: Callable[[GameSpec], object]) -> None:
        super().__init__(context, "Add a Gymnasium game", str, lambda _: None, hint=_HINT)
        self._on_added = on_added
        self._is_loading = False

    def submit(self) -> None:
        name = self.text.strip()
        if name and not self._is_loading:
            self._is_loading, self.detail, self.error_message = True, "Loading…", ""
            game_id = name if is_gym_name(name) else GYM_PREFIX + name
            self.task_runner.run(lambda: find_game(game_id), self._finish, self._show_error)

    def _finish(self, spec: GameSpec) -> None:
        self.context.navigator.pop()
        self._on_added(spec)

    def _show_error(self, error: ArenaError) -> None:
        print_traceback(error)
        self._is_loading, self.detail, self.error_message = False, _HINT, str(error)
