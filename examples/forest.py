"""A model of your own: a random forest, on our features and one more.

patience-ml train --model examples/forest.py
patience-ml evaluate --model examples/forest.py
patience-ml predict --seed 7 --model examples/forest.py
"""

from sklearn.ensemble import RandomForestRegressor
from sklearn.pipeline import make_pipeline

import patience_ml as pm


def late_low_cards(cards):
    """Count the 2s, 3s and 4s in the last three deals. `cards` is a list such as ["JD", "2D", ...]."""
    return sum(card[0] in "234" for card in cards[-12:])


# The file defines `model`: any scikit-learn estimator. It is stored under the file's name, forest.
model = make_pipeline(
    pm.DeckFeatures("patience", "default", extra={"late_low_cards": late_low_cards}),
    RandomForestRegressor(50, min_samples_leaf=20, max_features="sqrt", random_state=0),
)
