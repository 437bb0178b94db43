"""The longest game with the whole deck known. `interface` is the way in."""
