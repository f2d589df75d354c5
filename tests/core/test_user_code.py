"""The store of users' code, and its rule that only named code runs."""

import hashlib
import pickle
import subprocess
import sys
from pathlib import Path

import gymnasium
import pytest

from game.core.errors import ArenaError
from game.runtime import user_code
from game.runtime.imports import find_imported_files
from game.runtime.user_code import MissingCodeError, UserCodeError, load_code, store_code


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_file(name, text):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path


def test_a_reference_keeps_its_version_of_the_file():
    path = write_file("my work/my.v2.py", "def get_value(): return 1\n")
    reference = store_code(f"{path}:get_value")
    assert reference == f"my.v2.py:get_value@{hashlib.sha256(path.read_bytes()).hexdigest()}"
    write_file(path, "def get_value(): return 2\n")
    assert load_code(store_code(f"{path}:get_value"))() == 2
    path.unlink()
    assert load_code(reference)() == 1


def test_siblings_with_equal_names_stay_separate():
    references = []
    for value in (1, 2):
        write_file(f"{value}/helpers.py", f"VALUE = {value}")
        write_file(f"{value}/tools/scale.py", "from helpers import VALUE\nSCALED = 10 * VALUE")
        source = "def get_value():\n    import tools.scale\n    return tools.scale.SCALED"
        references.append(store_code(f"{write_file(f'{value}/my.py', source)}:get_value"))
    write_file("1/helpers.py", "VALUE = 3")
    assert [load_code(reference)() for reference in references] == [10, 20]
    assert "helpers" not in sys.modules


def test_a_file_in_the_clone_does_not_copy_the_project():
    script_path = Path(__file__).parents[2] / "arena.py"
    assert find_imported_files(script_path) == {script_path}


def test_a_reference_from_elsewhere_needs_trust():
    source = b"def get_value(): return 'trusted'\n"
    reference = f"my.py:get_value@{hashlib.sha256(source).hexdigest()}"
    Path("my.py").write_bytes(source)
    with pytest.raises(MissingCodeError, match=r"arena trust my\.py"):
        load_code(reference)
    user_code.store_file(Path("my.py").rename("my (1).py"))
    assert load_code(reference)() == "trusted"


def test_a_modified_copy_is_refused_until_it_is_stored_again():
    reference = store_code(f"{write_file('my.py', 'def get_value(): return 4')}:get_value")
    user_code.find_code_file(reference).write_text("def get_value(): return 5")
    with pytest.raises(MissingCodeError):
        load_code(reference)
    user_code.store_file("my.py")
    assert load_code(reference)() == 4


def test_an_installed_name_also_needs_trust(monkeypatch, tmp_path):
    reference = store_code("gymnasium.wrappers:FlattenObservation")
    assert load_code(reference) is gymnasium.wrappers.FlattenObservation
    monkeypatch.setenv("ARENA_HOME", str(tmp_path / "other"))
    with pytest.raises(MissingCodeError, match=r"trust gymnasium\.wrappers:FlattenObservation"):
        load_code(reference)


def test_packed_code_and_pickles_work_in_another_process(monkeypatch, tmp_path):
    write_file("helpers.py", "VALUE = 6")
    write_file("my.py", "import helpers\ndef get_value(): return helpers.VALUE")
    reference = store_code("my.py:get_value")
    packed_code = user_code.pack_code([reference, "features", None])
    pickled_function = pickle.dumps(load_code(reference))
    monkeypatch.setenv("ARENA_HOME", str(tmp_path / "worker"))
    user_code.unpack_code(packed_code)
    program = "import game, pickle, sys; print(pickle.load(sys.stdin.buffer)())"
    assert (
        subprocess.check_output([sys.executable, "-c", program], input=pickled_function)[0:1]
        == b"6"
    )


def test_source_directory_locates_data_files():
    write_file("env/map.txt", "SFG")
    source = "import pathlib\ndef read_map(): return pathlib.Path(__file__).with_name('map.txt')"
    reference = store_code(f"{write_file('env/my.py', source)}:read_map", Path("env"))
    assert load_code(reference)().read_text() == "SFG"


@pytest.mark.parametrize(
    ("code_name", "expected_text"),
    [
        ("my.py", "FILE.py:NAME"),
        ("my:get_value", "as my.py:get_value"),
        ("absent.py:get_value", "no file absent.py"),
        ("my.py:get_valeu", "no function or class get_valeu. It defines: get_value."),
    ],
)
def test_a_wrong_name_is_refused(code_name, expected_text, capsys):
    write_file("my.py", "from os import getcwd\nprint('loading')\ndef get_value(): pass")
    with pytest.raises(ArenaError, match=expected_text):
        store_code(code_name)
    assert not capsys.readouterr().out


@pytest.mark.parametrize("line", ["1 / 0", "def get_value(:", "raise SystemExit(2)"])
def test_an_import_error_shows_only_the_users_traceback(line):
    write_file("my.py", f"\n{line}\n")
    with pytest.raises(UserCodeError, match=r"Importing my\.py raised") as caught:
        store_code("my.py:get_value")
    error = pickle.loads(pickle.dumps(caught.value))
    assert 'File "my.py", line 2' in error.__notes__[0]
    assert error.__notes__[0].count("File ") == 1
