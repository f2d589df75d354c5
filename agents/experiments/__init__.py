"""Sweeps: grids of training runs over several seeds, and the curves of stored runs."""
