"""Private: labelling decks, and storing them as shards."""
