"""Each statistic, on data whose answer is known."""

from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as theirs

import patience_ml as pm
from patience_ml._types import silent
from patience_ml._workers import workers
from patience_ml.games.catalogue import game_named
from patience_ml.games.players import WinCounter, WinTally
from patience_ml.learning import metrics, section
from patience_ml.learning.calibration import calibrate, chances_of, estimate, fit_chance, fit_interval, interval_ends
from patience_ml.learning.clusters import fitting as clusters
from patience_ml.learning.model import Examples, Guesses, Inputs
from patience_ml.learning.unusual import distance_from_usual, fit_usual, is_patterned
from patience_ml.studies import grading, simulation, sources
from patience_ml.studies.simulation import Tally, counted, wilson

PATIENCE = game_named("patience")
FEATURES = PATIENCE.subject.features


@pytest.fixture
def generator():
    return np.random.default_rng(1)


@pytest.fixture(scope="module")
def inputs():
    return Inputs(PATIENCE.subject, PATIENCE.pack.shuffles(1, 0, 4000))


def column(inputs, name):
    return inputs.columns([name])[:, 0]


def guessing(guesses, can_be_exact=False):
    return SimpleNamespace(guess=lambda inputs: guesses, can_be_exact=can_be_exact, least_doubt=lambda target: 0)


def test_metrics_match_scikit_learn(generator):
    true = generator.integers(2, size=300)
    predicted = (true + generator.normal(size=300)).round(1)
    for ours, reference in (
        (metrics.auc, theirs.roc_auc_score),
        (metrics.r2, theirs.r2_score),
        (metrics.mae, theirs.mean_absolute_error),
        (metrics.rmse, theirs.root_mean_squared_error),
    ):
        assert ours(true, predicted) == pytest.approx(reference(true, predicted))
    assert metrics.exact(np.array([1, 2, 3, 4]), np.array([1.4, 1.6, 2.6, 5])) == 0.75


def test_each_metric_stands_under_its_own_name():
    def values(table, true, predicted):
        return {
            name: found.value for name, found in metrics.measure(table, np.array(true), np.array(predicted)).items()
        }

    chances = values(metrics.CHANCE_ERRORS, [1, 1, 0, 0], [0.9, 0.4, 0.5, 0.2])
    assert chances == pytest.approx({"auc": 3 / 4, "brier": (0.01 + 0.36 + 0.25 + 0.04) / 4})
    scores = values(metrics.WHOLE_ERRORS, [0, 2, 4, 6], [0.0, 3, 4, 3])
    assert scores == pytest.approx({"mae": 1, "rmse": 2.5**0.5, "r2": 1 - 2.5 / 5, "exact": 2 / 4})


def test_bootstrap_intervals_cover_19_times_in_20(generator):
    mean_miss = np.sqrt(2 / np.pi)
    found = [
        metrics.measure({"mae": metrics.mae}, generator.normal(size=200), np.zeros(200))["mae"] for _ in range(300)
    ]
    assert 0.91 < np.mean([low <= mean_miss <= high for _, low, high in found]) < 0.98
    width = 2 * 1.96 * np.sqrt((1 - 2 / np.pi) / 200)
    assert np.mean([high - low for _, low, high in found]) == pytest.approx(width, rel=0.07)


def test_the_ceiling_is_the_share_of_variance_between_decks(generator):
    means = generator.normal(20, 1, 50_000)
    assert metrics.ceiling(means + generator.normal(0, 2, 50_000), means) == pytest.approx(1 / 5, abs=0.005)


def test_intervals_hold_where_they_are_narrow_and_where_they_are_wide(generator):
    def sample():
        spreads = generator.uniform(0.5, 3, 20_000)
        return spreads**2 * (generator.exponential(size=20_000) - 1), spreads  # Skewed, and the spread misleads.

    interval = fit_interval(*sample())
    errors, spreads = sample()
    low, high = interval_ends(interval, np.zeros(20_000), spreads)
    holds = (low <= errors) & (errors <= high)
    fifths = np.array_split(np.argsort(high - low), 5)
    assert holds.mean() == pytest.approx(0.8, abs=0.01)
    assert [holds[rows].mean() for rows in fifths] == pytest.approx([0.8] * 5, abs=0.03)
    assert (high - low)[fifths[-1]].mean() > 5 * (high - low)[fifths[0]].mean()
    assert np.mean(errors > high) == pytest.approx(0.1, abs=0.01)


def test_intervals_hold_in_every_tenth_of_the_predictions_whatever_the_spread_says(generator, inputs):
    target = PATIENCE.subject.targets[0]

    def sample():
        predicted = generator.uniform(10, 30, 4000)
        return Guesses({"score": predicted}), predicted + generator.normal(size=4000) * (predicted - 9) / 8

    guesses, true = sample()
    fitted = calibrate(guessing(guesses), Examples(inputs, {"score": true}))["score"]
    guesses, true = sample()
    predicted, low, high = estimate(target, fitted, guesses, inputs)
    holds = (low <= true) & (true <= high)
    assert min(holds[tenth].mean() for tenth in np.array_split(np.argsort(predicted), 10)) > 0.75


def test_a_model_that_can_be_exact_holds_the_nearest_whole_number():
    interval = fit_interval(np.zeros(100), np.ones(100), holds_nearest=True)
    low, high = interval_ends(interval, np.array([6.98, 7.03]), np.ones(2))
    assert (low.tolist(), high.tolist()) == ([6.98, 7], [7, 7.03])


@pytest.mark.parametrize("can_be_exact", [False, True])
def test_only_whole_targets_of_such_a_model_are_calibrated_to_hold_it(can_be_exact):
    game = game_named("no-deal")
    inputs = Inputs(game.subject, game.pack.shuffles(1, 0, 100))
    predicted = {"expected_length": np.full(100, 19.98), "best_length": np.full(100, 19.98)}
    guesses = Guesses(predicted, dict.fromkeys(predicted, np.ones(100)))
    fitted = calibrate(guessing(guesses, can_be_exact), Examples(inputs, predicted))
    highs = {
        target.name: estimate(target, fitted[target.name], guesses, inputs).high[0] for target in game.subject.targets
    }
    assert highs == pytest.approx({"expected_length": 19.98, "best_length": 20 if can_be_exact else 19.98})


def test_few_calibration_decks_seldom_give_intervals_that_hold_too_little(generator):
    def held():
        interval = fit_interval(generator.normal(size=500), np.ones(500))
        return stats.norm.cdf(interval["above"][0]) - stats.norm.cdf(interval["below"][0])

    shares = np.array([held() for _ in range(400)])
    assert np.mean(shares < 0.785) < 0.01
    assert shares.mean() < 0.85


def test_the_chance_of_each_value_is_that_of_the_misses_and_keeps_within_limits(generator, inputs):
    target = PATIENCE.subject.targets[0]
    guesses = Guesses({"score": np.full(4000, 20.0)})
    true = 17 + generator.binomial(6, 0.5, 4000)
    fitted = calibrate(guessing(guesses), Examples(inputs, {"score": true}))["score"]
    chances = chances_of(target, fitted, guesses, inputs)
    assert chances[0] == pytest.approx(stats.binom.pmf(np.arange(49) - 17, 6, 0.5), abs=0.03)
    assert chances.min() > 0
    limited = guesses._replace(limits={"score": (np.full(4000, 19), np.full(4000, 20))})
    [row, *_] = chances_of(target, fitted, limited, inputs)
    assert (np.flatnonzero(row).tolist(), row.sum()) == ([19, 20], pytest.approx(1))


def test_the_ranked_probability_score_of_a_sure_value_is_its_miss():
    chances = np.array([[0, 0, 1, 0], [0.5, 0, 0.5, 0]])
    assert metrics.ranked_probability_scores(np.array([0, 1]), chances).tolist() == [2, 0.5]


def test_a_paired_difference_sees_what_two_intervals_cannot(generator):
    true = generator.normal(size=500)
    guessed = true + 3 + generator.normal(size=500)
    assert metrics.difference(metrics.mae, true, guessed + 0.01, guessed) == pytest.approx([0.01] * 3, abs=5e-4)


def test_chances_are_calibrated_and_keep_their_order(generator, inputs):
    logits = generator.normal(size=40_000)
    chances = 1 / (1 + np.exp(-2 * logits))
    won = generator.random(40_000) < chances
    curve = fit_chance(logits, won.astype(float))
    fitted = np.interp(logits, *curve)
    assert np.abs(fitted - chances).mean() < 0.01
    assert len(np.unique(fitted)) > 39_000


def test_undecided_labels_are_left_out_of_calibration(inputs):
    subject = game_named("aces-up-app").subject
    undecided = np.arange(4000) % 2 == 1
    guesses = Guesses({"best_score": np.full(4000, 7.0), "winnable": np.zeros(4000)}, {"best_score": np.ones(4000)})
    labels = {"best_score": np.where(undecided, np.nan, 7), "winnable": np.where(undecided, np.nan, 1)}
    fitted = calibrate(guessing(guesses), Examples(Inputs(subject, inputs.decks), labels))
    assert fitted["best_score"]["interval"]["below"] == [0]
    assert fitted["winnable"]["curve"] == [[0], [0.999]]


def test_importances_find_the_feature_that_a_model_uses(inputs):
    model = SimpleNamespace(guess_one=lambda some, name: Guesses({name: 2 * column(some, "met")}))
    predictor = SimpleNamespace(card={"features": FEATURES.default}, model=model)
    met = column(inputs, "met")
    first, *others = section.importances(predictor, PATIENCE.subject.targets[0], Examples(inputs, {"score": 2 * met}))
    assert first["feature"] == "met"
    assert first["growth"] == pytest.approx(2 * abs(met[:, None] - met).mean(), abs=2 * first["error"])
    assert first["means"] == [2 * value for value in first["values"]]
    assert {(one["growth"], one["error"]) for one in others} == {(0, 0)}


def test_one_shuffle_in_2000_is_far_from_the_usual():
    fitting, fresh = (Inputs(PATIENCE.subject, PATIENCE.pack.shuffles(seed, 0, 60_000)) for seed in (2, 3))
    usual = fit_usual(fitting)
    values = fresh.columns(usual["features"])
    assert 10 < np.sum(distance_from_usual(values, usual) > usual["limit"]) < 55
    values[:, usual["features"].index("rising_pairs")] += 40
    assert np.mean(distance_from_usual(values, usual) > usual["limit"]) > 0.99


@pytest.mark.parametrize("model", ["features", "network"])
def test_a_deck_is_unusual_by_its_distance_or_by_its_pattern_alone(model, generator):
    shuffle = PATIENCE.pack.shuffles(1, 0, 1)[0]
    suit_by_suit = shuffle[np.argsort(shuffle % 4, kind="stable")]
    # Each rank comes back 13 cards later, in any suit.
    suits = generator.permuted(np.tile(np.arange(4), (13, 1)), axis=1).T
    repeating = (4 * generator.permutation(13) + suits).ravel()
    decks = np.array([shuffle, suit_by_suit, repeating], np.uint8)
    assert is_patterned(PATIENCE.pack, decks).tolist() == [False, False, True]
    assert pm.predict(PATIENCE.pack.texts(decks), model=model)["unusual"].tolist() == [False, True, True]


def test_variance_between_clusters():
    assert clusters.variance_between(np.array([0.0, 2, 4, 6]), np.array([0, 0, 1, 1])) == pytest.approx(4 / 5)


def test_a_stable_choice_of_clusters_comes_before_a_telling_one():
    trials = [{"stability": s, "variance_between": v} for s, v in ((0.5, 0.9), (0.7, 0.3), (0.9, 0.2))]
    assert max(trials, key=clusters.merit) is trials[1]


def test_a_simulations_intervals_cover_19_times_in_20(generator):
    truth = {"mean": 2, "sd": np.sqrt(1.6), "difference": 1, "win_rate": 10 * 0.2 * 0.8**9}
    hits = Counter()
    for _ in range(600):
        values = generator.binomial(10, 0.2, 1000)
        tally = Tally(counted(values), counted(values - 1), Counter(won=int((values == 1).sum())))
        summary = tally.summary(tally)
        hits.update(name for name, value in truth.items() if summary[f"{name}_low"] <= value <= summary[f"{name}_high"])
    assert {name: hits[name] / 600 for name in truth} == pytest.approx(dict.fromkeys(truth, 0.95), abs=0.03)


def test_a_weighted_estimates_interval_covers_19_times_in_20(generator):
    def tally(seed, start, count, budget):
        weights = generator.uniform(0, 0.2, count)
        return WinTally(weights.sum(), weights @ weights)

    counter = WinCounter(tally, 150, 400, weighted=True)
    with workers(1) as on:
        found = [simulation.estimate(counter, 0, 400, 0, on, silent) for _ in range(400)]
    assert np.mean([row["low"] <= 0.1 <= row["high"] for row in found]) == pytest.approx(0.95, abs=0.03)


def test_an_interval_for_a_rare_event_holds_however_few_are_expected():
    hits = np.arange(60)
    lows, highs = np.array([wilson(some, 10**6) for some in hits.tolist()]).T * 10**6
    means = np.geomspace(0.01, 20, 500)[:, None]
    assert (stats.poisson.pmf(hits, means) * ((lows <= means) & (means <= highs))).sum(axis=1).min() > 0.92


def test_undecided_trials_count_both_ways():
    assert wilson(30, 100, 10) == (wilson(30, 100)[0], wilson(40, 100)[1])


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_anderson_darling_matches_scipy(generator):
    values = generator.geometric(0.2, 500).astype(float)
    statistic, p_value = sources.anderson(values)
    assert statistic == pytest.approx(stats.anderson(values).statistic)
    assert p_value < 1e-10


def test_figures_agree_within_three_standard_errors():
    verdicts = [sources._compare("", "", (10, 0.3), (ours, 0.4), rounding=0.1).verdict for ours in (11.55, 11.65, 8.35)]
    assert verdicts == ["agrees", "differs", "differs"]


def test_the_grades_of_difficulty():
    assert [grading.difficulty(rate) for rate in (0, 0.001, 0.249, 0.25)] == ["hard", "medium", "medium", "easy"]
