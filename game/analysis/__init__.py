"""Statistics derived from stored games: comparisons, ratings, leaderboards and move grades."""
