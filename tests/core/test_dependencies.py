import re
import shlex
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from game.core.errors import ArenaError
from game.runtime import extras

ROOT = Path(__file__).resolve().parents[2]
METADATA = """\
Name: kiko-arena
Version: 1
Requires-Dist: numpy>=2
Requires-Dist: pettingzoo>=1; python_version >= '3'
Requires-Dist: torch>=2; extra == 'train'
Requires-Dist: onnx>=1.24; extra == 'onnx'
Requires-Dist: onnxruntime>=1.32; (python_version < '3') and extra == 'onnx'
"""


def test_every_third_party_import_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    optional = project["optional-dependencies"]
    lines = project["dependencies"] + optional["train"] + optional["cluster"] + optional["onnx"]
    declared = {canonicalize_name(Requirement(line).name) for line in lines}
    paths = [ROOT / "arena.py", *ROOT.glob("game/**/*.py"), *ROOT.glob("agents/**/*.py")]
    source = "\n".join(path.read_text("utf-8") for path in paths)
    matches = re.findall(
        r"(?m)^ *(?:from (\w+)[\w.]* import |import (\w+)[\w.]*(?: as |$))", source
    )
    modules = set(map("".join, matches)) - sys.stdlib_module_names - {"game", "agents"}
    distributions = packages_distributions()
    assert "numpy" in modules
    for module in modules:
        assert declared & set(map(canonicalize_name, distributions.get(module, [module]))), module


@pytest.mark.skipif(sys.platform == "win32", reason="parses POSIX quoting")
@pytest.mark.parametrize("has_pip", [True, False])
@pytest.mark.parametrize("is_clone", [True, False])
def test_the_install_command_fits_the_installation(monkeypatch, tmp_path, has_pip, is_clone):
    root = tmp_path / "My Games"
    if not is_clone:
        (metadata_directory := root / "kiko_arena-1.dist-info").mkdir(parents=True)
        (metadata_directory / "METADATA").write_text(METADATA)
    monkeypatch.setattr(extras, "_PACKAGE_ROOT", root)
    monkeypatch.setattr(extras, "find_spec", lambda name: has_pip and name == "pip")
    with pytest.raises(ArenaError, match="Export needs the onnx extra") as error:
        extras.require_extra("onnx", "Export", "onnx")
    pip = [sys.executable, "-m", "pip", "install"]
    uv = ["uv", "pip", "install", "--python", sys.executable]
    assert shlex.split(str(error.value).partition("Run: ")[2]) == [
        *(pip if has_pip else uv),
        *(["-e", f"{root}[onnx]"] if is_clone else ["onnx>=1.24"]),
    ]


def test_no_command_is_given_for_a_library_without_a_build(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    with monkeypatch.context() as patch, pytest.raises(ArenaError, match=r"on Python 3\.14\.$"):
        patch.setattr(sys, "version_info", (3, 15))
        extras.require_extra("onnx", "An ONNX agent", "onnx", "onnxruntime")
