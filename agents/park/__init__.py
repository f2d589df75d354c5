"""The park's agents."""
