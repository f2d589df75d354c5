"""Drawing code shared by the window, `rgb_array` rendering and video export."""

import os

# pygame prints a banner on import, which would corrupt `--json` output.
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
