"""Best play with the whole deck known. `interface` is the way in."""
