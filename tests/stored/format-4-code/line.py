"""A model with a function of a neighbour's, a lambda and a class."""

import counts
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

import patience_ml as pm


class Line(Ridge):
    pass


extra = {"kings": counts.kings, "top": lambda cards: cards[0][0] == "A"}
model = make_pipeline(pm.DeckFeatures("aces-up", ["unmet"], extra=extra), Line())
