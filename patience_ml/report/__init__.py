"""Private: the figures and the page."""
