"""Private: the figures and the page. They are drawn from tables of results, and know no model."""

MARK = "Made by patience-ml"
"""It is in every figure and page that we write, which shows that we may replace it."""
MOST_FEATURES = 10
"""How many of the strongest features are drawn and defined."""
FORMS = ("svg", "pdf")
"""The formats, besides PNG, in which a figure can be written."""
