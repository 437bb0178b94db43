"""Private: No-Deal Solitaire and its variations."""
