"""The window: one loop over a stack of scenes."""
