import pytest

from game.runtime.shell_quoting import format_command


@pytest.mark.parametrize(
    ("platform", "argument", "expected"),
    [
        ("linux", "my agent", "'my agent'"),
        ("linux", "size=8", "size=8"),
        ("win32", r"C:\Users\Ada\runs", r"C:\Users\Ada\runs"),
        ("win32", r"C:\Users\Ada Lovelace\runs", r'"C:\Users\Ada Lovelace\runs"'),
        ("win32", "layers=64,64", '"layers=64,64"'),
        ("win32", "Ada's", '"Ada\'s"'),
        ("win32", "$Ada's", "'$Ada''s'"),
    ],
)
def test_arguments_are_quoted_for_the_platform_shell(monkeypatch, platform, argument, expected):
    monkeypatch.setattr("sys.platform", platform)
    assert format_command("arena", argument) == f"arena {expected}"


def test_a_quoted_program_path_gets_the_powershell_call_operator(monkeypatch):
    monkeypatch.setattr("sys.platform", "win32")
    assert format_command(r"C:\My Games\python.exe", "-V") == r'& "C:\My Games\python.exe" -V'
