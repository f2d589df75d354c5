"""Loads and saves the keys that the player has rebound for a game."""

from dataclasses import dataclass

from game.catalog import get_game
from game.core.spec import GameSpec
from game.draw.env_controls import load_env_controls, uses_env_rendering
from game.draw.key_layout import KeyLayout
from game.draw.view_layout import build_view_layout
from game.draw.view_loading import load_view
from game.records.setup import Setup
from game.ui.context import AppContext


@dataclass(frozen=True)
class KeyStore:
    context: AppContext
    setup: Setup
    player_count: int = 1

    def build_default_layout(self) -> KeyLayout:
        """For a Gymnasium env, the first call creates the env, which can be slow."""
        spec, is_turn_based = self.setup.spec, self.setup.turn_based
        if uses_env_rendering(spec):
            return load_env_controls(spec, self.setup.rules).build_layout(is_turn_based)
        return build_view_layout(load_view(spec), is_turn_based, self.player_count)

    def load_layout(self) -> KeyLayout:
        bindings = self.context.settings.setup_values.get(self._get_stored_name())
        return self.build_default_layout().apply_bindings(bindings)

    def save_bindings(self, bindings: dict[str, list[str]]) -> None:
        """Store a result of `KeyLayout.get_bindings`. An empty one restores the defaults."""
        values = self.context.settings.setup_values
        self.context.update_settings(setup_values=values | {self._get_stored_name(): bindings})

    def _get_stored_name(self) -> str:
        if self.player_count > 1:
            return f"{self.setup.spec.id}.two-player keys"
        pace = "turn-based" if self.setup.turn_based else "real-time"
        return f"{get_key_owner(self.setup.spec).id}.{pace} keys"


def get_key_owner(spec: GameSpec) -> GameSpec:
    """Return the game whose single-player keys `spec` uses: a variant shares equal controls."""
    if spec.variant_of:
        parent = get_game(spec.variant_of)
        if load_view(parent).controls == load_view(spec).controls:
            return parent
    return spec
