"""Plays random actions through a user's wrappers, as an imported agent would be run."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from agents.policies.seat import batch_observation, convert_inner_action
from agents.policies.wrapped_env import BaseEnvSpec, InnerAction, WrappedEnv
from game.core.player import History


class RandomEpisode:
    def __init__(self, base: BaseEnvSpec, wrappers: Sequence[str], seed: int) -> None:
        self._simulation = base.make_simulation(seed)
        self._history = History(base.rules, seed, ())
        self._turn = self._simulation.get_turn(0)
        self._turn.history = self._history
        self.env = WrappedEnv(base, wrappers, self._turn, seed)
        self.env.outer_env.action_space.seed(seed)
        self.has_changed_action = False  # whether the wrappers have passed on another action

    def iterate_observations(self, max_event_count: int) -> Iterator[Any]:
        """Yield each observation of the outermost wrapper, as a batch of one."""
        env, simulation, outer_action = self.env, self._simulation, None
        for _ in range(max_event_count):
            if not isinstance(event := env.event, InnerAction):
                yield batch_observation(env.outer_env.observation_space, event.observation)
                env.send_action(outer_action := env.outer_env.action_space.sample())
                continue
            self.has_changed_action |= outer_action is not None and not np.array_equal(
                event.action, outer_action
            )
            action = convert_inner_action(env)
            absolute_action = self._turn.choices[action] if self._turn.choices else action
            simulation.step(dict.fromkeys(simulation.active_seats, absolute_action))
            if 0 not in simulation.active_seats:
                return
            self._turn = simulation.get_turn(0)
            self._turn.history = self._history
            env.send_turn(self._turn, event.action)
