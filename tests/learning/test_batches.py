"""A deck's answer is the same alone, and past the edge of every batch."""

import json

import numpy as np
import pytest
from sklearn.linear_model import Ridge

import patience_ml as pm
from patience_ml.games.catalogue import GAMES, game_named
from patience_ml.learning.kinds import kinds_of
from patience_ml.learning.own import pickles
from tests.conftest import HERE

EDGES = (16, 32, 100, 128, 256, 512, 2000, 2048)
"""The sizes of the batches and chunks that decks are worked in."""
STORED = [
    card.parent for card in sorted((HERE / "stored").rglob("card.json")) if "code" not in str(card.relative_to(HERE))
]


def assert_the_same_alone(answers, game, count):
    """`answers` gives a row of numbers for each deck."""
    decks = pm.read_decks(seed=31, count=count, game=game)["deck"].to_numpy()
    together = answers(decks)
    assert len(together) == count
    assert together[0] == pytest.approx(answers(decks[:1])[0], abs=3e-3)
    beside = [row for edge in EDGES if edge < count for row in (edge - 1, edge)]
    assert together[beside] == pytest.approx(answers(decks[beside]), abs=3e-3)
    assert together[-1] == pytest.approx(answers(decks[-1:])[0], abs=3e-3)


def predictions(game, **options):
    def answers(decks):
        table = pm.predict(decks, game, truth=False, **options).filter(regex="_(predicted|low|high|chances)$")
        return np.column_stack([table[name].tolist() for name in table])

    return answers


@pytest.mark.parametrize(
    ("game", "transformer"),
    [
        ("patience", pm.DeckFeatures(extra={"king": lambda cards: cards.index("KH")})),
        ("no-deal", pm.DeckFeatures("no-deal")),
        ("patience", pm.WalkFeatures(layers=(4,), passes=1)),
    ],
    ids=["Patience's features", "No-Deal's features", "the walk"],
)
@pytest.mark.parametrize("count", [257, 416, 2049])
def test_every_transformer(game, transformer, count):
    few = pm.read_decks(seed=32, count=40, game=game)["deck"]
    normaliser = pm.Normaliser().fit(transformer.fit_transform(few))
    assert_the_same_alone(transformer.transform, game, count)
    assert_the_same_alone(lambda decks: normaliser.transform(transformer.transform(decks)), game, count)


@pytest.mark.parametrize(("game", "kind"), [(name, kind.name) for name in GAMES for kind in kinds_of(game_named(name))])
def test_every_kind_of_model(game, kind):
    count = {"network": 33, "features": 2049, "rules": 2049 if game == "patience" else 257}[kind]
    assert_the_same_alone(predictions(game, model=kind, chances=True), game, count)


def test_a_users_model():
    pm.train("aces-up", model={"mine": Ridge()}, data_dir=HERE / "stored" / "format-1" / "data")
    assert_the_same_alone(predictions("aces-up", model="mine", chances=True), "aces-up", 2049)


@pytest.mark.parametrize("folder", STORED, ids=lambda folder: folder.relative_to(HERE / "stored").as_posix())
def test_every_stored_sample(folder, monkeypatch):
    card = json.loads((folder / "card.json").read_text("utf-8"))
    monkeypatch.setattr(pickles, "version", card["versions"].get)  # Another scikit-learn would refuse a user's model.
    pm.trust(folder)
    game, _, name = folder.name.partition(".")
    options = {"model": name or "features", "models_dir": folder.parent}
    assert_the_same_alone(predictions(game, **options), game, 33 if name == "network" else 513)
    if any(folder.glob("*.joblib")) or any(folder.glob("*.skops")):
        assert_the_same_alone(pm.load_pipeline(game, **options).predict, game, 513)
