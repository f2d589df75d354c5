"""The Gymnasium env that a game adapts."""

from collections.abc import Callable, Sequence
from typing import Any

import gymnasium

from game.core.options import Option, Options
from game.core.spaces import EnvDescription, describe_env

type EnvFactory = Callable[[Options, str | None], gymnasium.Env]  # (rules, render mode) -> env


class SourceEnv:
    """Both methods take any options, and use those in `rule_options`."""

    def __init__(self, factory: EnvFactory, rule_options: Sequence[Option]) -> None:
        self._factory, self._rule_options = factory, rule_options
        self._descriptions: dict[str, EnvDescription] = {}

    def __reduce__(self) -> tuple[type, tuple]:
        return SourceEnv, (self._factory, self._rule_options)  # spaces may hold a user's classes

    def make_env(self, options: Options, render_mode: str | None = None) -> gymnasium.Env:
        return self._factory(self._select_rules(options), render_mode)

    def describe_env(self, options: Options) -> EnvDescription:
        """Describe `make_env(options)`, which is created only the first time."""
        key = repr(self._select_rules(options))
        if key not in self._descriptions:
            self._descriptions[key] = describe_env(self.make_env(options))
        return self._descriptions[key]

    def _select_rules(self, options: Options) -> dict[str, Any]:
        return {o.name: options.get(o.name, o.default) for o in self._rule_options}
