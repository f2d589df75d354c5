"""Q-tables, in the forms in which students save them."""

import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import agents
from tests.support.rollouts import evaluate_actions, record_actions

pytestmark = pytest.mark.usefixtures("no_workers", "working_directory")

LAKE = np.random.default_rng(0).normal(size=(16, 4)).round(3)
LAKE[0] = [0.1, 0.5, 0.5, 0.2]  # a tie
LAKE[1] = [1, 1, 1 + 1e-12, 1]  # a tie only in float32
LAKE[5] = 0
BLACKJACK = np.random.default_rng(1).normal(size=(32, 11, 2, 2))


def format_rows(rows, delimiter=",", header=None):
    return "\n".join([*filter(None, [header]), *(delimiter.join(map(str, row)) for row in rows)])


ROWS = LAKE.tolist()
INDEXED_ROWS = [[state, *row] for state, row in enumerate(ROWS)]
PAIRS = [(state, action, q) for state, row in enumerate(ROWS) for action, q in enumerate(row)]
LAKE_FILES = {
    "savetxt.csv": format_rows([[f"{q:.18e}" for q in row] for row in ROWS], " ", "# a b c d"),
    "commas.csv": format_rows(ROWS, ", "),
    "pandas.csv": format_rows(INDEXED_ROWS, ",", ",0,1,2,3"),
    "pandas-no-index.csv": format_rows(ROWS, ",", "0,1,2,3"),
    "pandas-no-header.csv": format_rows(INDEXED_ROWS),
    "pandas-two-indices.csv": format_rows(
        [[index, *row] for index, row in enumerate(INDEXED_ROWS[::-1])], ",", ",state,0,1,2,3"
    ),
    "reordered.csv": format_rows([row[::-1] for row in ROWS], ",", "a,b,c,d").replace(
        "a,b,c,d", "3,2,1,0"
    ),
    "named.csv": format_rows(INDEXED_ROWS[::-1], "\t", "State\tLeft\tDown\tRight\tUp"),
    "excel.CSV": "\ufeffsep=;\r\n" + format_rows(ROWS, ";").replace(".", ",") + "\r\n;;;\r\n",
    "long.csv": format_rows(PAIRS, ",", "state,action,value"),
    "lists.json": json.dumps(ROWS),
    "wrapped.json": json.dumps({"epsilon": 0.1, "q_table": ROWS, "rewards": [1, 2]}),
    "sparse.json": json.dumps({f"np.int64({s})": row for s, row in enumerate(ROWS) if s != 5}),
    "nested.json": json.dumps({s: dict(enumerate(row)) for s, row in enumerate(ROWS)}),
    "columns.json": json.dumps({a: dict(enumerate(q)) for a, q in enumerate(LAKE.T.tolist())}),
    "split.json": json.dumps({"columns": [0, 1, 2, 3], "index": [*range(16)], "data": ROWS}),
    "pairs.json": json.dumps({str((state, action)): q for state, action, q in PAIRS}),
}


def import_table(arena, game, file_name, *flags):
    result = arena("import", game, file_name, "--name", "table", *flags)
    assert result.status == 0, result.err
    return result


@pytest.mark.parametrize("file_name", LAKE_FILES)
def test_each_text_layout_gives_the_same_greedy_actions(arena, file_name):
    Path(file_name).write_text(LAKE_FILES[file_name], "utf-8")
    import_table(arena, "frozenlake", file_name)
    actions = agents.load("frozenlake", "table").policy.predict(np.arange(16)).actions
    assert actions.tolist() == LAKE.argmax(axis=1).tolist()


@pytest.mark.parametrize("game", ["frozenlake", "gym:FrozenLake-v1"])
def test_a_table_plays_the_argmax_of_its_row(arena, game):
    np.save("q.npy", np.asfortranarray(LAKE))
    import_table(arena, game, "q.npy")
    expected = record_actions(gymnasium.make("FrozenLake-v1"), lambda state: LAKE[state].argmax())
    assert evaluate_actions(arena, game, "table") == expected


def test_the_map_is_inferred_from_the_row_count(arena):
    np.save("q.npy", np.zeros((64, 4), np.int32))
    assert "-o map_name=8x8" in import_table(arena, "frozenlake", "q.npy").out


@pytest.mark.parametrize("file_name", ["q.npy", "flat.csv", "keys.csv", "columns.csv", "q.json"])
def test_blackjack_states_are_tuples(arena, file_name):
    rows = {(s, d, bool(a)): BLACKJACK[s, d, a].tolist() for s, d, a in np.ndindex(32, 11, 2)}
    np.save("q.npy", BLACKJACK)
    np.savetxt("flat.csv", BLACKJACK.reshape(-1, 2), delimiter=",")
    Path("keys.csv").write_text(format_rows([[f'"{key}"', *row] for key, row in rows.items()]))
    Path("columns.csv").write_text(format_rows([[*key, *row] for key, row in rows.items()]))
    Path("q.json").write_text(json.dumps({str(key): row for key, row in rows.items()}))
    import_table(arena, "gym:Blackjack-v1", file_name)
    expected = record_actions(gymnasium.make("Blackjack-v1"), lambda s: BLACKJACK[s].argmax())
    assert evaluate_actions(arena, "gym:Blackjack-v1", "table") == expected


def test_an_observation_function_indexes_the_table(arena):
    Path("my.py").write_text(
        "def discretize(state):\n    return [int(state.angle > 0), int(state.spin > 0)]\n"
    )
    table = np.array([[[1, 0], [0, 1]], [[1, 0], [0, 1]]])
    np.save("q.npy", table)
    import_table(arena, "cartpole", "q.npy", "--observation", "my.py:discretize")
    expected = record_actions(gymnasium.make("CartPole-v1"), lambda o: int(o[3] > 0), episodes=3)
    assert evaluate_actions(arena, "cartpole", "table", episodes=3) == expected


def test_snake_controls_are_inferred_from_the_column_count(arena):
    Path("my.py").write_text("def get_state(state):\n    return len(state.body) % 2\n")
    Path("q.csv").write_text(",0,1,2\n0,0.5,0.1,0.2\n1,0.0,0.3,0.1\n")
    result = import_table(arena, "snake", "q.csv", "--observation", "my.py:get_state")
    assert "controls=relative" in result.out


class CreatesFile:
    def __reduce__(self):
        return open, ("unpickled", "w")


@pytest.mark.parametrize(
    ("game", "file_name", "content", "expected_message"),
    [
        ("frozenlake", "q.npy", np.array({0: CreatesFile()}), "pickled Python objects"),
        ("frozenlake", "q.pkl", "", "is a pickle"),
        ("frozenlake", "q.npy", "not an array", "not written by np.save"),
        ("frozenlake", "q.npy", LAKE.T, "shape (4, 16), but frozenlake has Discrete(16)"),
        ("frozenlake", "q.npy", LAKE * np.nan, "contains NaN"),
        ("frozenlake", "q.npy", LAKE.astype(str), "are real numbers"),
        ("cartpole", "q.npy", np.zeros((3, 3, 3, 3, 2)), "--observation"),
        ("frozenlake", "q.csv", "", "is empty"),
        ("frozenlake", "q.csv", "1.5,2,3,4\n1,2,3", "different lengths"),
        ("frozenlake", "q.csv", "0,1,2,3\n" + "1,0,0,0\n" * 15, "is ambiguous"),
        ("frozenlake", "q.csv", format_rows(row[:4] for row in INDEXED_ROWS), "Discrete(4)"),
        ("frozenlake", "q.csv", "0.0,1,2,3,4\n" * 16, "lists the key (0,) twice"),
        ("frozenlake", "q.json", "[[1, 2", "not valid JSON"),
        ("frozenlake", "q.json", '{"0": [1, 2, 3, null]}', "where Q-values are expected"),
        ("frozenlake", "q.json", '{"99": [1, 2, 3, 4]}', "such as 99"),
        ("frozenlake", "q.json", '{"0": {"up": 1}}', "'up', which is not an integer"),
        ("frozenlake", "q.json", '{"0": 1, "1": 2}', "one number for each state"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_bad_table_is_refused_with_the_cause(arena, game, file_name, content, expected_message):
    if isinstance(content, str):
        Path(file_name).write_text(content)
    else:
        np.save(file_name, content)
    result = arena("import", game, file_name, "--name", "table")
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert expected_message in result.err
    assert not Path("unpickled").exists() and not [*Path().rglob("table.safetensors")]


@pytest.mark.parametrize(
    "flags", ["--frame-stack 2", "--vecnormalize v.pkl", "--features-extractor my.py:Net"]
)
def test_sb3_flags_are_refused(arena, flags):
    np.save("q.npy", LAKE)
    result = arena("import", "frozenlake", "q.npy", "--name", "table", *flags.split())
    assert result.status == 2 and f"{flags.split()[0]} applies only to an SB3 zip" in result.err
