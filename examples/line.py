"""The least that a model of your own can be: a straight line, in one family of our features."""

from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

import patience_ml as pm

model = make_pipeline(pm.DeckFeatures("patience", ["neighbouring deals"]), Ridge())
