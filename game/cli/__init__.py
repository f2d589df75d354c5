"""Terminal input and output of the commands in arena.py."""
