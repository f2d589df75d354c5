"""Tunes the interpreter so that neither garbage collection nor a task delays a frame for long."""

import gc
import sys

# A pause is proportional to the objects that it visits: at most 20,000, in all but the rare full
# collection. The command's default of 50,000 young objects makes pauses of over 50 ms.
_GC_THRESHOLDS = (4_000, 4, 200)
_SWITCH_INTERVAL_SECONDS = 0.001  # the main thread waits this long for the GIL after each I/O call


def shorten_pauses() -> None:
    gc.freeze()  # later collections skip the modules that are already imported
    gc.set_threshold(*_GC_THRESHOLDS)
    sys.setswitchinterval(_SWITCH_INTERVAL_SECONDS)
