"""Immediate-mode widgets. They are rebuilt for every frame, so scenes hold all state."""
