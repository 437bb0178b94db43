import random
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import patience_ml as pm
from patience_ml.datasets import Dataset
from patience_ml.decks.pack import suited_pack
from patience_ml.games.catalogue import game_named
from patience_ml.games.patience import features as patience
from tests.conftest import HERE
from tests.naive import features as naive
from tests.naive.no_deal import targets

PATIENCE, NO_DEAL = game_named("patience"), game_named("no-deal")
STAGES = {
    (13, 4): [range(1, 6), range(6, 10), range(10, 14)],
    (9, 4): [range(1, 4), range(4, 7), range(7, 10)],
    (7, 3): [range(1, 3), range(3, 5), range(5, 7)],
    (13, 2): [range(1, 4), range(4, 6), range(6, 8)],
    (2, 3): [range(1, 3)],
}


def values_of(game, deck):
    features = game.subject.features
    return dict(zip(features.names, features.compute(deck[None])[0].tolist(), strict=True))


@pytest.mark.parametrize(("ranks", "suits"), STAGES)
def test_patience_features_are_what_their_meanings_say(ranks, suits):
    game = game_named("patience", ranks=ranks, suits=suits)
    for deck in [*game.pack.shuffles(12, 0, 20), game.pack.array, game.pack.array[::-1]]:
        assert values_of(game, deck) == naive.patience(game.pack.text(deck).split(), STAGES[ranks, suits])
    early = STAGES[ranks, suits][0]
    assert game.subject.features["obstacles_1_early_round_2"].meaning.startswith(f"Cards of deals 1-{early[-1]} with")


def test_no_deal_features_match_their_twin():
    for row in pm.label("no-deal", 12, seed=6).to_dict("records"):
        deck = [int(word) for word in row["deck"].split()]
        useful, expected = naive.graph_features(deck)
        expected["cover_bound"] = naive.cover(useful)
        for fade in (70, 85, 95):
            expected |= {f"{name}_{fade}": value for name, value in naive.diffusion(deck, useful, fade / 100).items()}
        found = {name: row[name] for name in NO_DEAL.subject.features.names}
        assert found == pytest.approx(expected, rel=1e-3, abs=1e-6)
        assert row["length"] <= row["best_length"] <= row["cover_bound"] <= row["useful_bound"] <= row["matching_bound"]


@pytest.mark.parametrize("fade", [70, 85, 95])
def test_the_measures_of_a_wander_are_the_means_of_real_ones(fade):
    [deck] = NO_DEAL.pack.shuffles(6, 0, 1)
    cards, values, generator = deck.tolist(), values_of(NO_DEAL, deck), random.Random(0)
    useful, _ = naive.graph_features(cards)
    taken = pd.DataFrame([naive.wander(cards, useful, fade / 100, generator) for _ in range(8000)])
    for name in ("mass", "spread", "looped"):
        assert values[f"{name}_{fade}"] == pytest.approx(taken[name].mean(), abs=4 * taken[name].sem())
    assert values[f"cornered_{fade}"] == pytest.approx(taken["cornered"].mean(), rel=0.5)


@pytest.mark.parametrize("game", [PATIENCE, NO_DEAL])
def test_named_features_are_columns_of_all_in_any_batch(game):
    features = game.subject.features
    decks = game.pack.shuffles(3, 0, 2100)
    whole = features.compute(decks)
    names = features.default[::-3]
    assert np.array_equal(features.compute(decks[2040:], names), whole[2040:, features.indices(names)])
    assert features.compute(decks, []).shape == (2100, 0)
    assert features.compute(decks[:0]).shape == (0, len(features.names))


@pytest.mark.parametrize("name", ["patience", "no-deal"])
@pytest.mark.parametrize(("ranks", "suits"), [(13, 4), (9, 4), (7, 3), (13, 2), (13, 1), (3, 4), (2, 3)])
def test_no_default_feature_is_a_sum_of_others(name, ranks, suits):
    game = game_named(name, ranks=ranks, suits=suits)
    features = game.subject.features
    values = features.compute(game.pack.shuffles(5, 0, 4000), features.default).astype(float)
    with_ones = np.column_stack([values, np.ones(len(values))])
    assert np.linalg.matrix_rank(with_ones / np.linalg.norm(with_ones, axis=0), tol=1e-6) == len(features.default) + 1


def test_ridge_on_the_default_features_predicts_fresh_decks():
    features = PATIENCE.subject.features

    def sample(seed, count):
        decks = PATIENCE.pack.shuffles(seed, 0, count)
        return features.compute(decks, features.default).astype(float), PATIENCE.subject.lone_labels["score"](decks)

    ridge = Ridge().fit(*sample(0, 40_000))
    fresh, scores = sample(77, 20_000)
    assert ridge.score(fresh, scores) >= 0.41


WORDS = {
    "patience": {
        "deals?|piles?": "each row is a deal",
        "beaten": "is beaten if",
        "met": "is met by",
        "unmet": "is unmet if",
        "stranded": "is stranded if",
        "obstacles?": "card's obstacles are",
    },
    "no-deal": {
        "hops?": "has two hops",
        "routes?": "A route starts",
        "useless": "is useless if",
        "within reach": "is within reach if",
        "wanders?": "A wander starts",
        "corners?": "A corner is",
    },
}


@pytest.mark.parametrize("game", WORDS)
def test_each_word_is_defined_once_and_before_it_is_used(game):
    features = game_named(game).subject.features
    generator = random.Random(0)
    some = [generator.sample(features.names, 4) for _ in range(50)]
    for names in [*([name] for name in features.names), *some, features.names]:
        lines = [f"{heading}: {sentence}" for heading, sentence in features.definitions(names).items()]
        lines += [features[name].title for name in names]
        for word, definition in WORDS[game].items():
            uses = [line for line in lines if re.search(rf"\b({word})\b", line)]
            assert [line for line in lines if definition in line] == uses[:1], (names, word)


@pytest.mark.parametrize("game", WORDS)
def test_each_listed_feature_has_its_own_title_and_a_meaning_that_stands_alone(game):
    table = pm.features(game)
    assert table["title"].is_unique
    for meaning in table["meaning"]:
        for word, definition in WORDS[game].items():
            assert definition in meaning or not re.search(rf"\b({word})\b", meaning)


def test_the_cards_behind_a_reason_are_those_that_it_counts():
    features = PATIENCE.subject.features
    for deck in PATIENCE.pack.shuffles(18, 0, 10):
        layout = naive.Layout(PATIENCE.pack.text(deck).split())
        counted = features.counted_cards(deck, features.default)
        assert counted["met"] == list(filter(layout.met, layout.deck))
        assert "obstacles_0_middle_round_2" in counted
        assert counted["beaten_late"] == list(filter(layout.beaten, layout.deck[40:]))
        assert {name: len(cards) for name, cards in counted.items()}.items() <= values_of(PATIENCE, deck).items()
    features = NO_DEAL.subject.features
    for deck in NO_DEAL.pack.shuffles(8, 0, 30):
        counted, values = features.counted_cards(deck, features.default), values_of(NO_DEAL, deck)
        fed = {target for card in range(52) for target in targets(deck.tolist(), card)}
        assert counted["orphans"] == [f"the {deck[card]} at {card}" for card in range(52) if card not in fed]
        assert len(counted["dead_ends"]) == values["dead_ends"]
        assert values["mutual_pairs"] <= len(counted["mutual_pairs"]) <= 2 * values["mutual_pairs"]


def test_a_new_feature_is_one_function_and_never_wraps(monkeypatch):
    monkeypatch.setattr(patience, "_TOTALS", [*patience._TOTALS])
    monkeypatch.setattr(patience, "_definitions", patience._definitions.__wrapped__)

    @patience.feature("order of ranks", "weight of {late}", is_count=False)
    def late_weight(cards):
        """Add the cubes of the ranks in {late}, each times its deal's number."""
        return (cards.rank**3 * cards.deal * cards.late).sum(axis=(0, 1))

    pack = suited_pack()
    features = patience.features_of.__wrapped__(pack)
    assert "late_weight" in features.default
    assert features["late_weight"].title == "weight of deals 11-13"
    assert features.compute(pack.array[None], ["late_weight"]) == 4 * (11**4 + 12**4 + 13**4)


def revised(monkeypatch, **changes):
    monkeypatch.setitem(vars(PATIENCE.subject), "features", replace(PATIENCE.subject.features, stamp="new", **changes))


def test_a_revised_feature_is_never_read_from_a_shard(monkeypatch):
    before = pm.dataset(count=300)
    compute = PATIENCE.subject.features.compute_named
    revised(monkeypatch, compute_named=lambda decks, names: compute(decks, names) + 1000)
    dataset = Dataset.open(PATIENCE, Path("data"))
    names = PATIENCE.subject.features.names
    assert np.array_equal(dataset.split("train").features, before.query("split == 'train'")[names] + 1000)


def test_a_withdrawn_feature_is_not_taken_for_a_label(monkeypatch):
    pm.dataset(count=50)
    revised(monkeypatch, columns=PATIENCE.subject.features.columns[1:])
    assert "beaten_early" not in Dataset.open(PATIENCE, Path("data")).split("train").labels


@pytest.mark.parametrize("game", ["aces-up", "no-deal"])
def test_a_released_dataset_keeps_its_values_and_grows(game):
    shutil.copytree(HERE / "stored" / "format-1" / "data", "data")
    released = pd.read_parquet(Path("data", game))
    grown = pm.dataset(game, 300, seed=Dataset.open(game_named(game), Path("data")).manifest.seed)
    pd.testing.assert_frame_equal(grown[list(released)].head(200), released, check_dtype=False)
    pd.testing.assert_frame_equal(grown[list(released)], pd.read_parquet(Path("data", game)), check_dtype=False)
    assert set(pm.features(game)["name"]) <= set(grown.dropna(axis=1))
