from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import patience_ml as pm
from patience_ml.games.catalogue import game_named
from patience_ml.learning.clusters import fitting
from patience_ml.learning.clusters.clustering import clustering
from patience_ml.learning.clusters.naming import deck_names, game_names
from patience_ml.scaling import NORMALISATIONS, normalise, restore
from tests.conftest import HERE, rows, run

PATIENCE = game_named("patience")


def cluster_view(*arguments, **options):
    return clustering(*arguments, **options).view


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
    assert (view.x_label, view.y_label) == ("unmet cards", "Aces in deals 11-13")
    counted = pm.DeckFeatures("patience", ["unmet", "aces_late"]).transform([point.deck for point in view.cloud])
    assert [[round(point.x), round(point.y)] for point in view.cloud] == counted.tolist()
    alone = cluster_view(PATIENCE, ["rank_1_1"], data_dir="data")
    assert all(round(point.y) == point.outcome for point in alone.cloud)
    assert alone.clusters[0]["description"][0].startswith("rank in deal 1, pile 1")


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
    assert "after each deal" in shown
    assert Path("reports/patience/clusters-walk-2.png").exists()


@pytest.mark.parametrize(
    ("game", "on", "cause"),
    [
        ("patience", "unmet,nonsense", "no feature or family 'nonsense'"),
        ("patience", "walk,unmet", "by itself"),
        ("patience", ",", "names nothing"),
        ("patience", [7], "names of features"),
        ("patience", ["walk", len], "by itself"),
        ("patience", [len, len], "one name"),
        ("patience", {"unmet": len}, "already has a feature 'unmet'"),
        ("patience", {"mine": 7}, "names and functions"),
        ("patience", lambda cards: float("nan"), "finite numbers, and 'function_1' gave nan"),
        ("patience", lambda cards: [1] * (1 + cards.index("AS")), "as many numbers"),
        ("no-deal", "walk", "no walk"),
        ("aces-up-app", "walk", "no datasets"),
    ],
)
def test_what_cannot_be_clustered_is_refused(game, on, cause):
    with pytest.raises(pm.SettingError, match=cause):
        cluster_view(game_named(game), on)


def test_only_the_pack_may_change():
    with pytest.raises(pm.SettingError, match="leave out win_at"):
        pm.clusters("no-deal", on="orphans", win_at=20)


def named(*z_scores):
    features = [PATIENCE.subject.features[name] for name in ("unmet", "unmet_by_deal", "dead_deals")]
    measures = [dict(zip(features, own, strict=True)) for own in z_scores]
    return deck_names([{feature: 20 + z for feature, z in own.items()} for own in measures], measures)


def test_a_name_says_no_more_than_tells_its_centre_from_the_others():
    assert named((-2, -1, 1), (0.1, 0.2, 0.5), (0.1, 0, 0)) == [
        "Very few isolated cards",
        "Many four-suit deals",
        "Near the average",
    ]
    assert named((1, 0.9, -0.5), (1, -0.9, 0.5)) == [
        "Many isolated cards, few four-suit deals",
        "Many isolated cards and four-suit deals",
    ]
    assert named((0.5, 0, 0), (1, 0, 0)) == ["Many isolated cards (20.5)", "Many isolated cards (21)"]
    assert len(set(named((1, 0, 0), (1, 0, 0)))) == 2


def test_a_kind_of_game_is_named_for_its_course():
    z_scores = [(-1, -1, -1), (0, 0, 1), (0, 1, 1), (1, 0, -1), (1, 1, 1), (2, 2, 2)]
    scores = [[10 + 4 * z for z in own] for own in z_scores]
    assert game_names((4, 9, 13), scores, z_scores) == [
        "Better than average from the start",
        "Falls behind the average late",
        "Falls behind the average in mid-game",
        "Starts badly, ends well",
        "Worse than average from the start, ending near 14",
        "Worse than average from the start, ending near 18",
    ]


@pytest.mark.parametrize("kind", NORMALISATIONS)
def test_a_centre_is_restored_to_its_own_units(kind):
    values = np.array([[3.0, 5], [4, 5], [9, 5]])
    limits = values.min(axis=0), values.max(axis=0), kind
    assert restore(normalise(values, *limits), *limits) == pytest.approx(values)


@pytest.mark.parametrize("version", sorted((HERE / "stored").glob("format-?")), ids=lambda path: path.name)
@pytest.mark.parametrize(("game", "order"), [("aces-up", ["best", "worst"]), ("no-deal", ["worst", "best"])])
def test_stored_clusters_are_named_and_marked(version, game, order):
    table = pm.clusters(game, models_dir=version / "models")
    assert table["name"].is_unique
    assert not table["description"].explode().str.contains("chance of|corner").any()
    assert table["standing"].dropna().to_dict() == dict(zip((0, len(table) - 1), order, strict=True))
    assert table.attrs["direction"].startswith("Lower" if order[0] == "best" else "Higher")
    placed = pm.clusters(game, decks=table["typical_deck"], models_dir=version / "models")
    assert placed["name"].tolist() == table["name"].tolist()


@pytest.mark.parametrize(("on", "k"), [("walk", 50), ("aces", 30), ("rising_pairs", 12)])
def test_many_clusters_have_as_many_names(on, k):
    pm.dataset("patience", 600)
    assert pm.clusters(on=on, k=k)["name"].nunique() == k


def spread(cards):
    return [cards.index("AS"), cards.index("AH")]


@pytest.mark.parametrize("on", ["walk", "unmet,aces_late", spread, ["unmet", {"ace": lambda cards: cards.index("AS")}]])
def test_each_decks_cluster_adds_up_to_the_summary(on):
    train = pm.dataset("patience", 600).query("split == 'train'")
    summary = pm.clusters(on=on, k=3)
    placed = pm.clusters(on=on, k=3, decks=train["deck"])
    pd.testing.assert_series_equal(placed["deck"], train["deck"], check_dtype=False)
    groups = train["score"].groupby([placed["cluster"], placed["name"]])
    assert groups.size().to_dict() == summary.set_index(["cluster", "name"])["size"].to_dict()
    assert groups.mean().tolist() == pytest.approx(summary["mean"].tolist())


def test_a_users_function_is_named_as_it_is_and_gives_the_reasons():
    decks = pm.dataset("patience", 600)["deck"]
    placed = pm.clusters(on=spread, decks=decks)
    assert all("spread_" in name for name in placed["name"])  # Not "reach", as No-Deal's `spread_95` is.
    places = pd.Series([deck.split().index("AS") for deck in decks])
    centres = places.groupby(placed["cluster"]).transform("mean")
    for reasons, place, centre in zip(placed["reasons"], places, centres, strict=True):
        [reason] = [reason for reason in reasons if reason.startswith(f"spread_1: {place}, ")]
        assert float(reason.split()[-1]) == pytest.approx(centre, abs=1.5)


def test_the_command_places_decks_as_predict_does():
    placed = rows("clusters", "--seed", 3, "--count", 20)
    assert [row["cluster"] for row in placed] == pm.predict(seed=3, count=20, model="features")["cluster"].tolist()
    shown = run("clusters", "--deck", placed[0]["deck"]).stdout
    assert f"Deck 1 is in cluster {placed[0]['cluster']}: {placed[0]['name']}" in shown
    assert not Path("reports").exists()


def test_the_command_and_the_figures_name_the_clusters():
    table = pm.clusters("no-deal")
    shown = " ".join(run("clusters", "--game", "no-deal").stdout.split())
    assert f"0 {table['name'][0]} {table['share'][0]:.0%} {table['mean'][0]:.1f} worst" in shown
    assert shown.count("Usable cards: ") == 1
    assert "that of the random policy" in shown
    assert f"found in {table['size'].sum():,} of the decks" in shown
    assert "Higher is better" in shown
    assert "silhouette" not in shown.lower()
    key = [text.get_text() for text in pm.plot.clusters("no-deal", ax=Figure().subplots()).get_legend().texts]
    assert all(name in line for name, line in zip(table["name"], key, strict=True))
    assert key[-1].endswith("the best)")
    pm.dataset("patience", 300)
    walks = pm.plot.clusters(on="walk", ax=Figure().subplots())
    for line, entry in zip(walks.lines, walks.get_legend().legend_handles, strict=True):
        assert entry.get_color() == line.get_color()
        assert f"mean {line.get_ydata()[-1]:.1f}" in entry.get_label()


def test_a_short_pack_has_its_own_clusters_beside_the_full_packs_dataset():
    pm.dataset("patience", 300)
    kinds = rows("clusters", "--on", "walk", "--k", 2, "--ranks", 7, "--suits", 3)
    assert {kind["variation"] for kind in kinds} == {"ranks=7, suits=3"}
    assert Path("reports/patience.ranks-7.suits-3/clusters-walk-2.png").exists()
    for kind in kinds:
        assert (len(kind["walk"]), len(kind["typical_deck"].split())) == (6, 21)
        [opening] = [line for line in kind["description"] if "deals 1-2" in line]
        assert float(opening.split("(")[1].split()[0]) == pytest.approx(kind["walk"][1] + 3, abs=0.01)


@pytest.mark.parametrize("has_dataset", [False, True])
def test_new_clusters_are_checked_and_shown_on_decks_that_they_were_not_fitted_on(has_dataset, monkeypatch):
    if has_dataset:
        pm.dataset("patience", 600)
    given = []
    fit = fitting.fit
    monkeypatch.setattr(fitting, "fit", lambda subject, *rest: given.extend(rest[:2]) or fit(subject, *rest))
    view = cluster_view(PATIENCE, "unmet", data_dir="data")
    fitted, checked = (set(decks.texts.to_pylist()) for decks in given)
    assert not fitted & checked
    assert {point.deck for point in view.cloud} <= checked


def test_a_small_dataset_is_called_small():
    training = len(pm.dataset("patience", 200).query("split == 'train'"))
    about = pm.clusters(on="walk").attrs["about"]
    assert f"found in {training} of the training decks in {Path('data/patience')}. That is few" in about
