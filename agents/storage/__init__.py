"""Agent files, their names and their directories."""
