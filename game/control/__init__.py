"""Match control for the window, with no dependency on pygame."""
