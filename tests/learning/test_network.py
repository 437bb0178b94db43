"""Training networks, which needs PyTorch."""

import io
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import patience_ml as pm
from patience_ml._workers import workers
from patience_ml.games.catalogue import game_named
from patience_ml.learning import metrics, store
from patience_ml.learning.card import NETWORK
from patience_ml.learning.job import Options
from patience_ml.learning.model import Graph, Inputs
from patience_ml.learning.network.lessons import Teacher
from tests.conftest import run

pytestmark = pytest.mark.network


@pytest.fixture
def tiny(monkeypatch):
    """Shrink the networks that start from nothing."""
    from patience_ml.learning.network.layers import DESIGNS

    for name, design in DESIGNS.items():
        small = {"width": 32, "message": 4, "deal_rounds": 1, "whole_rounds": 2}
        monkeypatch.setitem(DESIGNS, name, replace(design, small=small))


def learner_of(game, start=None, **request):
    import torch

    from patience_ml.learning.network import training
    from patience_ml.learning.network.learner import Learner

    learner = Learner(
        game.subject, training._settings(game, Options(Path("data"), **request), start), torch.device("cpu")
    )
    if start:
        learner.load_weights(start.read("weights.npz"))
    return learner


@pytest.mark.parametrize("name", ["patience", "aces-up", "aces-up-app", "no-deal"])
def test_each_shipped_graph_agrees_with_pytorch(name):
    game = game_named(name)
    stored = store.open_shipped(game, NETWORK)
    inputs = Inputs(game.subject, game.pack.shuffles(1, 0, 37))
    learner = learner_of(game, stored)
    with workers(1) as on:
        expected = learner.answers(inputs, on)
    [graph] = stored.card["graphs"]
    found = Graph(stored.read(graph["file"])).run(*(tensor.numpy() for tensor in learner.arguments(inputs)))
    for output, values in zip(graph["gives"], found, strict=True):
        assert values == pytest.approx(expected[output], abs=5e-3), output


@pytest.mark.usefixtures("tiny")
def test_a_trained_network_is_stored_and_then_answers():
    table = pm.train("patience", model="network", decks_seen=200)
    assert table["target"].tolist() == ["score", "best_score", "winnable"]
    validation = pm.predict(seed=3000, count=100, explain=True)
    assert set(validation["models"]) == {str(Path("models/patience.network"))}
    assert len(validation["cards"][0]) == 52
    error = metrics.rmse(validation["score"].to_numpy(), validation["score_predicted"].to_numpy())
    assert error == pytest.approx(table["rmse"][0], abs=0.05)
    assert not list(Path("models").glob("*checkpoint"))
    assert b"layers.py" not in Path("models/patience.network/network.onnx").read_bytes()


@pytest.mark.usefixtures("tiny")
@pytest.mark.parametrize(("shuffle_labels", "low", "high"), [(False, 0.15, 1), (True, -0.3, 0.05)])
def test_a_network_learns_from_nothing_unless_its_labels_are_shuffled(shuffle_labels, low, high):
    from patience_ml.learning.network import training

    game = game_named("no-deal")
    learner = learner_of(game, decks_seen=5000, shuffle_labels=shuffle_labels)
    teacher = Teacher(game, learner.settings, Path("data"))
    with workers(1) as on, training._one_thread_a_task():
        training._learn(teacher, learner, Path("checkpoint"), on, lambda *_: None)
        fresh = pm.label("no-deal", 500, seed=5)
        answers = learner.answers(Inputs(game.subject, game.pack.decks_of(fresh["deck"])), on)
    found = metrics.r2(fresh["expected_length"].to_numpy(), answers["expected_length"])
    assert low < found < high


@pytest.mark.usefixtures("tiny")
def test_a_stopped_run_resumes_to_the_same_weights_and_can_be_gone_on_from(monkeypatch, caplog):
    from patience_ml.learning.network import training
    from patience_ml.learning.network.learner import Learner

    def train(folder, **options):
        pm.train("no-deal", model="network", decks_seen=1200, models_dir=folder, **options)
        return Path(folder, "no-deal.network", "weights.npz").read_bytes()

    def stopping(learner, batch, on, step=Learner.step):
        if learner.decks_seen > 700:
            raise KeyboardInterrupt
        step(learner, batch, on)

    caplog.set_level("INFO", "patience_ml")
    monkeypatch.setattr(training, "_SECONDS_BETWEEN_CHECKPOINTS", 0)
    with monkeypatch.context() as patch:
        patch.setattr(Learner, "step", stopping)
        with pytest.raises(KeyboardInterrupt):
            train("stopped")
    resumed, unbroken = (dict(np.load(io.BytesIO(train(folder)))) for folder in ("stopped", "unbroken"))
    assert caplog.text.count("after 512 of 1,200 decks") == 1
    assert all((resumed[name] == unbroken[name]).all() for name in unbroken)
    further = np.load(io.BytesIO(train("further", start_from=Path("stopped").resolve())))
    assert 0 < np.abs(further["rank"] - resumed["rank"]).max() < 0.01
    card = Path("further/no-deal.network/card.json").read_text(encoding="utf-8")
    assert [stint["decks_seen"] for stint in json.loads(card)["training"]["stints"]] == [1200, 1200]
    assert str(Path.cwd()) not in card


def test_threads_share_a_batch_without_changing_its_gradient():
    game = game_named("no-deal")
    gradients = []
    for jobs in (1, 3):
        learner = learner_of(game)
        with workers(jobs) as on:
            learner.step(Teacher(game, learner.settings, Path("data")).lessons(0, 40, on), on)
        gradients.append(learner.network.rank.grad.numpy())
    assert gradients[1] == pytest.approx(gradients[0], abs=1e-6)
    assert np.abs(gradients[0]).max() > 1e-4


def test_a_bound_never_passes_for_a_label():
    import torch

    from patience_ml.learning.network.layers import DESIGNS, PatienceOutputs

    def loss(found, bound, score=5.0, win=0.0, card=0.0):
        outputs = PatienceOutputs(
            None, None, torch.full((1, 52, 13), card), None, torch.tensor([score]), torch.tensor([win]), None
        )
        lessons = {"best_found": torch.tensor([found]), "lower_bound": torch.tensor([bound]), "left": torch.ones(1, 52)}
        return float(DESIGNS["apps"].loss(outputs, lessons))

    assert loss(9.0, 0.0, 1.0, -5.0, -3.0) == loss(9.0, 0.0, 8.0, 5.0, 3.0) == 0 < loss(9.0, 0.0, 10.0)
    assert loss(9.0, 2.0, win=-5.0) < loss(9.0, 2.0, win=5.0)
    assert loss(9.0, 2.0, score=2.0) < loss(9.0, 2.0, score=1.0)
    assert loss(5.0, 5.0, card=3.0) < loss(5.0, 5.0, card=-3.0)
    truth = DESIGNS["apps"].truth({"best_found": np.array([0, 9, 9, 9]), "lower_bound": np.array([0, 0, 2, 9])})
    np.testing.assert_equal(truth, {"best_score": [0, np.nan, np.nan, 9], "winnable": [1, np.nan, 0, 0]})


def test_dear_labels_are_made_once_and_mended(monkeypatch, caplog):
    game = game_named("aces-up-app")
    teacher = Teacher(game, replace(learner_of(game).settings, label_budget=3000), Path("data"))
    with workers() as on:
        first = teacher.lessons(90, 20, on).labels
        with monkeypatch.context() as patch:
            patch.setattr(Teacher, "_make", None)
            np.testing.assert_equal(teacher.lessons(95, 10, on).labels["left"], first["left"][5:15])
        teacher.path(100).write_bytes(teacher.path(100).read_bytes()[:500])
        np.testing.assert_equal(teacher.lessons(90, 20, on).labels, first)
    assert "is damaged" in caplog.text
    solved = pm.solve(seed=3000, count=110, game="aces-up-app", max_nodes=3000, no_moves=True).tail(20)
    assert first["best_found"].tolist() == solved["best_score"].tolist() == (first["left"].sum(axis=1) - 4).tolist()
    assert (first["best_found"] == first["lower_bound"]).tolist() == solved["proven"].tolist()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--device abacus", "cannot train on the device 'abacus'"),
        ("--start-from nowhere", "holds no network of patience"),
        ("--start-from shipped --shuffle-labels", "starts from nothing"),
        ("--decks-seen 0", "must be at least 1"),
    ],
)
def test_bad_requests_are_refused(options, cause):
    assert cause in run("train", "--model", "network", *options.split(), code=2).stderr
