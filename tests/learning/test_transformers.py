import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import patience_ml as pm
from patience_ml.games.catalogue import game_named
from patience_ml.learning.transformers import decks_of_rows
from tests.conftest import HERE

PATIENCE = game_named("patience")
SHUFFLES = PATIENCE.pack.shuffles(5, 0, 200)
DECKS = PATIENCE.pack.texts(SHUFFLES)
FIRST, SECOND, THIRD = DECKS[:3]
HALVES = [FIRST[:77], FIRST[78:]]
STORED = HERE / "stored" / "format-1-pipelines"
CONTAINERS = {
    "list": list,
    "iterator": iter,
    "array": np.array,
    "column": lambda rows: np.array(rows)[:, None],
    "lists of cards": lambda rows: [row.split() for row in rows],
    "series": lambda rows: pd.Series(rows, index=range(len(rows), 0, -1)),
    "frame": lambda rows: pd.DataFrame({"deck": rows, "score": 7}),
    "unnamed frame": pd.DataFrame,
    "wide frame": lambda rows: pd.Series(rows).str.split(expand=True),
}


def aces_by_deal(cards):
    return [sum(card[0] == "A" for card in cards[start : start + 4]) for start in range(0, len(cards), 4)]


@pytest.mark.parametrize("container", CONTAINERS.values(), ids=CONTAINERS)
def test_each_row_gives_one_deck_or_an_error_that_names_it(container):
    assert decks_of_rows(PATIENCE.pack, container(DECKS[:3]), None).tolist() == SHUFFLES[:3].tolist()
    for rows, fault in [
        (HALVES, "^row 1.*: 26 cards"),
        ([SECOND, *HALVES], "^row 2.*: 26 cards"),
        ([FIRST, f"{SECOND} {THIRD}"], "^row 2 holds 2 decks"),
        ([f"{SECOND} {THIRD}", ""], "^row [12]"),
        ([FIRST, "", SECOND], "^row 2"),
        ([FIRST, "Deck two", SECOND], "^row 2"),
    ]:
        with pytest.raises(pm.DeckError, match=fault):
            decks_of_rows(PATIENCE.pack, container(rows), None)


def test_no_rows_a_gap_and_a_deck_taken_for_a_header_are_errors():
    with pytest.raises(pm.DeckError, match="input is empty"):
        pm.DeckFeatures().transform([])
    with pytest.raises(pm.DeckError, match="row 2: the deck is empty"):
        pm.DeckFeatures().transform(pd.Series([FIRST, None, SECOND]))
    with pytest.raises(pm.DeckError, match="header=None"):
        pm.DeckFeatures().transform(pd.DataFrame({FIRST: [SECOND]}))


def test_text_and_integer_codes_are_still_read():
    assert decks_of_rows(PATIENCE.pack, f"{FIRST}\n{SECOND}", None).tolist() == SHUFFLES[:2].tolist()
    assert decks_of_rows(PATIENCE.pack, SHUFFLES, "microsoft").tolist() == SHUFFLES.tolist()


def test_a_feature_may_give_several_numbers():
    extra = {"mine": aces_by_deal, "size": len, "ends": lambda cards: np.array([cards[0] < cards[-1], 2])}
    features = pm.DeckFeatures("patience", "unmet", extra=extra)
    mine = [f"mine_{deal}" for deal in range(1, 14)]
    assert features.get_feature_names_out().tolist() == ["unmet", *mine, "size", "ends_1", "ends_2"]
    table = clone(features).set_output(transform="pandas").fit_transform(DECKS)
    ours = pm.DeckFeatures("patience", [f"aces_{deal}" for deal in range(1, 14)]).transform(DECKS)
    assert table[mine].to_numpy().tolist() == ours.tolist()
    assert table.to_numpy().tolist() == features.transform(DECKS).tolist()


def test_a_feature_is_given_only_the_users_decks():
    known = {FIRST: 1, SECOND: 2}
    features = pm.DeckFeatures("patience", [], extra={"known": lambda cards: known[" ".join(cards)]})
    assert features.fit_transform([FIRST, SECOND]).tolist() == [[1], [2]]


def ragged(cards):
    return [1] * (1 + (cards == SECOND.split()))


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        ({"mine": ragged}, "as many numbers.*deck 2"),
        ({"mine": lambda cards: []}, "flat list"),
        ({"mine": lambda cards: [[1, 2]]}, "flat list"),
        ({"mine": lambda cards: ["1"]}, "flat list"),
        ({"aces": aces_by_deal}, "already has a feature 'aces_1'"),
        ({"mine": aces_by_deal, "mine_2": len}, "already has a feature 'mine_2'"),
    ],
)
def test_features_that_make_no_table_are_refused(extra, cause):
    with pytest.raises(pm.SettingError, match=cause):
        pm.DeckFeatures(extra=extra).fit_transform([FIRST, SECOND])


def test_a_feature_keeps_the_width_that_it_had_in_fit():
    with pytest.raises(pm.SettingError, match="other columns"):
        pm.DeckFeatures(extra={"mine": ragged}).fit([FIRST]).transform([SECOND])


def test_the_walk_networks_size_can_be_searched():
    pipeline = make_pipeline(pm.WalkFeatures(passes=1, batch=64), pm.Normaliser(), Ridge())
    search = GridSearchCV(pipeline, {"walkfeatures__layers": [(3,), (5, 2)]}, cv=2, error_score="raise")
    search.fit(DECKS, pm.play(DECKS)["score"])
    assert len(set(search.cv_results_["mean_test_score"])) == 2
    forecast = search.best_estimator_[0].forecast_
    widths = [len(biases) for biases in forecast.network_.intercepts_]
    assert widths == [*search.best_params_["walkfeatures__layers"], 1]
    assert (forecast.passes, forecast.network_.batch_size) == (1, 64)


@pytest.mark.parametrize("size", [{"layers": (8, 0)}, {"layers": "wide"}, {"passes": 0}, {"batch": 1.5}])
def test_a_size_that_makes_no_network_is_refused(size):
    with pytest.raises(pm.SettingError, match=next(iter(size))):
        pm.WalkFeatures(**size).fit(DECKS)


@pytest.mark.parametrize("transformer", [pm.DeckFeatures(), pm.WalkFeatures(layers=(2,))], ids=["deck", "walk"])
def test_a_pickle_from_before_the_newer_parameters_works(transformer):
    expected = transformer.fit_transform(DECKS[:20])
    for name in ("ranks", "suits", "pack", "layers", "passes", "batch"):
        vars(transformer).pop(name, None)
    old = pickle.loads(pickle.dumps(transformer))
    assert old.transform(DECKS[:20]).tolist() == expected.tolist()
    assert clone(old).ranks is None


def test_an_old_walk_pipeline_predicts_the_same_and_names_its_columns():
    expected = json.loads((STORED / "score.json").read_text("utf-8"))
    pipeline = pm.load_pipeline(models_dir=STORED)
    assert pipeline.predict(list(expected)) == pytest.approx(list(expected.values()), abs=1e-4)
    names = pipeline[:-1].get_feature_names_out().tolist()
    assert (names[0], names[-1], len(names)) == ("beaten_early", "predicted_steps", pipeline[-1].n_features_in_)
    assert pipeline[:-1].set_output(transform="pandas").transform(DECKS).columns.tolist() == names


def test_an_old_walk_pipelines_clone_remembers_nothing():
    pipeline = pm.load_pipeline(models_dir=STORED)
    scores = pm.play(DECKS)["score"]
    anew = make_pipeline(pm.WalkFeatures(layers=(4,)), pm.Normaliser(), clone(pipeline[-1]))
    refitted = clone(pipeline).fit(DECKS, scores)
    assert refitted.predict(DECKS).tolist() == anew.fit(DECKS, scores).predict(DECKS).tolist()


@pytest.mark.parametrize(
    ("game", "pack"),
    [("patience", {"ranks": 9}), ("aces-up", {"ranks": 7, "suits": 3}), ("no-deal", {"pack": "rook"})],
)
def test_deck_features_take_any_pack(game, pack):
    chosen = game_named(game, **pack)
    decks = chosen.pack.shuffles(1, 0, 5)
    table = clone(pm.DeckFeatures(game, extra={"size": len}, **pack)).fit_transform(chosen.pack.texts(decks))
    assert table[:, :-1].tolist() == chosen.subject.features.compute(decks).tolist()
    assert set(table[:, -1]) == {len(chosen.pack)}
    with pytest.raises(pm.DeckError, match="row 1: 52 cards"):
        pm.DeckFeatures(game, **pack).transform([FIRST])


def test_walk_features_take_a_pack_of_whole_deals():
    played = pm.play(seed=1, count=600, ranks=6)
    walk = pm.WalkFeatures(ranks=6, layers=(32,), passes=4, batch=64).set_output(transform="pandas")
    table = walk.fit(played["deck"][:500]).transform(played["deck"][500:])
    assert table.filter(like="predicted_step_").shape == (100, 6)
    assert table["predicted_steps"].corr(played["score"][500:]) > 0.3
    with pytest.raises(pm.SettingError, match="whole deals of 4 cards"):
        pm.WalkFeatures(ranks=7, suits=3).fit(DECKS)


@pytest.mark.parametrize("kind", ["linear", "log-uniform"])
def test_a_normaliser_is_undone_and_lets_nan_through(kind):
    values = np.array([[1, 5], [np.nan, 5], [4, 5], [10, np.nan]])
    normaliser = pm.Normaliser(kind).fit(values)
    points = normaliser.transform(values)
    np.testing.assert_array_equal(np.isnan(points), np.isnan(values))
    assert points[[0, 3], 0].tolist() == [0, 1]
    np.testing.assert_allclose(normaliser.inverse_transform(points), values)


def test_a_table_of_features_is_not_taken_for_decks():
    table = pm.DeckFeatures("patience", "default").set_output(transform="pandas").fit_transform(DECKS)
    assert (table.shape[1], set(table.dtypes)) == (41, {np.dtype(float)})
    with pytest.raises(pm.SettingError, match="takes decks, and this is a table of features"):
        pm.DeckFeatures().transform(table)
