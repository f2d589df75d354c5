"""Implementations of the protocols in `game.services`."""
