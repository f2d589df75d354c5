"""Turns keyboard and gamepad input into the key names that scenes handle."""
