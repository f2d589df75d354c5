"""The duel's agents."""
