"""A whole kind of model, as the manual's recipe has it. It predicts the training decks' median."""

import json

import numpy as np

from patience_ml.learning import store
from patience_ml.learning.calibration import calibrate
from patience_ml.learning.card import ModelCard, Selection
from patience_ml.learning.kinds import Kind
from patience_ml.learning.metrics import r2, rmse
from patience_ml.learning.model import Guesses, Inputs, Model
from patience_ml.learning.regression import FeatureSettings, load_splits


class Middling(Model):
    batch = 10_000

    def __init__(self, subject, features, graphs, read):
        self.medians = json.loads(read("medians.json"))

    def guess(self, inputs):
        values = {name: np.full(len(inputs), median) for name, median in self.medians.items()}
        return Guesses(values)


def check(game, request):
    request.dataset(game)


def train(game, folder, request, on, progress):
    splits, training = load_splits(request.dataset(game), FeatureSettings())
    name = game.subject.targets[0].name
    median = np.median(splits.train.truth(name))
    files = {"medians.json": json.dumps({name: median}).encode()}
    true = splits.validation.truth(name)
    figures = {"rmse": rmse(true, median), "r2": r2(true, median)}
    selection = Selection(
        model="median",
        normalisation=None,
        candidates=[{"model": "median", "normalisation": None, **figures}],
        families_alone={},
        learning_curve=[{"decks": len(splits.train), "r2": figures["r2"]}],
    )
    inputs = Inputs.of(game.subject, splits.calibration.decks(game.pack))
    guesses = Middling(game.subject, [], [], files.get).guess(inputs)
    card = ModelCard(
        kind=MIDDLING.name,
        game=game.name,
        rules=game.settings,
        features=[],
        graphs=[],
        pipelines={},
        shape=None,
        settings={},
        training=training,
        selections={name: selection},
        calibrations=calibrate(game.subject, guesses, inputs, splits.calibration.labels),
        usual=None,
        clusters=None,
        versions={},
    )
    store.save(folder, card, files)


MIDDLING = Kind(
    name="middling",
    ending=".middling",
    title="middling model",
    told="is told nothing at all.",
    method=lambda card, estimator: "the median",
    serves=lambda subject: subject.storage is not None,
    needs="datasets",
    load=Middling,
    trainer=__name__,
)
