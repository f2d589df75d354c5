"""The manual's pages, and the pattern of their runnable blocks."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Its groups are the file to save the block as, if any, the language and the code.
BLOCK = re.compile(r"(?:Save this as `(\S+)`:\n\n)?```(python|sh|toml|text)\n(.*?)```", re.DOTALL)
