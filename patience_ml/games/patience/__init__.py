"""Private: Patience, Aces Up and the apps' game."""
