"""Converters from other libraries' model files to agent files."""
