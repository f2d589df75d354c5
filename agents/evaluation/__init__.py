"""Headless rollouts, evaluation and tournaments."""
