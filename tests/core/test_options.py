import numpy as np
import pytest

from game.core.errors import ArenaError
from game.core.options import parse_pairs
from game.park.spec import PARK
from game.snake.spec import SNAKE


@pytest.mark.parametrize(
    ("spec", "name", "raw_value", "expected"),
    [
        (SNAKE, "size", " 20 ", 20),
        (SNAKE, "size", np.int64(8), 8),
        (SNAKE, "moves", "None", None),
        (SNAKE, "observation", " Grid", "grid"),
        (SNAKE, "death_reward", -10, -10.0),
        (PARK, "wrap", "True", True),
        (PARK, "wrap", "no", False),
        (PARK, "wrap", np.True_, True),
        (PARK, "level", "Random", "random"),
    ],
)
def test_values_are_parsed_from_text_and_numpy_types(spec, name, raw_value, expected):
    value = spec.resolve_options({name: raw_value})[name]
    assert (value, type(value)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("name", "raw_value"),
    [
        *(("size", value) for value in (5, 65, "big", 12.5, True, None, "", [12])),
        ("moves", 0),
        ("observation", "pixels"),
        ("observation", 3),
        ("apple_reward", "nan"),
    ],
)
def test_an_invalid_value_is_refused_by_name(name, raw_value):
    with pytest.raises(ArenaError, match=f"{name} must be"):
        SNAKE.resolve_options({name: raw_value})


@pytest.mark.parametrize("level", [3, None, ["DX"], "levels/mine.txt"])
def test_stored_rules_accept_a_level_only_as_text(level):
    with pytest.raises(ArenaError):
        PARK.resolve_stored_rules({"level": level})


def test_the_unit_of_a_score_of_one_is_singular():
    assert [SNAKE.get_score_unit(score) for score in (0, 1, 2)] == ["apples", "apple", "apples"]
    assert PARK.get_score_unit(1.0) == "points"


def test_key_value_pairs_are_parsed():
    assert parse_pairs(["Size = 8", "mix=size=8"]) == {"size": "8", "mix": "size=8"}
    with pytest.raises(ArenaError, match="key=value"):
        parse_pairs(["size"])
