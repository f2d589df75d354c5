"""Command lines that are printed for a user to paste into a shell."""

import re
import shlex
import sys


def format_command(*arguments: object) -> str:
    """Join `arguments`, quoted for PowerShell on Windows and for a POSIX shell elsewhere."""
    if sys.platform != "win32":
        return shlex.join(map(str, arguments))
    command = " ".join(_quote_for_powershell(str(argument)) for argument in arguments)
    # PowerShell runs a quoted program path only after the call operator.
    return f"& {command}" if command.startswith(("'", '"')) else command


def _quote_for_powershell(argument: str) -> str:
    if re.fullmatch(r"[\w./\\:=+-]+", argument):
        return argument
    # Double quotes also work in cmd.exe, but PowerShell interprets these characters inside them.
    if argument and not re.search(r'[$`"“”„]|\\$', argument):
        return f'"{argument}"'
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", argument) + "'"
