"""Private: stored models. A card says what a folder holds."""
