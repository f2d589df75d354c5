"""`Arena/Battlesnake-v0`: one seat of Battlesnake, against named opponents."""

from collections.abc import Sequence
from contextlib import ExitStack
from itertools import cycle, islice
from typing import Any, cast

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete

from agents.loading import load_entrant
from game.battlesnake.spec import BATTLESNAKE
from game.battlesnake.state import BattlesnakeState
from game.core.errors import ArenaError
from game.core.match import Entrant, Episode
from game.core.player import Action, Turn
from game.core.seeds import FIRST_TEST_SEED, validate_seed
from game.envs.key_map import KeyMap, build_absolute_key_map
from game.envs.rendering import RENDER_MODES, EnvRenderer
from game.envs.user_functions import format_location, load_reward_function
from game.envs.validation import EpisodeNotRunningError, validate_action, validate_reset_options

_DEFAULT_OPPONENT = "rookie"


class _LearnerPlayer:
    """Returns the action that was passed to `step`."""

    action = 0

    def act(self, turn: Turn) -> Action:
        return self.action


class OpponentEnv(gymnasium.Env[np.ndarray, Any]):
    """The learner has seat 0, and its episode ends when it is eliminated.

    `opponents` is an agent's name, path or URL, or a list of them. It sets `snakes` unless that
    is given, in which case it is repeated to fill the seats. The reward is 1 for a win, -1 for an
    elimination, and 0 if the last snakes are eliminated together.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": BATTLESNAKE.watching_pace}  # noqa: RUF012

    def __init__(
        self,
        render_mode: str | None = None,
        opponents: str | Sequence[str] = _DEFAULT_OPPONENT,
        move_timeout: float | None = None,
        **options: Any,
    ) -> None:
        names = [opponents] if isinstance(opponents, str) else opponents
        if not isinstance(names, Sequence) or not all(isinstance(name, str) for name in names):
            raise ArenaError(f"opponents must be a name or a list of names, got {opponents!r:.60}.")
        options = BATTLESNAKE.resolve_options({"snakes": 1 + len(names), **options})
        opponent_count = options["snakes"] - 1
        if opponents == _DEFAULT_OPPONENT:
            names = [_DEFAULT_OPPONENT] * opponent_count
        if len(names) > opponent_count or (opponent_count and not names):
            raise ArenaError(
                f"snakes={options['snakes']} has seats for {opponent_count} opponents, "
                f"but opponents has {len(names)}."
            )
        self.render_mode = render_mode
        self.observation_space = BATTLESNAKE.observation_space(options)
        self.action_space = BATTLESNAKE.action_space(options)
        self._renderer = EnvRenderer(render_mode)
        self._reward_function = load_reward_function(BATTLESNAKE, options)
        self._rules, learner_options = BATTLESNAKE.split_options(options)
        self._learner = _LearnerPlayer()
        self._entrants = [Entrant("learner", "agent", self._learner, learner_options)]
        with ExitStack() as cleanup:
            for name in islice(cycle(names), opponent_count):
                self._entrants.append(load_entrant(BATTLESNAKE, name, self._rules, move_timeout))
                cleanup.callback(self._entrants[-1].close)
            cleanup.pop_all()
        self._episode = Episode(BATTLESNAKE, self._rules, 0, self._entrants)
        self._is_running = False

    @property
    def state(self) -> BattlesnakeState:
        """A snapshot of the game. Modifying it has no effect on the env."""
        return self._episode.simulation.get_state()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        validate_reset_options(options)
        if seed is None:
            seed = int(self.np_random.integers(FIRST_TEST_SEED))
        else:
            super().reset(seed=validate_seed(seed))
        self._end_episode()
        self._episode = Episode(BATTLESNAKE, self._rules, seed, self._entrants)
        self._is_running = True
        return self._render_and_observe(), {"score": 0}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if not self._is_running:
            raise EpisodeNotRunningError
        episode = self._episode
        self._learner.action = validate_action(action, cast(Discrete, self.action_space))
        previous_state = episode.get_turn(0).state
        episode.run_steps(1)
        if episode.error:
            self._is_running = False
            raise episode.error
        outcome = episode.simulation.get_outcomes()[0]
        observation, reward = self._render_and_observe(), self._compute_reward(previous_state)
        if not outcome.ending:
            return observation, reward, False, False, {"score": outcome.score}
        self._end_episode()
        info = {"score": outcome.score, "ending": outcome.ending}
        return observation, reward, outcome.ending != "time", outcome.ending == "time", info

    def action_masks(self) -> np.ndarray:
        """Return the mask of safe actions. It is all true if there are none."""
        return self._episode.get_turn(0).legal.copy()

    def get_keys_to_action(self) -> KeyMap:
        """Return the key map that `gymnasium.utils.play` uses."""
        return build_absolute_key_map(BATTLESNAKE)

    def render(self) -> Any:
        return self._renderer.render(BATTLESNAKE, self.state)

    def close(self) -> None:
        self._end_episode()
        for entrant in self._entrants:
            entrant.close()
        self._renderer.close()

    def _render_and_observe(self) -> np.ndarray:
        if self.render_mode == "human":
            self.render()
        return self._episode.get_turn(0).observation.copy()

    def _compute_reward(self, previous_state: BattlesnakeState) -> float:
        state = self._episode.get_turn(0).state
        if self._reward_function:
            location = format_location(self._episode.seed, state.moves)
            return self._reward_function.compute_rewards(
                [previous_state], [self._learner.action], [state], lambda _: location
            )[0]
        if state.snakes[0].is_alive:
            return float(state.snakes[0].ending == "survived")
        is_solo = state.settings.ruleset == "solo" or len(state.snakes) == 1
        return -1.0 if is_solo or any(snake.is_alive for snake in state.snakes) else 0.0

    def _end_episode(self) -> None:
        """Stop a game that opponents are still playing, so that HTTP bots receive `/end`."""
        self._is_running = False
        if not self._episode.finished:
            self._episode.resign_seat(self._episode.simulation.active_seats[0])
