import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from sklearn import config_context
from sklearn.cluster import KMeans

import patience_ml as pm
from patience_ml.datasets import Dataset
from patience_ml.games.catalogue import game_named
from patience_ml.learning.choice import Choice
from patience_ml.learning.clusters import fitting, nearest_cluster, worth
from patience_ml.learning.clusters.clustering import clustering
from patience_ml.learning.clusters.views import names_of
from patience_ml.report import cluster_figures
from patience_ml.report.style import new_axes
from patience_ml.scaling import NORMALISATIONS, normalise, restore
from tests.conftest import HERE, rows, run
from tests.naive.no_deal import targets

PATIENCE = game_named("patience")


def cluster_view(*arguments, **options):
    return clustering(*arguments, **options).view


def test_the_stored_cloud_needs_no_dataset_and_agrees_with_predict():
    view = cluster_view(PATIENCE)
    assert len(view["cloud"]) == 1500
    points = view["cloud"][:100]
    predicted = pm.predict([point["deck"] for point in points], model="features")
    assert [point["cluster"] for point in points] == predicted["cluster"].tolist()
    assert [point["outcome"] for point in points] == predicted["score"].tolist()


def test_the_axes_are_the_users_features_in_words():
    pm.dataset("patience", 600)
    view = cluster_view(PATIENCE, "unmet, aces_late", 3, data_dir="data")
    assert (view["x_label"], view["y_label"]) == ("unmet cards", "Aces in deals 11-13")
    counted = pm.DeckFeatures("patience", ["unmet", "aces_late"]).transform([point["deck"] for point in view["cloud"]])
    assert [[round(point["x"]), round(point["y"])] for point in view["cloud"]] == counted.tolist()
    alone = cluster_view(PATIENCE, ["rank_1_1"], data_dir="data")
    assert all(round(point["y"]) == point["outcome"] for point in alone["cloud"])
    assert alone["clusters"][0]["description"][0].startswith("rank in deal 1, pile 1")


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
    ],
)
def test_what_cannot_be_clustered_is_refused(game, on, cause):
    with pytest.raises(pm.SettingError, match=cause):
        cluster_view(game_named(game), on)


def test_only_the_pack_may_change():
    with pytest.raises(pm.SettingError, match="leave out win_at"):
        pm.clusters("no-deal", on="orphans", win_at=20)


def named(*z_scores):
    space = fitting.features_space(PATIENCE, ["unmet", "unmet_by_deal", "dead_deals"])
    return names_of(space, z_scores, np.add(z_scores, 20))


def test_a_name_says_no_more_than_tells_its_centre_from_the_others():
    assert named((-2, -3, 1), (0.1, 0.2, 0.5), (0.1, 0, 0), (0, 1, 0)) == [
        "Very few unmet cards",
        "Many four-suit deals",
        "Near the average",
        "High weighted index of unmet cards",
    ]
    assert named((1, 0.9, -0.5), (1, -0.9, 0.5)) == [
        "Many unmet cards, few four-suit deals",
        "Many unmet cards, many four-suit deals",
    ]
    assert named((0.5, 0, 0), (1, 0, 0))[0] == "Many unmet cards (20.5), some four-suit deals (20)"
    assert len(set(named((1, 0, 0), (1, 0, 0)))) == 2


def test_a_kind_of_game_is_named_for_its_course():
    z_scores = [(-1, -1, -1), (0, 0, 1), (0, 1, 1), (1, 0, -1), (1, 1, 1), (2, 2, 2)]
    scores = [[10 + 4 * z for z in own] for own in z_scores]
    assert names_of(fitting.walk_space(game_named("patience", ranks=3)), z_scores, scores) == [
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
    assert not table["description"].explode().str.contains("chance of|risk of a corner|close by|isolated").any()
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
    assert all("spread_" in name for name in placed["name"])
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
    assert shown.count("Cover bound: ") == 1
    assert "that of the random policy" in shown
    assert f"found in {table['size'].sum():,} of the decks" in shown
    assert "Higher is better" in shown
    assert "silhouette" not in shown.lower()
    key = [text.get_text() for text in pm.plot.clusters("no-deal", ax=Figure().subplots()).get_legend().texts]
    key = [line.replace("\n", " ") for line in key]
    assert all(name in line for name, line in zip(table["name"], key, strict=True))
    assert key[-1].endswith("the best)")
    pm.dataset("patience", 300)
    walks = pm.plot.clusters(on="walk", ax=Figure().subplots())
    for line, entry in zip(walks.lines[::-1], walks.get_legend().legend_handles, strict=True):
        assert entry.get_color() == line.get_color()
        assert f"({line.get_ydata()[-1]:.1f}" in entry.get_label()


def test_a_short_pack_has_its_own_clusters_beside_the_full_packs_dataset():
    pm.dataset("patience", 300)
    kinds = rows("clusters", "--on", "walk", "--k", 2, "--ranks", 7, "--suits", 3)
    assert {kind["variation"] for kind in kinds} == {"ranks=7, suits=3"}
    assert not Path("reports").exists()
    run("clusters", "--on", "walk", "--k", 2, "--ranks", 7, "--suits", 3)
    assert Path("reports/patience.ranks-7.suits-3/clusters-walk-2.png").exists()
    for kind in kinds:
        assert (len(kind["walk"]), len(kind["typical_deck"].split())) == (6, 21)
        [opening] = [line for line in kind["description"] if "after deal 2" in line]
        assert float(opening.split("(")[1].split()[0]) == pytest.approx(kind["walk"][1], abs=0.01)


@pytest.mark.parametrize("has_dataset", [False, True])
def test_new_clusters_are_checked_and_shown_on_decks_that_they_were_not_fitted_on(has_dataset, monkeypatch):
    if has_dataset:
        pm.dataset("patience", 600)
    given = []
    fit = fitting.fit
    monkeypatch.setattr(fitting, "fit", lambda *arguments: given.extend(arguments[2:4]) or fit(*arguments))
    view = cluster_view(PATIENCE, "unmet", data_dir="data")
    fitted, checked = (set(decks.texts.to_pylist()) for decks in given)
    assert not fitted & checked
    assert {point["deck"] for point in view["cloud"]} <= checked


def test_a_small_dataset_is_called_small():
    training = len(pm.dataset("patience", 200).query("split == 'train'"))
    about = pm.clusters(on="walk").attrs["about"]
    assert f"found in {training} of the training decks in {Path('data/patience')}. That is few" in about


@pytest.mark.parametrize(("kind", "cluster", "distance"), [("linear", 0, 0.1**2), ("log-uniform", 1, 0.1**2)])
def test_a_deck_is_placed_by_the_stored_normalisation(kind, cluster, distance):
    """Between 0 and 99, 9 is a half in logarithms, and an eleventh without them."""
    stored = {"normalisation": kind, "low": [0, 5], "high": [99, 6], "centres": [[1 / 11, 0.9], [0.5, 0.9]]}
    members, distances = nearest_cluster(np.array([[9, 6]]), stored)
    assert (members[0], distances[0]) == (cluster, pytest.approx(distance))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("output", ["default", "pandas"])
@pytest.mark.parametrize("models_dir", [None, HERE / "stored" / "format-1" / "models"], ids=["shipped", "format-1"])
@pytest.mark.parametrize("name", ["aces-up", "no-deal"])
def test_the_pipeline_numbers_decks_as_predict_does(name, models_dir, output):
    game = game_named(name)
    predicted = pm.predict(game=name, seed=4, count=200, model="features", models_dir=models_dir, truth=False)
    stored = clustering(game, models_dir=models_dir).fitted
    with config_context(transform_output=output):
        pipeline = fitting.k_means_pipeline(game, stored)
        assert pipeline.predict(predicted["deck"]).tolist() == predicted["cluster"].tolist()
    assert isinstance(pipeline[-1], KMeans)
    assert pipeline[-1].feature_names_in_.tolist() == stored["features"]
    assert pipeline[-1].cluster_centers_ == pytest.approx(np.array(stored["centres"]))


def test_training_stores_the_k_asked_for_on_features_that_can_be_counted():
    pm.dataset("patience", 600)
    splits = [Dataset.open(PATIENCE, Path("data")).split(name) for name in ("train", "validation")]
    stored = fitting.fit_stored(PATIENCE, *splits, 6, "log-uniform")
    assert {trial["k"] for trial in stored["evidence"]} == {len(stored["centres"])} == {6}
    features = PATIENCE.subject.features
    assert all(features[name].is_count for trial in stored["evidence"] for name in trial["view"].split(", "))
    members = fitting.k_means_pipeline(PATIENCE, stored).predict(splits[0].texts.to_pylist())
    assert np.bincount(members).tolist() == [one["size"] for one in stored["descriptions"]]
    with pytest.raises(pm.SettingError, match="too few distinct points for 50"):
        fitting.fit_stored(PATIENCE, splits[0].head(30), splits[1], 50, "linear")


def test_a_range_of_k_is_compared_on_the_same_decks():
    validation = pm.dataset("patience", 600).query("split == 'validation'")
    stored_k = len(pm.clusters())
    table = pm.clusters(k=range(2, 10))
    assert table["k"].tolist() == list(range(2, 10))
    assert table.query("stored")["k"].tolist() == [stored_k]
    assert table["inertia"].iloc[-1] < table["inertia"].iloc[0] / 2
    members = pm.clusters(k=3, decks=validation["deck"])["cluster"]
    assert table["variance_between"][1] == pytest.approx(explained(validation["score"], members))
    elbow = pm.plot.clusters(k=range(2, 4), ax=Figure().subplots())
    assert list(elbow.lines[0].get_ydata()) == table["inertia"][:2].tolist()
    assert "Inertia" in run("clusters", "--k", "2-3", "--on", "unmet").stdout
    assert Path("reports/patience/clusters-unmet-2-3.png").exists()


def test_inertia_and_centres_are_those_of_the_features_own_values():
    decks = pm.dataset("patience", 600)
    train, validation = (decks.query(f"split == '{name}'")["unmet"] for name in ("train", "validation"))
    centres = pm.clusters(on="unmet", k=2)["centre_unmet"].to_numpy()
    members = abs(train.to_numpy()[:, None] - centres).argmin(axis=1)
    assert centres == pytest.approx(train.groupby(members).mean().to_numpy())
    distances = abs(validation.clip(train.min(), train.max()).to_numpy()[:, None] - centres).min(axis=1)
    assert pm.clusters(on="unmet", k=[2])["inertia"][0] == pytest.approx(np.mean((distances / np.ptp(train)) ** 2))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--k", "10-2"], "smaller number first"),
        (["--k", "2-999999999"], "at most 50"),
        (["--k", "two"], "a range such as 2-10"),
        (["--k", "2-4", "--seed", 1], "decks or a range"),
    ],
)
def test_a_bad_range_is_refused(arguments, cause):
    assert cause in run("clusters", *arguments, code=2).output


def test_the_apps_rules_borrow_the_clusters_of_aces_up():
    borrowed = pm.clusters("aces-up-app", deal="1-5")
    assert borrowed["cluster"].tolist() == pm.clusters("aces-up", deal="1-5")["cluster"].tolist()
    assert pm.clusters("aces-up-app").equals(pm.clusters("aces-up"))


def test_the_figure_marks_the_decks_given(monkeypatch):
    drawn = []
    draw = cluster_figures.clusters_figure
    monkeypatch.setattr(cluster_figures, "clusters_figure", lambda *given: drawn.append(draw(*given)) or drawn[0])
    decks = pm.dataset("patience", 600).head(3)
    pm.clusters(on="unmet,stranded", decks=decks["deck"], figure="marked.png")
    stars = drawn[0].axes[0].collections[-1]
    assert stars.get_offsets().tolist() == decks[["unmet", "stranded"]].to_numpy().tolist()


@pytest.mark.parametrize("game", [PATIENCE, game_named("no-deal")])
def test_a_key_has_the_boards_colours_and_can_be_read_on_a_phone(game):
    sheets = "".join(path.read_text("utf-8") for path in Path(pm.__file__).parent.glob("board/static/**/*.css"))
    colours = re.findall(r"\.colour-\d \{ --colour: (#\w+);", sheets)
    axes = cluster_figures.draw_by_cluster(new_axes(), game, json.loads(json.dumps(cluster_view(game))))
    key = axes.get_legend()
    assert [handle.get_color() for handle in key.legend_handles] == list(map(to_hex, colours))[: len(key.texts)]
    assert key.texts[0].get_fontsize() / 72 * 350 / axes.figure.get_figwidth() >= 11
    axes.figure.draw_without_rendering()
    assert all(axes.figure.bbox.contains(*corner) for corner in key.get_window_extent().corners())


def explained(outcomes, groups):
    return outcomes.groupby(groups).transform("mean").var() / outcomes.var()


def best_bins(decks, game, outcome, k):
    """The twin of the baseline: pandas' equal bins of every feature."""
    shares = {
        name: explained(decks[outcome], sum(decks[name] > edge for edge in decks[name].quantile(np.arange(1, k) / k)))
        for name in game.subject.features.names
    }
    return max(shares.items(), key=lambda share: share[1])


def says_both_shares(verdict, decks, game, outcome, **options):
    share = explained(decks[outcome], pm.clusters(game.name, decks=decks["deck"], **options)["cluster"])
    k = len(pm.clusters(game.name, **options))
    name, rival = best_bins(decks, game, outcome, k)
    assert f"On {len(decks):,} decks that they were not found in, the clusters explain {share:.0%} " in verdict
    assert f"{k} equal bins by the best single feature, {game.subject.features[name].title}, " in verdict
    assert f"explains {rival:.0%}." in verdict


@pytest.mark.parametrize("models_dir", [None, HERE / "stored" / "format-1" / "models"], ids=["shipped", "format-1"])
def test_stored_clusters_stand_beside_their_baseline_on_the_same_unseen_decks(models_dir):
    game = game_named("no-deal")
    card = Choice(models_dir, "features").find(game).card
    decks = pm.label("no-deal", 1500, seed=int(card["training"]["seed"] == 0))
    verdict = pm.clusters("no-deal", models_dir=models_dir).attrs["verdict"]
    says_both_shares(verdict, decks, game, "expected_length", models_dir=models_dir)


def test_the_report_gives_the_share_once_with_its_baseline_and_draws_the_elbow():
    pm.evaluate("patience", model="features", seed=3, count=400)
    html = Path("reports/report.html").read_text("utf-8")
    says_both_shares(html, pm.label("patience", 400, seed=3), PATIENCE, "score")
    evidence = html[html.index("These choices were tried") :].partition("</table>")[0]
    assert not re.search(r"\d%", evidence)
    assert Path("reports/patience/elbow.png").exists()
    assert "How closely each number of clusters fits" in html


def test_each_k_of_a_range_has_its_baseline():
    validation = pm.dataset("patience", 600).query("split == 'validation'")
    for row in pm.clusters(on="stranded", k=[2, 5]).itertuples():
        name, share = best_bins(validation, PATIENCE, "score", row.k)
        assert (row.best_feature, row.baseline) == (name, pytest.approx(share))


def test_the_elbow_bends_at_the_true_number_of_clusters():
    generator = np.random.default_rng(0)
    corners = np.array([[0.1, 0.1], [0.1, 0.9], [0.9, 0.1], [0.9, 0.9]])
    values = np.repeat(corners, 200, axis=0) + generator.normal(0, 0.02, (800, 2))
    scaling = {"normalisation": "linear", "low": [0, 0], "high": [1, 1], "centres": corners}
    inertias = {point["k"]: point["inertia"] for point in worth.elbow(values, scaling)}
    assert list(inertias) == list(range(2, 11))
    assert inertias[4] == pytest.approx(2 * 0.02**2, rel=0.1)
    assert inertias[3] > 50 * inertias[4]


def test_each_no_deal_clusters_sentence_is_true_of_other_decks():
    table = pm.clusters("no-deal")
    decks = game_named("no-deal").pack.shuffles(9, 0, 4000)
    counts = []
    for deck in decks.tolist():
        leads = [set(targets(deck, card)) for card in range(52)]
        reached = {0}
        while (further := reached.union(*(leads[card] for card in reached))) != reached:
            reached = further
        pairs = sum(card < other and card in leads[other] for card in range(52) for other in leads[card])
        counts.append((52 - len(set().union(*leads)), len(reached), pairs))
    groups = pd.DataFrame(counts).groupby(pm.clusters("no-deal", decks=decks)["cluster"].to_numpy())
    said = np.array([re.findall(r"\d+\.\d", sentence) for sentence in table["portrait"]], float)
    assert (abs(said - groups.mean()) < 0.05 + 5 * groups.sem()).all(axis=None)
    assert table["portrait"][0] in " ".join(run("clusters", "--game", "no-deal").stdout.split())


def test_a_mean_count_is_given_to_a_tenth():
    lines = [*pm.clusters(seed=1, count=200)["reasons"].explode(), *pm.clusters()["description"].explode()]
    assert "about 0.1" in " ".join(lines)
    assert not [line for line in lines if re.search(r"\.\d\d", line)]
