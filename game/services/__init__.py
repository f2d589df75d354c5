"""The protocols that the `agents` package implements for the window and the commands."""
