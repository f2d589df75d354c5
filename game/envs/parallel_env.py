"""A PettingZoo parallel env over a batch of one board."""

import os
from collections.abc import Mapping
from copy import deepcopy
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from game.core.errors import ArenaError
from game.core.seeds import validate_seed
from game.envs.function_batch import apply_user_functions
from game.envs.rendering import RENDER_MODES, EnvRenderer
from game.envs.validation import EpisodeNotRunningError, validate_action, validate_reset_options

# On Linux, importing PettingZoo sets SDL_AUDIODRIVER to a driver that silences pygame.
_saved_audio_driver = os.environ.get("SDL_AUDIODRIVER")
from pettingzoo import ParallelEnv  # noqa: E402

os.environ.pop("SDL_AUDIODRIVER", None)
if _saved_audio_driver is not None:
    os.environ["SDL_AUDIODRIVER"] = _saved_audio_driver

AgentDict = dict[str, Any]
_INTEGER_TYPES = (int, np.int64)
_MAPPING_TYPES = (dict, Mapping)  # the test for `dict` is much faster than that for the ABC


class BatchParallelEnv(ParallelEnv):
    """Each info contains `score` and `action_mask`, and `ending` on its agent's last step."""

    make_batch: ClassVar[Any]  # the game's subclass of Batch

    def __init__(self, render_mode: str | None = None, **options: Any) -> None:
        self.metadata = {
            "name": f"kiko_{self.make_batch.spec.id}_v0",
            "render_modes": RENDER_MODES,
            "render_fps": self.make_batch.spec.watching_pace,
        }
        self.render_mode = render_mode
        self._renderer = EnvRenderer(render_mode)
        self.batch = apply_user_functions(self.make_batch(1, options))
        self.possible_agents = [f"snake_{seat}" for seat in range(self.batch.seat_count)]
        self.agents: list[str] = []
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self._valid_actions = frozenset(range(self.batch.action_space.n))
        self._joint_action = np.zeros((1, self.batch.seat_count), np.int64)
        self.observation_spaces = {
            agent: deepcopy(self.batch.observation_space) for agent in self.possible_agents
        }
        self.action_spaces = {
            agent: deepcopy(self.batch.action_space) for agent in self.possible_agents
        }

    @property
    def state(self) -> Any:
        """A snapshot of the game, as in the other envs. It replaces PettingZoo's `state()`."""
        return self.batch.get_state(0)

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Discrete:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[AgentDict, AgentDict]:
        # PettingZoo's `parallel_api_test` requires that the placeholder {"options": 1} is accepted.
        validate_reset_options(options, accepted_keys=["options"])
        if seed is not None:
            self.batch.set_seeds(self.batch.all_indices, [validate_seed(seed)])
        self.batch.reset(self.batch.all_indices)
        self.agents = list(self.possible_agents)
        observations, _, _, _, infos = self._build_transition([0.0] * len(self.agents))
        return observations, infos

    def step(self, actions: Mapping[str, Any]) -> tuple[AgentDict, ...]:
        agents, joint_action = self.agents, self._joint_action
        if not agents:
            raise EpisodeNotRunningError
        if not isinstance(actions, _MAPPING_TYPES) or actions.keys() != {*agents}:
            raise ArenaError(
                f"actions must be a dict with the keys {tuple(agents)}, got {actions!r:.60}."
            )
        for agent, action in actions.items():
            if type(action) not in _INTEGER_TYPES or action not in self._valid_actions:
                action = validate_action(action, self.batch.action_space)
            joint_action[0, self._seats[agent]] = action
        return self._build_transition(self.batch.step_all(joint_action).tolist()[0])

    def render(self) -> Any:
        return self._renderer.render(self.batch.spec, self.state)

    def close(self) -> None:
        self._renderer.close()

    def _build_transition(self, seat_rewards: list[float]) -> tuple[AgentDict, ...]:
        """Return the five results of `step`, and remove the finished agents from `agents`."""
        if self.render_mode == "human":
            self.render()
        batch, first_truncation = self.batch, self.batch.first_truncation
        seat_observations = batch.get_joint_observations(batch.all_indices)
        masks = batch.get_joint_masks(batch.all_indices).view(np.int8)  # for `Discrete.sample`
        points, endings = batch.get_points().tolist()[0], batch.get_endings().tolist()[0]
        observations, rewards, terminations, truncations, infos = {}, {}, {}, {}, {}
        active_agents = []
        for agent in self.agents:  # one loop, because building the dicts dominates a step's time
            seat = self._seats[agent]
            ending = endings[seat]
            observations[agent], rewards[agent] = seat_observations[0, seat], seat_rewards[seat]
            terminations[agent] = 0 < ending < first_truncation
            truncations[agent] = ending >= first_truncation
            score = batch.convert_points(points[seat])
            infos[agent] = {"score": score, "action_mask": masks[0, seat]}
            if ending:
                infos[agent]["ending"] = batch.ending_names[ending]
            else:
                active_agents.append(agent)
        self.agents = active_agents
        return observations, rewards, terminations, truncations, infos
