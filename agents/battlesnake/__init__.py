"""Battlesnake's agents, and its HTTP client and server."""
