"""Private: cards, their notations, the shuffle and the deck reader."""
