"""Learning algorithms that are not specific to one game."""
