"""Keys, captions and paces for Gymnasium's own envs and Minigrid. It does not import pygame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import gymnasium
from gymnasium.spaces import Box

from game.core.spec import TURN_BASED_PACE
from game.draw.key_layout import Command

_MAX_NORMAL_RATE = 30  # the fast pace doubles it, and the window draws 60 frames per second
_MAX_TURN_BASED_FRAME_RATE = 10  # grid worlds declare a `render_fps` of 4 to 10
_TURN_BASED_WATCHING_RATE = 4


@dataclass(frozen=True)
class Preset:
    goal: str
    step_rates: tuple[float, ...]  # slow, normal and fast, in Hz; empty if turn-based
    discrete_commands: Sequence[Command] = ()
    idle_actions: tuple[int, ...] = (0,)  # of a Discrete space
    idle_caption: str = ""  # names the idle action, if no command plays it
    box_commands: Sequence[Command] = ()
    component_names: Sequence[str] = ()  # of a Box action
    observation_names: Sequence[str] = ()


def _bind_actions(group: str = "", /, **actions: tuple[int, str]) -> list[Command]:
    """Return a command for each `key=(action, caption)`."""
    return [Command(text, (key,), value, group=group) for key, (value, text) in actions.items()]


def _bind_component(index: int, group: str = "", /, **values: tuple[float, str]) -> list[Command]:
    """Return a command for each `key=(value, caption)` of the action's component `index`."""
    return [Command(text, (key,), value, index, group) for key, (value, text) in values.items()]


def _bind_directions(group: str, *, left: int, up: int, down: int, right: int) -> list[Command]:
    actions = {"left": left, "up": up, "down": down, "right": right}
    return [Command(key.capitalize(), (key,), value, group=group) for key, value in actions.items()]


_MOUNTAIN_CAR = Preset(
    "Rock back and forth to gain speed, and reach the flag.",
    (12, 20, 30),
    _bind_actions("Hold to drive", left=(0, "Drive left"), right=(2, "Drive right")),
    idle_actions=(1,),
    idle_caption="Coast",
    box_commands=_bind_component(
        0, "Hold to drive", left=(-1, "Drive left"), right=(1, "Drive right")
    ),
    component_names=("Force",),
    observation_names=("Position", "Velocity"),
)

# By the top-level package and the name of the env's class, or of one of its base classes.
_PRESETS: Mapping[tuple[str, str], Preset] = {
    ("gymnasium", "CartPoleEnv"): Preset(
        "Keep the pole upright and the cart on the track.",
        (6, 10, 20),
        _bind_actions("Hold to push", left=(0, "Push left"), right=(1, "Push right")),
        idle_actions=(0, 1),
        observation_names=("Cart position", "Cart speed", "Pole angle", "Pole spin"),
    ),
    ("gymnasium", "MountainCarEnv"): _MOUNTAIN_CAR,
    ("gymnasium", "Continuous_MountainCarEnv"): _MOUNTAIN_CAR,
    ("gymnasium", "AcrobotEnv"): Preset(
        "Swing the free end above the line, in as few moves as you can.",
        (5, 8, 15),
        _bind_actions("Hold to swing", left=(0, "Swing left"), right=(2, "Swing right")),
        idle_actions=(1,),
        idle_caption="No torque",
        observation_names=("cos θ1", "sin θ1", "cos θ2", "sin θ2", "Spin of θ1", "Spin of θ2"),
    ),
    ("gymnasium", "PendulumEnv"): Preset(
        "Swing the pendulum up, and balance it there.",
        (6, 12, 20),
        box_commands=_bind_component(
            0, "Hold to turn", left=(2, "Anticlockwise"), right=(-2, "Clockwise")
        ),
        component_names=("Torque",),
        observation_names=("cos θ", "sin θ", "Spin"),
    ),
    ("gymnasium", "FrozenLakeEnv"): Preset(
        "Reach the goal and avoid the holes. Slippery ice can send you sideways.",
        (),
        _bind_directions("Walk", left=0, up=3, down=1, right=2),
    ),
    ("gymnasium", "CliffWalkingEnv"): Preset(
        "Reach the goal in few moves. A fall from the cliff costs 100.",
        (),
        _bind_directions("Walk", left=3, up=0, down=2, right=1),
    ),
    ("gymnasium", "TaxiEnv"): Preset(
        "Pick up the passenger, and drop them off at the building.",
        (),
        _bind_directions("Drive", left=3, up=1, down=0, right=2)
        + _bind_actions(space=(4, "Pick up"), e=(5, "Drop off")),
    ),
    ("gymnasium", "BlackjackEnv"): Preset(
        "Get closer to 21 than the dealer, without going over.",
        (),
        _bind_actions(up=(1, "Hit"), down=(0, "Stick")),
    ),
    ("gymnasium", "LunarLander"): Preset(
        "Land gently between the flags.",
        (15, 25, 50),
        _bind_actions(up=(2, "Main engine"))
        + _bind_actions("Tilt", left=(1, "Tilt left"), right=(3, "Tilt right")),
        idle_caption="No engine",
        box_commands=_bind_component(0, up=(1, "Main engine"))
        + _bind_component(1, "Tilt", left=(-1, "Tilt left"), right=(1, "Tilt right")),
        component_names=("Main engine", "Side engines"),
        observation_names=(
            *("x", "y", "x velocity", "y velocity"),
            *("Angle", "Spin", "Left leg down", "Right leg down"),
        ),
    ),
    ("gymnasium", "CarRacing"): Preset(
        "Drive one lap, quickly and on the road.",
        (15, 30, 50),
        _bind_actions("Steer", left=(2, "Steer left"), right=(1, "Steer right"))
        + _bind_actions(up=(3, "Accelerate"), down=(4, "Brake")),
        idle_caption="Coast",
        box_commands=_bind_component(
            0, "Steer", left=(-0.6, "Steer left"), right=(0.6, "Steer right")
        )
        + _bind_component(1, up=(0.5, "Accelerate"))
        + _bind_component(2, down=(0.8, "Brake")),
        component_names=("Steering", "Throttle", "Brake"),
    ),
    ("gymnasium", "BipedalWalker"): Preset(
        "Walk to the right, without letting the hull touch the ground.",
        (12, 25, 50),
        box_commands=_bind_component(0, "Leg 1", a=(-1, "Hip 1 back"), d=(1, "Hip 1 forward"))
        + _bind_component(1, "Leg 1", w=(-1, "Bend knee 1"), s=(1, "Extend knee 1"))
        + _bind_component(2, "Leg 2", left=(-1, "Hip 2 back"), right=(1, "Hip 2 forward"))
        + _bind_component(3, "Leg 2", up=(-1, "Bend knee 2"), down=(1, "Extend knee 2")),
        component_names=("Hip 1", "Knee 1", "Hip 2", "Knee 2"),
    ),
    ("minigrid", "MiniGridEnv"): Preset(
        "Complete the mission in as few moves as you can.",
        (),
        _bind_actions("Move", left=(0, "Turn left"), right=(1, "Turn right"), up=(2, "Forward"))
        + _bind_actions(space=(5, "Open"))
        + _bind_actions("Pick up, drop", e=(3, "Pick up"), q=(4, "Drop"))
        + _bind_actions(f=(6, "Done")),
    ),
}


def find_preset(env: gymnasium.Env) -> Preset | None:
    names = ((c.__module__.partition(".")[0], c.__name__) for c in type(env.unwrapped).__mro__)
    return next((_PRESETS[name] for name in names if name in _PRESETS), None)


def get_preset_fields(env: gymnasium.Env) -> dict[str, Any]:
    """Return the GameSpec fields that describe how people play `env`."""
    frame_rate = env.metadata.get("render_fps")
    frame_rate = frame_rate if isinstance(frame_rate, int | float) and frame_rate > 0 else None
    if preset := find_preset(env):
        paces = dict(zip(("slow", "normal", "fast"), preset.step_rates, strict=False))
        watching_pace = frame_rate if paces and frame_rate else _TURN_BASED_WATCHING_RATE
        return {"goal": preset.goal, "paces": paces, "watching_pace": watching_pace}
    frame_rate = frame_rate or (20 if isinstance(env.action_space, Box) else 4)
    rate = min(frame_rate, _MAX_NORMAL_RATE)
    return {
        "paces": {TURN_BASED_PACE: frame_rate, "slow": rate / 2, "normal": rate, "fast": rate * 2},
        "default_pace": TURN_BASED_PACE if frame_rate <= _MAX_TURN_BASED_FRAME_RATE else "normal",
        "watching_pace": frame_rate,
    }
