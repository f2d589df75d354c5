"""Operating-system and compiler support: JIT, subprocesses, file I/O and paths."""
