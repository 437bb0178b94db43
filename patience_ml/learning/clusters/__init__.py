"""Private: kinds of deck and kinds of game, by k-means."""
