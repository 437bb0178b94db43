"""Private: models judged against the exact answers."""
