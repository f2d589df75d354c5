"""docs/python.md lists existing names with their real signatures, and all that the manual imports.

A name is a code span in the first column of a table. `Class.member` refers to an earlier row.
"""

import ast
import inspect
import re
import sys
from annotationlib import Format
from pkgutil import resolve_name

import gymnasium

from tests.docs.pages import BLOCK, PAGES, ROOT

REFERENCE = (ROOT / "docs" / "python.md").read_text("utf-8")
ENTRIES = [  # (name, parenthesized parameter list or "")
    entry
    for first_cell in re.findall(r"^\| (`.*?`) \|", REFERENCE, re.MULTILINE)
    for entry in re.findall(r"`([\w.]+)([^`]*)`", first_cell)
]


def get_parameters(function):
    signature = inspect.signature(function, annotation_format=Format.STRING)
    return [parameter for parameter in signature.parameters.values() if parameter.name != "self"]


def assert_signature_matches(name, function, parameter_list):
    """Compare names, kinds and defaults. The documented default `...` matches any default."""
    namespace = vars(sys.modules[function.__module__]).copy()
    documented = get_parameters(eval(f"lambda {parameter_list[1:-1]}: None", namespace))
    actual = get_parameters(function)
    assert [(p.name, p.kind) for p in documented] == [(p.name, p.kind) for p in actual], name
    for documented_parameter, parameter in zip(documented, actual, strict=True):
        if documented_parameter.default is ...:
            assert parameter.default is not parameter.empty, name
        else:
            assert documented_parameter.default == parameter.default, name


def test_names_exist_with_the_documented_signatures():
    assert len(ENTRIES) > 100
    values_by_short_name = {}
    for name, parameter_list in ENTRIES:
        owner_name, _, short_name = name.rpartition(".")
        if owner := values_by_short_name.get(owner_name):
            is_field = short_name in inspect.get_annotations(owner, format=Format.STRING)
            value = None if is_field else getattr(owner, short_name)
        else:
            value = values_by_short_name[short_name] = resolve_name(name)
        if parameter_list:
            assert_signature_matches(name, value, parameter_list)


def test_env_ids_are_registered():
    resolve_name("game")
    env_ids = re.findall(r"^\| (Arena/\S+) \|", REFERENCE, re.MULTILINE)
    assert env_ids and set(env_ids) <= gymnasium.registry.keys()


def test_every_name_that_a_snippet_imports_is_listed():
    imported_names = {
        f"{node.module}.{alias.name}"
        for page in PAGES
        for _, language, code in BLOCK.findall(page.read_text("utf-8"))
        if language == "python"
        for node in ast.walk(ast.parse(code))
        if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] in ("game", "agents")
        for alias in node.names
    }
    assert imported_names and not imported_names - dict(ENTRIES).keys()
