import subprocess
import sys
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from game.core.errors import ArenaError
from game.park.level_parser import parse_level
from game.park.levels import get_built_in_levels, normalize_level
from game.park.spec import PARK
from tests.support.park_boards import make_level_text

CANONICAL_TEXT = "DC...\n.R#B.\n....X\n"


def load_level_file(tmp_path, content):
    path = tmp_path / "my park.txt"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return PARK.rules({"level": str(path)})["level"]


@pytest.mark.parametrize(
    "text",
    [
        CANONICAL_TEXT.rstrip(),
        CANONICAL_TEXT.lower(),
        "\ufeff" + CANONICAL_TEXT.replace("\n", "\r\n"),
        CANONICAL_TEXT.replace("\n", "\r"),
        "\n\n  " + CANONICAL_TEXT.replace("\n", " \t\n\n  "),
        " ".join(CANONICAL_TEXT),
        "\t".join(CANONICAL_TEXT),
        "\xa0".join(CANONICAL_TEXT),
        CANONICAL_TEXT.replace("...", "…"),
        "My first park\n=============\n\n" + CANONICAL_TEXT,
        "# level 2\n" + CANONICAL_TEXT,
        "Box\n" + CANONICAL_TEXT,
        "Maple\n" + CANONICAL_TEXT,
        CANONICAL_TEXT + "\nD is Kiko, and C is Kay.\n",
        "Park\n-----\n" + CANONICAL_TEXT,
        "Title\n#####\n\n" + CANONICAL_TEXT,
        "My first park\n#############\n" + CANONICAL_TEXT,
        "## Bob's park, 2027\n" + CANONICAL_TEXT,
        CANONICAL_TEXT + "B <- bone\n# = hedge\n(D: Kiko)\nMind the box.\n",
        CANONICAL_TEXT.replace("....X", "....X  <- the exit"),
        CANONICAL_TEXT.replace("\n", " // a row\n"),
    ],
)
def test_formatting_variants_normalize_to_canonical_text(tmp_path, text):
    assert load_level_file(tmp_path, text) == CANONICAL_TEXT


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "shows no park"),
        ("Just a title\n", "shows no park"),
        ("Title\n\nD..\n.?.\n..X", "line 4: '?' is not part"),
        ("..O\nD..\n..X", "line 1: 'O' is not part"),
        ("ooo.\nD...\n...X", "line 1: 'O' is not part"),
        ("D..\n..X\n.0", "line 3: '0' is not part"),
        ("00B00\nD.B.X\n.R...", "line 1: '0' is not part"),
        ("D.B.X\n.R...\n00B00", "line 3: '0' is not part"),
        ("D.B.X\n.R...\n00000", "line 3: '0' is not part"),
        ("D.B.X\n.R...\n-----", "line 3: '-' is not part"),
        ("D.B.X\n.R...\nooBoo", "line 3: 'O' is not part"),
        ("D.B.X\n.R...\n0 0 B 0 0", "line 3: '0' is not part"),
        ("BBBN\nD.B.X\n.R...", "line 1: 'N' is not part"),
        ("D.X\n.R.\nBBBN", "line 3: 'N' is not part"),
        ("D.B.X\n.R...\nB.B.B then more bonus bones", "line 3: 'T' is not part"),
        ("D.B.X\n.R...\nB . B . B with extra bonus bones", "line 3: 'W' is not part"),
        ("D.B.X\n.R...\nthe last line: B.B.B", "line 3: 'T' is not part"),
        ("Title\n#####\nD.B.X\n.R...", "line 2: this may be the title's underline"),
        ("Title\n\n#####\n\nD.B.X\n.R...", "line 3: this may be the title's underline"),
        ("D..\n....\n..X", "line 2: this row has 4 cells, but line 1 has 3"),
        ("#D  #\n#  X#", "line 1: a gap"),
        ("D..\n.D.\n..X", "line 2: a second Kiko"),
        ("DCC\n..X", "line 1: a second Kay"),
        ("DX.\n..X", "line 2: a second exit"),
        ("..X", "has no Kiko"),
        ("D..", "has no exit"),
        ("D" + "." * 31 + "X", "line 1: the park is too large"),
        ("D\n" + ".\n" * 31 + "X", "line 33: the park is too large"),
        ("." * 200_000, "too large"),
        (CANONICAL_TEXT.encode("utf-16"), "not UTF-8"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_invalid_file_error_names_path_and_cause(tmp_path, text, message):
    with pytest.raises(ArenaError) as error:
        load_level_file(tmp_path, text)
    assert "my park.txt" in str(error.value)
    assert message in str(error.value)


@pytest.mark.parametrize(
    "diagram",
    [
        pytest.param("D#X", id="hedge"),
        pytest.param("DRX", id="robot with no diagonal neighbor"),
        pytest.param("DCX", id="Kay blocks the only path"),
        pytest.param("D#.. #..X", id="diagonal gap without a robot"),
        pytest.param("D.#......." + " ..#......." * 8 + " ..#......X", id="beyond solver limits"),
    ],
)
def test_level_with_unreachable_exit_is_rejected(diagram):
    with pytest.raises(ArenaError, match="no way out"):
        PARK.rules({"level": make_level_text(diagram)})


@pytest.mark.parametrize(
    "diagram",
    [
        "D#.. #R.X",
        "DCX #.#",
        "##C DR. #X#",
        "D#........ #R........" + " .........." * 7 + " .........X",
    ],
)
def test_level_with_a_single_path_is_accepted(diagram):
    assert normalize_level(make_level_text(diagram)) == make_level_text(diagram)


@pytest.mark.parametrize("diagram", ["D#X .#.", "D.#......." + " ..#......." * 8 + " ..#......X"])
def test_reachability_check_uses_wrap(diagram):
    level = make_level_text(diagram)
    for resolve_options in (PARK.rules, PARK.resolve_stored_rules, PARK.resolve_options):
        assert resolve_options({"level": level, "wrap": True})["level"] == level
        with pytest.raises(ArenaError, match="no way out with wrap=false"):
            resolve_options({"level": level})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("D.B.X\n.R...\nB.B.B  <- bonus bones\n", "D.B.X .R... B.B.B"),
        ("Title\n#####\n#D.X#\n#####\n", "##### #D.X# #####"),
        ("Title\n\n#####\nD...X\n", "##### D...X"),
    ],
)
def test_first_and_last_rows_are_preserved(text, expected):
    assert str(parse_level(text)).split() == expected.split()


@settings(max_examples=200)
@given(st.integers(1, 6), st.integers(2, 6), st.data())
def test_stored_rows_round_trip(width, height, data):
    size = width * height - 2
    cells = data.draw(st.lists(st.sampled_from(".#BR"), min_size=size, max_size=size))
    symbols = "".join(data.draw(st.permutations([*cells, "D", "X"])))
    rows = "\n".join(symbols[start : start + width] for start in range(0, len(symbols), width))
    assert str(parse_level(f"{rows}\n")) == rows


def test_built_in_level_normalizes_to_its_name(tmp_path):
    assert load_level_file(tmp_path, get_built_in_levels()["classic"].lower()) == "classic"
    assert PARK.rules({"level": " Classic "})["level"] == "classic"


@pytest.mark.parametrize("name", ["clasic", "", ".", "x" * 5000, "\0", "~nobody-at-all/park", 5])
def test_unknown_name_error_lists_levels(name):
    with pytest.raises(ArenaError, match=r"No level .* classic"):
        PARK.rules({"level": name})


def test_built_in_levels_and_campaign_do_not_import_numba():
    code = (
        "import sys, agents.park; from game.park.spec import PARK;"
        "from game.park.campaign import get_campaign_levels;"
        "[(PARK.rules(level.rules), level.start_state) for level in get_campaign_levels()];"
        "assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@st.composite
def generate_mutated_text(draw):
    text = draw(st.sampled_from([CANONICAL_TEXT, get_built_in_levels()["open-the-door"]]))
    for _ in range(draw(st.integers(0, 3))):
        index, deleted_count = draw(st.integers(0, len(text))), draw(st.integers(0, 2))
        text = (
            text[:index]
            + draw(st.text("DCRBX.# \n\rßx…\0é", max_size=2))
            + text[index + deleted_count :]
        )
    return text


@settings(max_examples=300)
@given(generate_mutated_text() | st.text())
def test_any_text_yields_a_level_or_a_one_line_error(text):
    try:
        level = normalize_level(text)
    except ArenaError as error:
        assert "\n" not in str(error)
    else:
        assert normalize_level(level) == level
        with suppress(KeyError):
            level = get_built_in_levels()[level]
        assert level == "random" or f"{parse_level(level)}\n" == level
