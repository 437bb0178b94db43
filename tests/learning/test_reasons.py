"""Each model's reasons are its own."""

import re
import shutil
from itertools import permutations

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import patience_ml as pm
from patience_ml.games.catalogue import game_named
from patience_ml.learning.model import Inputs, Regressor
from patience_ml.learning.reasons import reasons as reasons_of
from patience_ml.learning.splitting import Splitter, profile_of
from tests.conftest import HERE, run

PATIENCE = game_named("patience")
SUBJECT = PATIENCE.subject
INPUTS = Inputs(SUBJECT, PATIENCE.pack.shuffles(3, 0, 40))


@pytest.fixture(scope="module")
def decks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reasons") / "data"
    pm.dataset("patience", 1500, data_dir=folder, load=False)
    return folder


def splitter_of(names, function):
    regressor = Regressor(names, lambda inputs: inputs.columns(names), lambda table: function(*table.T))
    return Splitter(SUBJECT, regressor, profile_of(SUBJECT, regressor))


def shares(reasons):
    return [float(reason.split()[0]) for reason in reasons]


def test_a_linear_model_is_split_exactly_by_family_and_the_obstacles_by_stage():
    names = ["met", "unmet_late", "stranded", "obstacles_0_early_round_1", "obstacles_1_early_round_3"]
    names.append("obstacles_0_late_round_1")
    weights = np.array([-2, 1, 0.5, -1, 3, 0])
    splitter = splitter_of(names, lambda *columns: 20 + weights @ columns)
    table = INPUTS.columns(names)
    effects = weights * (table - splitter.average)
    assert splitter.parts(table) == pytest.approx(np.add.reduceat(effects, [0, 2, 3, 5], axis=1))
    assert splitter.base == pytest.approx(20 + weights @ splitter.average)
    many = SUBJECT.features.compute(PATIENCE.pack.shuffles(4, 0, 20_000), names)
    assert splitter.average == pytest.approx(many.mean(axis=0), abs=0.1)


def test_any_other_model_is_split_by_shapley_values():
    def product(met, stranded, aces):
        return met * stranded * (1 + aces) / 10

    names = ["met", "stranded", "aces_late"]
    splitter = splitter_of(names, product)
    table = INPUTS.columns(names)
    naive = np.zeros(table.shape)
    for order in permutations(range(3)):
        mixed = np.tile(splitter.average, (len(table), 1))
        for column in order:
            before = product(*mixed.T)
            mixed[:, column] = table[:, column]
            naive[:, column] += (product(*mixed.T) - before) / 6
    parts = splitter.parts(table)
    assert parts == pytest.approx(naive, abs=0.25)
    assert splitter.base + parts.sum(axis=1) == pytest.approx(product(*table.T))


def test_a_part_names_a_count_that_the_model_uses_with_its_cards_if_they_are_few():
    names = ["beaten_early", "last_dead_deal", "aces_late", "ace_piles"]
    splitter = splitter_of(names, lambda beaten, last, aces, piles: 10 + last + 2 * aces)
    _, last, aces, _ = INPUTS.columns(names).T
    assert {0, 1, 2} <= set(aces)
    found = reasons_of(splitter, SUBJECT.targets[0], INPUTS, 10 + last + 2 * aces)
    for deck, reasons, deal in zip(INPUTS.decks, found, last, strict=True):
        text = " ".join(reasons)
        late = [card for card in PATIENCE.pack.text(deck).split()[40:] if card[0] == "A"]
        which = f" ({', '.join(late)})" if late else ""
        assert f": {len(late) or 'no'} Ace{'' if len(late) == 1 else 's'} in deals 11-13{which}, against 0.9" in text
        assert (f"four suits is deal {deal:.0f}" if deal else "no deal has four suits") in text


@pytest.mark.parametrize("game", ["aces-up", "no-deal"])
@pytest.mark.parametrize("models", [None, HERE / "stored" / "format-4" / "models"])
def test_the_parts_add_up_to_the_prediction_with_no_remainder(game, models):
    options = {"seed": 5, "game": game, "model": "features", "models_dir": models, "explain": True, "truth": False}
    table = pm.predict(count=40, **options)
    topics = "|".join({feature.topic for feature in game_named(game).subject.features.columns})
    for name in table.filter(like="_reasons"):
        predicted = table[name.replace("reasons", "predicted")]
        decimals = 2 if name.startswith("expected") else 1
        for reasons, total in zip(table[name], predicted.tolist(), strict=True):
            assert sum(shares(reasons)) == pytest.approx(round(total, decimals))
            assert all(
                re.match(rf"\S+ (for ({topics}): |because this deck's .* cannot be)", one) for one in reasons[1:]
            )
        assert table[name][0] == pm.predict(**options)[name][0]


def late_kings(cards):
    return sum(card[0] == "K" for card in cards[-12:])


@pytest.mark.parametrize(
    "wrap",
    [
        lambda reader: make_pipeline(reader, Ridge()),
        lambda reader: make_pipeline(reader, OneHotEncoder(handle_unknown="ignore"), Ridge()),
        lambda reader: GridSearchCV(make_pipeline(reader, Ridge()), {"ridge__alpha": [1]}, cv=2),
        lambda reader: make_pipeline(
            reader, HistGradientBoostingRegressor(categorical_features=["late_kings"])
        ).set_output(transform="pandas"),
    ],
)
def test_a_model_that_is_given_only_late_kings_is_explained_by_them(decks, wrap):
    reader = pm.DeckFeatures("patience", [], extra={"late_kings": late_kings})
    pm.train(model={"kings": wrap(reader)}, target="score", data_dir=decks)
    told = 0
    for row in pm.predict(seed=5, count=20, model="kings", explain=True, truth=False).itertuples():
        for reason in row.score_reasons[1:]:
            told += 1
            assert f"for your feature late_kings: late_kings is {late_kings(row.deck.split())}, " in reason
        assert sum(shares(row.score_reasons)) == pytest.approx(round(row.score_predicted, 1))
    assert told > 5


def test_each_function_is_one_part_however_many_numbers_it_gives(decks):
    extra = {"ends": lambda cards: [late_kings(cards), late_kings(cards[:12])], "ends_3": late_kings}
    pm.train(model={"mine": make_pipeline(pm.DeckFeatures(features="unmet", extra=extra), Ridge())}, data_dir=decks)
    table = pm.predict(seed=5, count=20, model="mine", explain=True, truth=False)
    topics = {re.search("for (.*?):", reason)[1] for reasons in table["score_reasons"] for reason in reasons[1:]}
    assert topics == {"discards between neighbouring deals", "your feature ends", "your feature ends_3"}


def test_a_model_with_no_named_inputs_says_that_it_has_no_reasons(decks, caplog):
    pm.train(
        "patience", model={"mine": make_pipeline(pm.WalkFeatures(layers=(2,)), Ridge())}, count=300, data_dir=decks
    )
    assert pm.predict(seed=1, model="mine", explain=True)["score_reasons"][0] == []
    assert "mine model has no reasons" in caplog.text
    shutil.copytree(HERE / "stored" / "format-2" / "models", "models", dirs_exist_ok=True)
    assert "has no reasons" in run("predict", "--game", "aces-up", "--seed", 1, "--explain").stderr


def test_the_rules_models_account_is_the_game_itself():
    for row in pm.predict(seed=5, count=10, explain=True).itertuples():
        history = pm.history(row.deck)
        left = " ".join(history.iloc[-1][f"pile_{pile}"] for pile in range(1, 5)).split()
        stay, *changes, _ = row.score_reasons
        assert set(re.findall(r"\b\w[CDHS]\b", stay)) == {card for card in left if card[0] != "A"}
        steps = np.zeros(13)
        for sentence in changes:
            for amount, deals in re.findall(r"by (\d+) in ([^;]*)", sentence):
                steps[[int(deal) - 1 for deal in re.findall(r"\d+", deals)]] = int(amount) * (-1) ** (
                    "falls" in sentence
                )
        assert (steps.cumsum() - 4).tolist() == pm.play(row.deck)["walk"][0]


def test_the_networks_account_is_of_its_own_cards():
    for row in pm.predict(seed=5, count=10, explain=True, model="network").itertuples():
        stay = [at for at, card in enumerate(row.deck.split()) if row.cards[at] >= 0.5 and card[0] != "A"]
        assert re.findall(r"\b\w[CDHS]\b", row.score_reasons[0]) == [row.deck.split()[at] for at in stay]
        said = re.findall(r"(\d) in ([^;]*)", row.score_reasons[1])
        deals = [int(deal) for amount, deals in said for deal in re.findall(r"\d+", deals) * int(amount)]
        assert sorted(deals) == [at // 4 + 1 for at in stay]


@pytest.mark.parametrize("model", ["rules", "network"])
def test_in_no_deal_a_card_that_nothing_leads_to_is_never_reached(model):
    for row in pm.predict(seed=5, count=5, game="no-deal", explain=True, model=model, truth=False).itertuples():
        ranks = list(map(int, row.deck.split()))
        fed = {(at + way * rank) % 52 for at, rank in enumerate(ranks) for way in (1, -1)}
        never = row.expected_length_reasons[-2]
        assert "never reached" in never
        positions = set(map(int, re.findall(r"\d+", never.partition("at position")[2])))
        assert set(range(1, 52)) - fed <= positions
        assert 0 not in positions


@pytest.mark.parametrize(("game", "target"), [("patience", "score"), ("no-deal", "expected_length")])
@pytest.mark.parametrize("model", ["rules", "network"])
def test_an_account_ends_with_the_models_typical_prediction(game, target, model):
    table = pm.predict(seed=5, count=200, game=game, explain=True, model=model, target=target, truth=False)
    [said] = {reasons[-1] for reasons in table[f"{target}_reasons"]}
    typical = float(re.fullmatch(r"For comparison, it predicts (\S+) for a typical shuffle.", said)[1])
    predicted = table[f"{target}_predicted"]
    assert predicted.quantile(0.35) <= typical <= predicted.quantile(0.65)
