"""The manual's snippets run, its commands parse, and its links resolve.

Blocks marked `python` or `sh` are run in a temporary directory, in the order of their page. A block
after "Save this as `FILE`:" is saved instead. Commands elsewhere open the window, take long or need
a user's data, so they are run only until their arguments are validated.
"""

import importlib
import re
import shlex
import sys
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name

import pytest
import typer.main

from arena import app
from tests.docs.pages import BLOCK, PAGES, ROOT

COMMAND = re.compile(r"^ *arena ([a-z].*)$|`arena ([a-z][^`]*)`", re.MULTILINE)


# For each command, the function that starts its work. It would also contact a URL or cluster.
WORK_FUNCTIONS = {
    "play watch versus duel edit lesson": "game.ui.app.open_window",
    "train": "agents.training.run.TrainingRun.__init__",
    "sweep": "agents.experiments.sweep.Sweep.__init__",
    "eval": "agents.evaluation.evaluate.evaluate_agent",
    "tournament": "agents.evaluation.tournament.Tournament.create.__func__",
    "grade": "agents.submissions.grader.Grader.create.__func__",
    "serve": "agents.battlesnake.server.AgentServer.__init__",
    "clone": "agents.algorithms.cloning.clone_player",
    "import": "agents.importers.formats.import_model",
    "curves": "agents.experiments.stored_curves.load_experiment",
    "compare": "game.cli.scores.run_comparison",
    "scores": "game.cli.scores.show_scores",
    "challenge": "game.cli.sharing.show_challenge",
}
# A placeholder, a missing GAME, or an agent or run that only an earlier command creates.
INCOMPLETE_COMMAND = re.compile(r"\b[A-Z]{3,}\b|^\w+$|^(train|eval) -|--(from|resume)")


def parametrize_pages(pattern, pages=PAGES):
    pages = [page for page in pages if pattern.search(page.read_text("utf-8"))]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.stem)


@parametrize_pages(BLOCK)
def test_snippets_run(page, arena, tmp_path, monkeypatch):
    if page.stem == "adding-a-game":
        pytest.skip("test_adding_a_game.py runs this page")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    for file, language, code in BLOCK.findall(page.read_text("utf-8")):
        if file:
            Path(file).write_text(code, "utf-8")
            monkeypatch.delitem(sys.modules, Path(file).stem, raising=False)  # another page's
            importlib.invalidate_caches()
        elif "parallel_env" in code and not find_spec("pettingzoo"):
            continue  # the page's other snippets do not require PettingZoo
        elif language == "python":
            exec(compile(code, page.name, "exec"), {})
        elif language == "sh":
            for line in code.splitlines():
                result = arena(*shlex.split(line, comments=True)[1:])
                assert result.status == 0, result.err


@parametrize_pages(COMMAND)
def test_every_command_and_flag_exists(page):
    commands = typer.main.get_command(app).commands
    for line in map("".join, COMMAND.findall(page.read_text("utf-8"))):
        name, *arguments = line.split()
        flags = {flag for parameter in commands[name].params for flag in parameter.opts}
        assert {argument for argument in arguments if re.match(r"--?[a-z]", argument)} <= flags | {
            "--help"
        }, line


def exit_before_work(*arguments, **keywords):
    raise SystemExit("arguments accepted")


def test_other_commands_accept_their_arguments(arena, monkeypatch, working_directory):
    for function in map(resolve_name, WORK_FUNCTIONS.values()):
        # Rebinding the name would leave the stub in any module that this test is first to import.
        monkeypatch.setattr(function, "__code__", exit_before_work.__code__)
    monkeypatch.setattr("signal.signal", lambda *arguments: None)
    manual = "\n".join(page.read_text("utf-8") for page in PAGES)
    for file, _, code in BLOCK.findall(manual):
        if file:
            Path(file).write_text(code, "utf-8")
    command_names = " ".join(WORK_FUNCTIONS).split()
    lines = {
        line.partition("  ")[0]  # a comment follows two spaces
        for line in map("".join, COMMAND.findall(BLOCK.sub("", manual)))
        if line.split()[0] in command_names
    }
    complete_lines = sorted(line for line in lines if not INCOMPLETE_COMMAND.search(line))
    assert len(complete_lines) > 60
    for index, line in enumerate(complete_lines):
        # An aborted `train` keeps the lock on its name, so each command gets a data directory.
        monkeypatch.setenv("ARENA_HOME", str(working_directory / f"home{index}"))
        result = arena(*shlex.split(line))
        assert result.status == "arguments accepted", (line, result.err)


LINK = re.compile(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)")


@parametrize_pages(LINK, [*PAGES, ROOT / "CHANGELOG.md"])
def test_links_resolve(page):
    for file, anchor in LINK.findall(page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings
            ]
