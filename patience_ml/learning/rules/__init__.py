"""Private: the model that finds a game's rules by watching its tables, and predicts by playing them out."""
