"""The players who do not search."""
