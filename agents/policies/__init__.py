"""Policies, and the players that act with them. No module here imports torch."""
