"""Finds the bots and models that students have handed in, and scores them for `arena grade`."""
