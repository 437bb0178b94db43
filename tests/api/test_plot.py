from itertools import pairwise

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

import patience_ml as pm
from patience_ml.games.catalogue import GAMES, game_named, rules_in_words
from patience_ml.games.patience.cards import NAME_OF
from patience_ml.games.patience.position import PatiencePosition
from patience_ml.games.position import texts
from patience_ml.report import cards as rules
from tests.conftest import DEAL_1

NOT_MATHS = r"_$\nonsense$"


@pytest.fixture
def ax():
    return Figure().subplots()


def cards_on(ax):
    return [patch for patch in ax.patches if patch.get_gid()]


def test_a_deck_is_laid_out_as_dealt_and_shaded_by_the_networks_chances(ax):
    assert pm.plot.deck(DEAL_1, shade=True, ax=ax) is ax
    cards = cards_on(ax)
    assert [card.get_gid() for card in cards] == DEAL_1.split()
    x, y = np.array([card.get_window_extent().p0 for card in cards]).T
    assert np.lexsort((-y.round(), x.round())).tolist() == list(range(52))
    [chances] = pm.predict(DEAL_1, explain=True, truth=False)["cards"]
    assert np.corrcoef(chances, [card.get_facecolor()[2] for card in cards])[0, 1] < -0.999


def test_walks_are_those_played_and_a_policys_name_stays_text(ax):
    def policy(view):
        return view.moves[-1]

    policy.__name__ = NOT_MATHS
    assert pm.plot.walk(DEAL_1, policy=["standard", policy], ax=ax) is ax
    played = [pm.play(DEAL_1, policy=one)["walk"][0] for one in ("standard", policy)]
    assert [line.get_ydata().tolist() for line in ax.lines] == played
    assert "nonsense" in ax.get_legend().get_texts()[1].get_text()
    ax.figure.draw_without_rendering()  # As mathematics, the name would not parse.


def test_a_distribution_is_the_same_from_a_simulation_or_a_column(ax):
    pm.plot.distribution(pm.simulate("patience", 200, seed=4), ax=ax)
    scores = pm.play(seed=4, count=200, no_moves=True)["score"]
    assert pm.plot.distribution(scores, ax=ax) is ax
    for stairs in ax.patches:
        assert stairs.get_data().values == pytest.approx(np.bincount(scores - scores.min()) / 200)


def test_the_colour_bar_counts_whole_decks(ax):
    assert pm.plot.predicted(pm.predict(seed=1, count=40, model="features"), "best_score", ax=ax) is ax
    [mesh] = ax.collections
    assert np.nansum(mesh.get_array()) == 40
    assert all(label.get_text().isdigit() for label in mesh.colorbar.ax.get_yticklabels(which="both"))


def scored(predictor, model, r2):
    fields = {"game": "patience", "target": "score", "predictor": predictor, "model": model, "decks": 5000}
    fields |= {"r2": r2, "r2_low": r2 - 0.02, "r2_high": r2 + 0.01, "mae": 1 - r2, "mae_low": 0, "mae_high": 1}
    return fields | {"method": "some way", "training_decks": 100}


@pytest.mark.parametrize("metric", [None, "mae"])
def test_the_ladder_has_every_model_once_and_the_best_on_top(ax, metric):
    own = [scored("model", "features", 0.5), scored("baseline", "baseline", 0), scored("extra", NOT_MATHS, 0.6)]
    scores = pd.DataFrame([*own, scored("beside", "network", 0.9)])
    assert pm.plot.ladder(scores, metric=metric, ax=ax) is ax
    names = [label.get_text().replace("\\$", "$") for label in ax.get_yticklabels()]
    assert names == ["baseline", "features", NOT_MATHS, "network"]
    assert [bar.get_width() for bar in ax.patches] == pytest.approx(
        [1, 0.5, 0.4, 0.1] if metric else [0, 0.5, 0.6, 0.9]
    )
    assert metric or list(ax.lines[1].get_xdata()) == pytest.approx([0.48, 0.51])
    ax.figure.draw_without_rendering()


def test_the_learning_curve_has_a_line_a_target(ax):
    assert pm.plot.learning_curve("no-deal", model="features", ax=ax) is ax
    assert [line.get_label() for line in ax.lines] == ["expected length", "best length"]


def test_clusters_are_drawn_as_described(ax):
    pm.dataset("patience", 300)
    assert pm.plot.clusters(on="walk", k=3, ax=ax) is ax
    assert [list(line.get_ydata()) for line in ax.lines][::-1] == pm.clusters(on="walk", k=3)["walk"].tolist()
    cloud = pm.plot.clusters(on="walk", show="outcome", ax=Figure().subplots())
    assert cloud.collections[0].get_array().tolist() == pm.load_dataset(split="validation")["score"].tolist()


@pytest.mark.parametrize("game", GAMES)
def test_every_game_has_three_sentences_and_a_picture_of_legal_moves(ax, game):
    assert len(rules_in_words(game_named(game))) == 3
    assert pm.plot.rules(game, ax=ax) is ax
    if game != "no-deal":
        codes = {name: code for code, name in NAME_OF.items()}
        piles = [[codes[card] for card in pile] for pile in rules.POSITION]
        position = PatiencePosition(game_named(game).solver.rules, [], 4, piles)
        assert {"discard 6H", "move AS 4"} <= set(texts(position.legal_moves()))
        assert [card.get_gid() for card in cards_on(ax)] == [card for pile in rules.POSITION for card in pile]


@pytest.mark.parametrize("game", ["patience", "no-deal"])
@pytest.mark.parametrize("ranks", [4, 7])
def test_the_rules_are_drawn_for_a_short_pack(ax, game, ranks):
    assert f"ranks={ranks}" in pm.plot.rules(game, ranks=ranks, ax=ax).get_title()


@pytest.mark.parametrize(
    ("draw", "cause"),
    [
        (lambda: pm.plot.deck(seed=1, count=2), "takes one deck"),
        (lambda: pm.plot.deck(seed=1, ranks=5, shade=True), "no network is trained"),
        (lambda: pm.plot.walk(seed=1, game="no-deal"), "no walk"),
        (lambda: pm.plot.rules("no-deal", ranks=2, suits=2), "too small"),
        (lambda: pm.plot.rules(ax=Figure()), "one matplotlib Axes"),
        (lambda: pm.plot.distribution(["a"]), "column of numbers"),
        (lambda: pm.plot.distribution([]), "needs some scores"),
        (lambda: pm.plot.ladder(pm.features()), "rows that `evaluate` returns"),
        (lambda: pm.plot.ladder(pd.DataFrame([scored("model", "features", 0)]), metric="auc"), "one of r2, mae"),
        (lambda: pm.plot.predicted(pm.predict(seed=1, model="features", truth=False)), "its true value"),
    ],
)
def test_bad_input_is_named_and_leaves_no_figure(draw, cause):
    before = plt.get_fignums()
    with pytest.raises(pm.PatienceError, match=cause):
        draw()
    assert plt.get_fignums() == before


def ladder_of_four(ax):
    rows = [scored("model", "features", 0.5), scored("baseline", "baseline", 0), scored("beside", "rules", 0.99)]
    return pm.plot.ladder(pd.DataFrame([*rows, scored("beside", "network", 0.9)]), ax=ax)


PANELS = {
    "predicted": lambda ax: pm.plot.predicted(pm.predict(seed=1, count=200, model="features"), "score", ax=ax),
    "ladder": ladder_of_four,
    "learning_curve": lambda ax: pm.plot.learning_curve(target="score", ax=ax),
    "walk": lambda ax: pm.plot.walk(seed=1, count=20, policy=["standard", "discards-only"], ax=ax),
    "distribution": lambda ax: pm.plot.distribution(pm.simulate("patience", 200, seed=4), ax=ax),
    "clusters": lambda ax: pm.plot.clusters(ax=ax),
    "outcome": lambda ax: pm.plot.clusters("no-deal", show="outcome", ax=ax),
    "walks": lambda ax: pm.plot.clusters(on="walk", ranks=9, ax=ax),
    "elbow": lambda ax: pm.plot.clusters(on="unmet,stranded", k=range(2, 5), ax=ax),
    "rules": lambda ax: pm.plot.rules(ax=ax),
    "deck": lambda ax: pm.plot.deck(DEAL_1, shade=True, ax=ax),
    "circle": lambda ax: pm.plot.rules("no-deal", ax=ax),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("names", np.reshape(list(PANELS), (-1, 3)).tolist(), ids=" ".join)
def test_three_panels_for_print_follow_the_font_size_and_do_not_collide(names):
    with plt.rc_context({"font.size": 8}):
        figure = Figure((7, 2.2), layout="constrained")
        panels = [PANELS[name](ax) for name, ax in zip(names, figure.subplots(1, 3), strict=True)]
        figure.draw_without_rendering()
        boxes = [panel.get_tightbbox() for panel in panels]
    assert max(text.get_fontsize() for text in figure.findobj(Text) if text.get_text()) <= 1.2 * 8
    assert all(left.x1 <= right.x0 for left, right in pairwise(boxes))
    assert all(figure.bbox.padded(1).contains(*corner) for box in boxes for corner in box.corners())
    assert all(panel.bbox.width > figure.dpi for panel in panels)
