"""Snake's solver. docs/solvers.md proves that it fills every board."""
