"""Private: games of Aces Up saved by KPatience and PySolFC."""
