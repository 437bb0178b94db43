import math
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import patience_ml as pm
from patience_ml._types import silent
from patience_ml._workers import workers
from patience_ml.games.catalogue import game_named
from patience_ml.studies import sources
from patience_ml.studies.simulation import wilson
from tests.conftest import reference, rows, run
from tests.naive import no_deal as naive


@pytest.mark.parametrize(
    ("game", "policy", "mean", "sd"),
    [
        ("patience", "standard", 13.627, 5.672),
        ("no-deal", "random", 18.746, 6.317),
        ("no-deal", "forward-biased", 18.780, 6.214),
        ("no-deal", "less-visited", 19.155, 5.878),
    ],
)
def test_a_million_games_agree_with_independent_figures(game, policy, mean, sd):
    [row] = pm.simulate(game, 10**6, policy=policy).to_dict("records")
    assert (row["mean"], row["sd"]) == pytest.approx((mean, sd), abs=0.02)
    assert game != "patience" or row["win_rate"] == pytest.approx(0.0036, abs=0.0002)


def test_a_simulation_sums_up_the_games_that_play_gives():
    lengths = pm.play(seed=1, count=300, game="no-deal", policy_seed=2, win_at=20)["length"]
    [row] = pm.simulate("no-deal", 300, seed=1, policy_seed=2, win_at=20, figure="lengths.png").to_dict("records")
    assert row["distribution"] == Counter(lengths)
    assert (row["mean"], row["sd"], row["wins"]) == pytest.approx(
        (lengths.mean(), lengths.std(), (lengths == 20).sum())
    )
    assert (row["win_rate_low"], row["win_rate_high"]) == pytest.approx(
        stats.binomtest(row["wins"], 300).proportion_ci(method="wilson")
    )
    assert Path("lengths.png").read_bytes().startswith(b"\x89PNG")


def test_undecided_decks_widen_the_interval():
    sure, hurried = (pm.winnability("aces-up", 1500, max_nodes=nodes).iloc[0] for nodes in (None, 50))
    assert sure["undecided"] == 0 < hurried["undecided"]
    solved = pm.solve(seed=0, count=1500, game="aces-up", max_nodes=50, no_moves=True)
    assert hurried["undecided"] == solved["winnable"].isna().sum()
    assert hurried["low"] < sure["low"] < 0.23688 < sure["high"] < hurried["high"]
    assert wilson(0, 10, 10) == (0, 1)


def test_no_error_is_given_that_cannot_be_trusted():
    screened, sampled = rows("winnability", "--game", "no-deal", "--count", 2000)
    assert screened["standard_error"] is sampled["standard_error"] is sampled["low"] is sampled["high"] is None
    assert screened["low"] < 6.4e-7 < screened["high"]
    shown = run("winnability", "--game", "no-deal", "--count", 2000, "--method", "sampling")
    assert "raise --count" in shown.stderr
    assert "interval" not in shown.stdout
    assert pm.path_shares(2000)["standard_error"].isna().all()


def test_the_intervals_that_sampling_gives_hold():
    """The sample is barely large enough to be given any."""
    pack = {"ranks": 4, "suits": 2}
    true = pm.path_shares(exact=True, **pack)["share"][:3].sum()
    found = pd.concat(pm.winnability("no-deal", 300, method="sampling", seed=seed, **pack) for seed in range(300))
    assert pm.winnability("no-deal", 100, method="sampling", **pack)["low"].isna().all()
    assert ((found["low"] <= true) & (true <= found["high"])).mean() == pytest.approx(0.95, abs=0.03)


def test_reproduce_agrees_except_where_the_paper_errs():
    claims = pm.reproduce(200_000).set_index("claim")
    differing = claims.query("verdict != 'agrees'")
    assert set(differing.index) - {"median best score"} == {"lowest score on the way", "share of scores from 8 to 19"}
    assert (differing["explanation"].str.len() > 40).all()
    assert Path("reports/report.html").read_text(encoding="utf-8").count("data:image/png") == 7
    assert [tuple(map(int, row["deck"].split())) for row in reference("no_deal")[:2]] == [
        sources.WINNING_DECK,
        sources.LOSING_DECK,
    ]


def test_a_wrong_rule_makes_reproduce_disagree():
    no_deal = game_named("no-deal")
    wrong = sources.Games(
        game_named("patience", any_card_moves=True),
        game_named("aces-up", any_card_moves=False),
        game_named("no-deal", repeats=1),
        no_deal,
    )
    with workers() as on:
        claims, _ = sources.reproduction(wrong, 0, 20_000, on, silent)
    verdicts = {claim.claim: claim.verdict for claim in claims}
    for claim in (
        "mean score",
        "strategy 1: mean length",
        "his losing deck: shortest, if one may concede",
        "share winnable by best play",
    ):
        assert verdicts[claim] == "differs"


def test_the_chain_counts_the_walks():
    walks = np.array(pm.label("patience", 2000)["walk"].tolist())
    table = pm.transitions(count=2000)
    assert table.groupby(["deal", "score_before"])["probability"].sum().to_numpy() == pytest.approx(1)
    counted = {(row.score_before, row.score_after): row.games for row in table.query("deal == 7").itertuples()}
    assert counted == Counter(map(tuple, walks[:, 5:7].tolist()))
    finals = Counter(walks[walks[:, 11] == 12, 12].tolist())
    forecast = pm.forecast(12, 12, count=2000)
    assert dict(zip(forecast["final_score"], forecast["probability"] * finals.total(), strict=True)) == pytest.approx(
        finals
    )
    with pytest.raises(pm.SettingError, match="had a score of 40 after deal 2"):
        pm.forecast(2, 40, count=2000)


def test_the_chain_holds_on_unseen_games():
    table = pm.check_forecast(count=50_000)
    assert table["r2_chain"].is_monotonic_increasing
    assert (table["r2_chain"] - table["r2_score"]).abs().max() < 0.02
    assert table["coverage"].between(0.7, 0.9).all()
    for richer in ("r2_with_previous", "r2_with_heights"):  # Either would gain much if it saw the next deal.
        assert (table[richer] - table["r2_score"]).abs().max() < 0.02


def classified(deck):
    paths = [naive.hamiltonian_paths(deck, [start]) for start in range(len(deck))]
    cycles, starts = sum(0 in naive.targets(deck, path[-1]) for path in paths[0]), sum(map(bool, paths))
    kind = "cycle" if cycles else "top-path" if paths[0] else "other-path" if starts else "none"
    return {
        "kind": kind,
        "winning_paths": len(paths[0]),
        "cycles": cycles,
        "starting_cards": starts,
        "loop_covers": naive.loop_covers(deck),
    }


@pytest.mark.parametrize(("ranks", "suits"), [(3, 2), (4, 2), (3, 3), (6, 1)])
def test_exact_counts_and_both_estimators(ranks, suits):
    pack = {"ranks": ranks, "suits": suits}
    orders = naive.orders(game_named("no-deal", **pack).pack.cards)
    expected = list(map(classified, orders))
    assert pm.paths(orders, **pack).drop(columns=["game", "variation", "deck"]).to_dict("records") == expected
    exact = pm.path_shares(exact=True, **pack)
    assert +Counter(exact.groupby(exact["kind"].str.split(",").str[0])["decks"].sum().to_dict()) == Counter(
        row["kind"] for row in expected
    )
    sampled = pm.path_shares(40_000, **pack)
    assert (sampled["standard_error"].notna() == (exact["share"] > 0)).all()
    assert ((sampled["share"] - exact["share"]).abs() <= 4 * sampled["standard_error"].fillna(0) + 1e-12).all()
    share = np.mean([row["winning_paths"] > 0 for row in expected])
    for row in pm.winnability("no-deal", 100_000, **pack).itertuples():
        assert abs(row.winnable - share) <= 4 * row.standard_error < 0.02


def test_the_estimators_agree_on_a_larger_pack_and_with_solving():
    screened, sampled = pm.winnability("no-deal", 400_000, ranks=7).itertuples()
    assert abs(screened.winnable - sampled.winnable) < 4 * math.hypot(screened.standard_error, sampled.standard_error)
    wins = {
        pm.winnability("no-deal", 1000, ranks=4, method=method, win_at=at)["wins"][0]
        for method, at in (("screening", None), ("solving", 16))
    }
    assert wins == {pm.solve(seed=0, count=1000, game="no-deal", ranks=4)["winnable"].sum()}


@pytest.mark.parametrize("kind", ["cycle", "top-path", "other-path", "none"])
def test_examples_of_each_kind(kind):
    table = pm.path_examples(kind, 3, figure="graph.png" if kind == "cycle" else None)
    assert table["kind"].tolist() == [kind] * 3
    solved = pm.solve(table, "no-deal")
    assert solved["winnable"].tolist() == [kind in ("cycle", "top-path")] * 3
    assert solved["cycle"].tolist() == [kind == "cycle"] * 3
