"""`RuleLearner`: the house rules that it finds, how it says them, and what it refuses."""

import io
import pickle
from pathlib import Path
from random import Random

import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

import patience_ml as pm
from patience_ml.decks.check import read_piles
from patience_ml.games.catalogue import game_named
from patience_ml.learning.rules.rulebook import OFF, Condition, Rule
from patience_ml.learning.rules.tables import QUESTIONS, Tables, Tops
from tests.naive import patience as naive

DISCARD = "Take a top card off the table if a higher card of its suit is showing."
MUST_DISCARD = "You must take a top card off the table if a higher card of its suit is showing."


def decks(count, seed=1, **pack):
    return pm.read_decks(seed=seed, count=count, **pack)["deck"].tolist()


def rank(card):
    return "23456789TJQKA".index(card[0]) + 2


def in_suit(one, other):
    return one[1] == other[1] and rank(one) > rank(other)


def in_colour(one, other):
    return (one[1] in "DH") == (other[1] in "DH") and rank(one) > rank(other)


def is_ace(card):
    return card[0] == "A"


def play(deck, beats=in_suit, may_move=lambda card: False, piles=4, gap=min, moving=None, slips=0, beneath=False):
    """Return a house rule's table after each turn.

    With a chance of `moving`, the player picks any move. One overlooks a share `slips` of the discards.
    """
    luck = Random(deck)
    cards = deck.split()
    table = [[] for _ in range(piles)]
    tables = []
    for start in range(0, len(cards), piles):
        for pile, card in zip(table, cards[start : start + piles], strict=False):
            pile.append(card)
        while True:
            tops = [pile[-1] for pile in table if pile]
            beaten = [
                pile
                for pile in table
                if pile and any(beats(top, pile[-1]) for top in tops + pile[-2:-1] * beneath if top != pile[-1])
            ]
            movers = [pile for pile in table if len(pile) > (moving in (None, 1)) and may_move(pile[-1])]
            gaps = [number for number, pile in enumerate(table) if not pile]
            if beaten:
                if luck.random() < slips:
                    break
                beaten[0].pop()
            elif movers and gaps and moving is None:
                table[gap(gaps)].append(movers[0].pop())
            elif movers and gaps and luck.random() < moving:
                table[luck.choice(gaps)].append(luck.choice(movers).pop())
            else:
                break
        tables.append(" / ".join(" ".join(pile) or "-" for pile in table))
    return tables


def taught(games, **house):
    watched = decks(games)
    return pm.RuleLearner().fit(watched, tables=[play(deck, **house) for deck in watched])


def score(tables):
    return len(tables[-1].replace("/", "").replace("-", "").split()) - 4


@pytest.mark.parametrize(
    ("house", "sentence"),
    [
        ({"beats": lambda one, other: in_suit(other, one)}, "if a lower card of its suit is showing."),
        ({"beats": in_colour}, "if a higher card of its colour is showing."),
        ({"beats": lambda one, other: one[0] == other[0]}, "if a card of its rank is showing"),
        ({"beats": in_suit, "may_move": lambda card: rank(card) >= 12}, "if it is a Queen or higher and it covers"),
        ({"beats": in_suit, "may_move": lambda card: card[0] == "A", "gap": max}, "to the rightmost empty pile"),
        ({"beats": in_suit, "may_move": lambda card: card[0] == "A", "piles": 5}, "if it is an Ace"),
        ({"beats": in_suit, "piles": 3}, DISCARD),
        ({"beneath": True}, "if it lies directly on a higher card of its suit."),
    ],
)
def test_it_finds_house_rules_that_no_engine_plays(house, sentence):
    unseen = decks(150, seed=2)
    learner = taught(120, **house)
    assert sentence in str(learner.rules_)
    assert (learner.explained_, learner.held_out_, learner.unexplained_) == (1, 1, [])
    assert learner.predict(unseen).tolist() == [score(play(deck, **house)) for deck in unseen]


@pytest.mark.parametrize(("ranks", "suits"), [(7, 3), (9, 2)])
def test_it_is_not_misled_by_a_rule_that_is_nearly_right(ranks, suits):
    """With fewer suits than piles, no card that covers another stays on top, so it seems to be discarded."""
    pack = {"game": "aces-up", "ranks": ranks, "suits": suits}
    learner = pm.RuleLearner(**pack).fit(decks(300, **pack))
    assert learner.explained_ == 1
    assert str(learner.rules_).startswith(DISCARD)


@pytest.mark.parametrize(
    ("house", "moves"),
    [
        ({"may_move": is_ace, "moving": 0.6}, ["You may move a top card to an empty pile if it is an Ace."]),
        ({"may_move": lambda card: rank(card) >= 12, "moving": 0.5}, ["if it is a Queen or higher."]),
        ({"may_move": bool, "moving": 0.7}, ["You may move a top card to an empty pile."]),
        ({"may_move": bool, "moving": 1}, ["if it covers another card.", "You must make such a move"]),
        ({}, ["No card was seen to move"]),
    ],
)
def test_it_finds_the_choices_of_a_free_player_and_no_junk(house, moves):
    learner = taught(300, **house)
    discard, *others = str(learner.choices_).splitlines()
    assert discard == MUST_DISCARD
    assert all(wanted in said for wanted, said in zip(moves, others, strict=True))
    assert ("follows no fixed policy" in str(learner.rules_)) == bool(house)
    assert len(set(learner.rules_.rules)) == len(learner.rules_.rules) <= 3


@pytest.mark.parametrize("any_card", [False, True])
def test_the_best_score_is_that_of_trying_every_game(any_card):
    pack = {"game": "aces-up" if any_card else "patience", "ranks": 4}
    unseen = decks(60, seed=2, **pack)
    found = pm.RuleLearner(**pack).fit(decks(300, **pack)).predict_best(unseen)
    assert found.tolist() == [naive.best_score(tuple(deck.split()), any_card, not any_card, True) for deck in unseen]


def test_a_few_overlooked_discards_are_listed_and_do_not_hide_the_rule():
    learner = taught(20, slips=0.02)
    assert [str(rule) for rule in learner.rules_.rules] == [DISCARD]
    assert 0.8 < learner.explained_ == 1 - len(learner.unexplained_) / 260 < 1
    number, turn = learner.unexplained_[0]
    slipped, careful = (play(decks(20)[number - 1], slips=slips) for slips in (0.02, 0))
    assert slipped[: turn - 1] == careful[: turn - 1]
    assert slipped[turn - 1] != careful[turn - 1]


@pytest.mark.parametrize(("games", "warns"), [(1, True), (3, True), (100, False)])
def test_it_warns_when_it_has_seen_too_little(games, warns, caplog):
    pm.RuleLearner().fit(decks(games))
    assert ("Too few games" in caplog.text) == warns


def test_a_game_that_cannot_be_read_is_named_and_skipped_if_asked(caplog):
    watched = decks(40)
    tables = [play(deck) for deck in watched]
    tables[6][3] = "KX / - / - / -"
    watched[9] = watched[9][3:]
    learner = pm.RuleLearner(skip_invalid=True).fit(watched, tables=tables)
    assert learner.rules_.turns_explained == 38 * 13
    assert "Skipped deck 7, turn 4" in caplog.text
    assert "Skipped row 10" in caplog.text


def test_tables_are_not_taken_for_scores_or_dropped_in_silence():
    watched = decks(30)
    tables = [play(deck, piles=5) for deck in watched]
    with pytest.raises(pm.SettingError, match="tables="):
        pm.RuleLearner().fit(watched, tables)
    mine = {"mine": pm.RuleLearner().fit(watched, tables=tables)}
    with pytest.raises(pm.SettingError, match="learned your own game"):
        pm.evaluate("patience", seed=1, count=20, extra=mine, extra_count=200, target="score")
    assert not list(Path().iterdir())


def test_a_game_that_deals_on_only_some_piles_is_told_so():
    [deck] = decks(1)
    a, b, c, d, e, f, g, h = deck.split()[:8]
    with pytest.raises(pm.DeckError, match="deals on only some piles"):
        pm.RuleLearner().fit(
            [deck], tables=[[f"{a} / {b} / {c} / {d}", f"{a} / {b} {e} / {c} {f} / {d} {g}", f"{a} / {h} / - / -"]]
        )
    with pytest.raises(pm.DeckError, match="130 piles"):
        pm.RuleLearner().fit([deck], tables=[[" / ".join("-" * 130)]])


def test_rules_beyond_its_vocabulary_are_not_called_exact(caplog):
    watched = decks(40)
    tables = [play(deck, lambda one, other: one[1] != "S" and in_suit(one, other)) for deck in watched]
    learner = pm.RuleLearner().fit(watched, tables=tables)
    assert 0 < learner.explained_ < 1
    assert f"only {round(520 * learner.explained_)} of the 520 turns" in str(learner.rules_)
    assert "not exact" in caplog.text
    assert "a rule that it cannot express. It can ask about a top card's rank" in caplog.text


def log_of(watched, **house):
    turns = [(deck, turn, table) for deck in watched for turn, table in enumerate(play(deck, **house), 1)]
    return pd.DataFrame(turns, columns=["deck", "turn", "table"])


def saved(content, encoding="utf-8"):
    Path("log.csv").write_bytes(content.encode(encoding))
    return "log.csv"


@pytest.mark.parametrize(
    "form",
    [
        lambda log: log,
        lambda log: log.sort_values("turn", kind="stable"),
        lambda log: log.to_dict("records"),
        lambda log: saved(log.to_csv()),
        lambda log: Path(saved(log.rename(columns=str.title).to_csv(sep=";", lineterminator="\r\n"), "utf-8-sig")),
        lambda log: saved("My games\n\n" + log.iloc[:, ::-1].to_csv(sep="\t", index=False), "utf-16"),
        lambda log: saved(log.assign(deck=log["deck"].where(log["turn"] == 1)).to_csv(index=False) + ",,\n"),
        lambda log: io.StringIO(log.to_json(orient="records", lines=True)),
        lambda log: log.to_excel("log.xlsx", startrow=2) or "log.xlsx",
    ],
)
def test_a_log_teaches_its_own_rules_however_it_is_saved(form):
    learner = pm.RuleLearner().fit(form(log_of(decks(30), beats=in_colour)))
    assert "if a higher card of its colour is showing." in str(learner.rules_)
    assert learner.rules_.turns_explained == 30 * 13


def test_a_log_that_cannot_be_read_never_teaches_the_standard_rules():
    log = log_of(decks(3), beats=in_colour)
    for broken, cause in (
        (log.rename(columns={"table": "piles"}), "head the column of its piles `table`"),
        (log.rename(columns={"deck": "cards"}), "needs a `deck` column"),
        (log.drop(index=25), "deck 2, turn 13: there is no table"),
    ):
        with pytest.raises(pm.DeckError, match=cause):
            pm.RuleLearner().fit(saved(broken.to_csv(index=False)))
    with pytest.raises(pm.SettingError, match="not both"):
        pm.RuleLearner().fit(log, tables=[])


def test_scores_that_contradict_the_games_are_refused(monkeypatch):
    monkeypatch.setattr("patience_ml.learning.rules.estimator.GAMES_WATCHED", 60)
    table = pm.label("patience", 70)
    learner = pm.RuleLearner()
    with pytest.raises(pm.SettingError, match="of 70 scores contradict"):
        learner.fit(table["deck"], table["best_score"])
    with pytest.raises(pm.SettingError, match=r"1 of 70 scores contradict .* row 70"):
        learner.fit(table["deck"], table["score"] + (table.index == 69))
    assert not hasattr(learner, "held_out_")
    log = log_of(decks(3))
    so_far = [score([written]) for written in log["table"]]
    assert learner.fit(log, so_far).explained_ == 1
    with pytest.raises(pm.SettingError, match=r"3 of 3 scores contradict .* row 13"):
        learner.fit(log, [value + 4 for value in so_far])


def test_the_estimator_clones_pickles_and_cross_validates():
    table = pm.label("aces-up", 120)
    learner = clone(pm.RuleLearner("aces-up"))
    assert cross_val_score(learner, table["deck"], table["score"], cv=2).tolist() == [1, 1]
    assert pickle.loads(pickle.dumps(learner.fit(table))).predict(table).tolist() == table["score"].tolist()
    assert learner.n_features_in_ == pm.DeckFeatures().fit(table).n_features_in_ == len(table.columns)
    tables = [play(deck, in_colour) for deck in table["deck"]]
    found = cross_val_score(learner, table["deck"], list(map(score, tables)), cv=2, params={"tables": tables})
    assert found.tolist() == [1, 1]
    with pytest.raises(pm.SettingError, match="use patience or aces-up"):
        pm.RuleLearner("no-deal").fit(table)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda game, deck: game.pop(), "deck 2, turn 13: there is no table"),
        (lambda game, deck: game.append(game[-1]), "deck 2, turn 14: the deck is all dealt"),
        (lambda game, deck: game.insert(2, "- / - / -"), "deck 2, turn 3: the table has 3 piles"),
        (lambda game, deck: game.insert(0, f"{deck[9]} / - / - / -"), "deck 2, turn 1: .* has not been dealt yet"),
        (lambda game, deck: game.insert(0, f"{deck[0]} / {deck[0]} / - / -"), "deck 2, turn 1: .* twice"),
        (lambda game, deck: game.__setitem__(1, "- / - / - / -"), "deck 2, turn 3: .* had left it"),
        (lambda game, deck: game.insert(4, "KX / - / - / -"), "deck 2, turn 5: pile 1.*KX"),
    ],
)
def test_tables_that_do_not_fit_name_the_deck_and_the_turn(change, cause):
    watched = decks(3)
    tables = [play(deck, lambda one, other: False) for deck in watched]
    change(tables[1], watched[1].split())
    with pytest.raises(pm.DeckError, match=cause):
        pm.RuleLearner().fit(watched, tables=tables)
    with pytest.raises(pm.DeckError, match="3 decks, and tables for 2"):
        pm.RuleLearner().fit(watched, tables=tables[:2])


@pytest.mark.parametrize(
    ("condition", "clause"),
    [
        (("rank", False, 13), "it is not an Ace"),
        (("rank", False, 8), "it is an 8 or lower"),
        (("rank", True, 10), "it is a Jack or higher"),
        (("cards beneath it", False, 0), "it lies alone"),
        (("cards beneath it", True, 2), "its pile has more than 3 cards"),
        (("empty piles", True, 1), "at least 2 piles are empty"),
        (("lower top cards covering another", False, 0), "no lower card that covers another is showing"),
        (
            ("equal top cards of its colour to its right", True, 0),
            "a card of its rank and colour is showing to its right",
        ),
        (("top cards of its suit", False, 1), "at most one different card of its suit is showing"),
    ],
)
def test_a_sentence_is_built_from_its_conditions(condition, clause):
    assert str(Rule((Condition(*condition),), OFF)) == f"Take a top card off the table if {clause}."


def test_the_questions_count_what_they_say():
    piles = read_piles(game_named("patience").pack, "2C KD 9D / QD / - / 3H 9H")
    tops = Tops(Tables.of([piles], tallest=3))
    for name, counts in {
        "rank": [9, 12, 9],
        "cards beneath it": [2, 0, 1],
        "empty piles": [1, 1, 1],
        "higher top cards of its colour": [1, 0, 1],
        "lower top cards covering another to its right": [0, 1, 0],
        "equal top cards to its left": [0, 0, 1],
        "top cards of its suit covering another": [0, 1, 0],
        "higher card beneath of its suit": [1, 0, 0],
        "card beneath of its colour": [1, 0, 1],
    }.items():
        assert QUESTIONS[name].answer(tops)[[0, 1, 3], 0].tolist() == counts, name
