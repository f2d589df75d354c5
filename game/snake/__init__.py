"""Snake and its two-player variant, the duel: rules, observations and views."""
