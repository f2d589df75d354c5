"""Snake's agents."""
