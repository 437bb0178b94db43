from pathlib import Path

import numpy as np
import pytest

import patience_ml as pm
from patience_ml._api.cluster_views import cluster_view
from patience_ml.games.catalogue import game_named
from tests.conftest import run

PATIENCE = game_named("patience")


def test_the_stored_cloud_needs_no_dataset_and_agrees_with_predict():
    view = cluster_view(PATIENCE)
    assert len(view.cloud) == 1500
    points = view.cloud[:100]
    predicted = pm.predict([point.deck for point in points], model="features")
    assert [point.cluster for point in points] == predicted["cluster"].tolist()
    assert [point.outcome for point in points] == predicted["score"].tolist()


def test_the_axes_are_the_users_features_in_words():
    pm.dataset("patience", 600)
    view = cluster_view(PATIENCE, "unmet, aces_late", 3, data_dir="data")
    assert (view.x_label, view.y_label) == ("cards with no higher card of their suit close by", "Aces in deals 11-13")
    counted = pm.DeckFeatures("patience", ["unmet", "aces_late"]).transform([point.deck for point in view.cloud])
    assert [[round(point.x), round(point.y)] for point in view.cloud] == counted.tolist()
    alone = cluster_view(PATIENCE, ["rank_1_1"], data_dir="data")
    assert all(round(point.y) == point.outcome for point in alone.cloud)
    assert alone.clusters[0].description[0].startswith("rank of the card of deal 1, pile 1")


def test_kinds_of_game_are_the_means_of_their_walks():
    train = pm.dataset("patience", 600).query("split == 'train'")
    kinds = pm.clusters(on="walk")
    walks = np.array(train["walk"].tolist())
    means = np.array(kinds["walk"].tolist())
    assert len(kinds) == 4
    assert kinds["mean"].is_monotonic_increasing
    assert means[:, -1] == pytest.approx(kinds["mean"].to_numpy(), abs=1e-3)
    assert kinds["share"].to_numpy() @ means == pytest.approx(walks.mean(axis=0), abs=1e-3)
    nearest = ((walks[:, None] - means) ** 2).sum(axis=2).argmin(axis=1)
    assert np.bincount(nearest) == pytest.approx(kinds["size"].to_numpy(), abs=3)
    shown = " ".join(run("clusters", "--on", "walk", "--k", 2).stdout.split())
    assert "predict nothing" in shown
    assert shown.count("mean score after each deal") == 2
    assert Path("reports/patience/clusters-walk-2.png").exists()


@pytest.mark.parametrize(
    ("game", "on", "cause"),
    [
        ("patience", "unmet,nonsense", "no feature or family 'nonsense'"),
        ("patience", "walk,unmet", "by itself"),
        ("patience", ",", "names nothing"),
        ("patience", [len], "names of features"),
        ("no-deal", "walk", "no walk"),
        ("aces-up-app", "walk", "no clusters"),
    ],
)
def test_what_cannot_be_clustered_is_refused(game, on, cause):
    with pytest.raises(pm.SettingError, match=cause):
        cluster_view(game_named(game), on)
