"""The messages of Battlesnake's HTTP API, version 1, and their conversion from and to a state.

Every field is sent. A received message may omit the fields that have defaults.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np
from msgspec import Meta, Struct, field

from game.battlesnake.state import RULESETS, BattlesnakeState, Settings, SnakeState, infer_heading
from game.core.errors import ArenaError
from game.snake.state import Position

API_VERSION = "1"
DEFAULT_TIMEOUT_MS = 500
MAX_SHOUT_LENGTH = 256

_DEFAULT_SETTINGS = Settings()
type _Integer = Annotated[int, Meta(ge=-10_000, le=10_000)]


class Message(Struct, rename="camel"):
    pass


class Point(Message):
    x: _Integer
    y: _Integer


class Customizations(Message):
    color: str = "#888888"
    head: str = "default"
    tail: str = "default"


class Snake(Message, kw_only=True):
    id: str
    name: str = ""
    latency: str | float | None = "0"  # the protocol's is a string, but not every engine's
    health: _Integer
    body: Annotated[list[Point], Meta(min_length=1)]
    head: Point | None = None
    length: int = 0
    shout: str | None = ""
    squad: str | None = ""
    customizations: Customizations = field(default_factory=Customizations)


class Board(Message, kw_only=True):
    height: Annotated[int, Meta(ge=1, le=64)]
    width: Annotated[int, Meta(ge=1, le=64)]
    snakes: list[Snake]
    food: list[Point] = []
    hazards: list[Point] = []


class RoyaleSettings(Message):
    shrink_every_n_turns: _Integer = _DEFAULT_SETTINGS.shrink_interval


class SquadSettings(Message):
    allow_body_collisions: bool = False
    shared_elimination: bool = False
    shared_health: bool = False
    shared_length: bool = False


class RulesetSettings(Message):
    food_spawn_chance: _Integer = _DEFAULT_SETTINGS.food_spawn_chance
    minimum_food: _Integer = _DEFAULT_SETTINGS.minimum_food
    hazard_damage_per_turn: _Integer = _DEFAULT_SETTINGS.hazard_damage
    hazard_map: str = ""
    hazard_map_author: str = ""
    royale: RoyaleSettings = field(default_factory=RoyaleSettings)
    squad: SquadSettings = field(default_factory=SquadSettings)


class Ruleset(Message):
    name: str = "standard"
    version: str = "kiko-arena"
    settings: RulesetSettings = field(default_factory=RulesetSettings)


class Game(Message):
    id: str = ""
    ruleset: Ruleset = field(default_factory=Ruleset)
    map: str = "standard"
    timeout: Annotated[int, Meta(ge=0, le=2**31)] = DEFAULT_TIMEOUT_MS
    source: str = "custom"


class Request(Message, kw_only=True):
    """The body of POST /start, /move and /end."""

    game: Game = field(default_factory=Game)
    turn: Annotated[int, Meta(ge=0, le=2**30)] = 0
    board: Board
    you: Snake | None = None


class SnakeInfo(NamedTuple):
    """The fields of a `Snake` that the state does not hold."""

    name: str
    latency_ms: int = 0
    shout: str = ""
    customizations: Customizations | None = None


@contextmanager
def report_invalid_request() -> Iterator[None]:
    """Convert the errors of msgspec's parser to ArenaError."""
    try:
        yield
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise ArenaError(f"This is not a Battlesnake request: {error!s:.200}.") from None


def parse_request(request: Mapping[str, Any] | bytes | str) -> Request:
    """Return `request`, which is JSON or its parsed form, or raise ArenaError."""
    with report_invalid_request():
        if isinstance(request, bytes | str):
            return msgspec.json.decode(request, type=Request)
        return msgspec.convert(request, Request)


def parse_state(request: Request) -> BattlesnakeState:
    """Return the state of `request`, whose seats are in the order of `board.snakes`."""
    board, ruleset = request.board, request.game.ruleset
    bodies = [np.array(_parse_points(snake.body), np.int16) for snake in board.snakes]
    return BattlesnakeState(
        board.width,
        board.height,
        tuple(
            SnakeState(body, snake.health, infer_heading(body), moves=request.turn)
            for snake, body in zip(board.snakes, bodies, strict=True)
        ),
        _parse_points(board.food),
        _parse_points(board.hazards),
        request.turn,
        Settings(
            ruleset.name if ruleset.name in RULESETS else "standard",
            ruleset.settings.food_spawn_chance,
            ruleset.settings.minimum_food,
            ruleset.settings.hazard_damage_per_turn,
            ruleset.settings.royale.shrink_every_n_turns,
        ),
    )


def find_own_seat(request: Request) -> int:
    """Return the index of `request.you` in `board.snakes`, or raise ArenaError."""
    for seat, snake in enumerate(request.board.snakes):
        if request.you and snake.id == request.you.id:
            return seat
    raise ArenaError("you must be one of board.snakes.")


def build_request(
    state: BattlesnakeState,
    seat: int,
    game_id: str,
    snake_infos: Sequence[SnakeInfo],
    timeout_ms: int = DEFAULT_TIMEOUT_MS,
) -> Request:
    """Return the request that `seat` receives in `state`. `snake_infos` is indexed by seat."""
    snakes = [
        _build_snake(f"snake-{index}", snake, info)
        for index, (snake, info) in enumerate(zip(state.snakes, snake_infos, strict=True))
    ]
    settings = state.settings
    ruleset_settings = RulesetSettings(
        settings.food_spawn_chance,
        settings.minimum_food,
        settings.hazard_damage,
        royale=RoyaleSettings(settings.shrink_interval),
    )
    ruleset = Ruleset(settings.ruleset, settings=ruleset_settings)
    map_name = "royale" if settings.ruleset == "royale" else "standard"
    board = Board(
        height=state.height,
        width=state.width,
        snakes=[snakes[index] for index, snake in enumerate(state.snakes) if snake.is_alive],
        food=_build_points(state.food),
        hazards=_build_points(state.hazards),
    )
    game = Game(game_id, ruleset, map_name, timeout_ms)
    return Request(game=game, turn=state.moves, board=board, you=snakes[seat])


def format_request(state: BattlesnakeState, seat: int, game_id: str, names: Sequence[str]) -> str:
    """Return the JSON of the /move request that `seat` receives in `state`."""
    request = build_request(state, seat, game_id, [SnakeInfo(name) for name in names])
    return msgspec.json.encode(request).decode()


def _build_snake(snake_id: str, snake: SnakeState, info: SnakeInfo) -> Snake:
    body = _build_points(snake.body.tolist())
    return Snake(
        id=snake_id,
        name=info.name,
        latency=str(info.latency_ms),
        health=snake.health,
        body=body,
        head=body[0],
        length=len(body),
        shout=info.shout,
        customizations=info.customizations or Customizations(),
    )


def _build_points(positions: Iterable[Sequence[int]]) -> list[Point]:
    return [Point(x, y) for x, y in positions]


def _parse_points(points: Sequence[Point]) -> tuple[Position, ...]:
    return tuple((point.x, point.y) for point in points)
