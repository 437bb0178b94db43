"""The players who cannot see the stock, and their advice."""
