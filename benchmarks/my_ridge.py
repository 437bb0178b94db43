"""A user's model. Run as a script, it does the least that trying it could take: fit, and score."""

from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

import patience_ml as pm

model = make_pipeline(pm.DeckFeatures("patience", "default"), Ridge())

if __name__ == "__main__":
    train = pm.load_dataset("patience", split="train")
    tests = pm.load_dataset("patience", split="test")
    print(model.fit(train["deck"], train["score"]).score(tests["deck"], tests["score"]))
