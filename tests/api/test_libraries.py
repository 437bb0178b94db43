"""What we assume of other libraries and of other machines."""

import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from patience_ml._workers import workers
from patience_ml.games.catalogue import game_named
from patience_ml.learning.job import Options
from patience_ml.learning.network.lessons import Teacher


def test_models_export_without_the_classes_that_scikit_learn_removed():
    script = """
from sklearn import linear_model
removed = {"PassiveAggressiveClassifier", "PassiveAggressiveRegressor"}
for name in removed:
    vars(linear_model).pop(name, None)
from patience_ml.learning.pipelines import as_graph
from patience_ml.learning.regression import our_candidate
as_graph(our_candidate("ridge", "linear").estimator.fit([[0], [1]], [0, 1]), "score")
assert not removed & set(vars(linear_model))
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def settings_of(game):
    from patience_ml.learning.network import training

    return training._settings(game, Options(Path("data")), None)


@pytest.mark.network
def test_kept_labels_need_no_keyword_of_a_later_numpy(monkeypatch):
    game = game_named("aces-up-app")
    teacher = Teacher(game, settings_of(game), Path("data"))
    savez = np.savez
    monkeypatch.setattr(Teacher, "_make", lambda self, start, count: {"best_score": np.arange(count)})
    monkeypatch.setattr(np, "savez", lambda file, **arrays: savez(file, **{f"{n}.kept": a for n, a in arrays.items()}))
    teacher._kept(0, 3)
    with np.load(teacher.path(0)) as kept:
        assert kept.files == ["best_score.kept"]
    with zipfile.ZipFile(teacher.path(0), "w") as spoilt:  # As the first release wrote them on NumPy 2.0.
        for name, array in (("best_score", np.arange(100)), ("allow_pickle", False)):
            with spoilt.open(f"{name}.npy", "w") as file:
                np.save(file, array)
    assert {name: values.tolist() for name, values in teacher._kept(1, 2).items()} == {"best_score": [1, 2]}


@pytest.mark.network
@pytest.mark.parametrize("name", ["patience", "no-deal"])
def test_a_gpu_gets_no_float64_and_keeps_its_seed(name, monkeypatch):
    import torch
    from torch.overrides import TorchFunctionMode

    from patience_ml.learning.network.learner import Learner

    sent = []

    class Watch(TorchFunctionMode):
        """Notes the type of each tensor that is put on the learner's device."""

        def __torch_function__(self, function, types, arguments=(), options=None):
            result = function(*arguments, **(options or {}))
            if any(value is learner.device for value in (*arguments, *(options or {}).values())):
                sent.append(result.dtype)
            return result

    game = game_named(name)
    reseeded = []
    monkeypatch.setattr(torch.cuda, "manual_seed_all", reseeded.append)
    before = torch.get_rng_state()
    learner = Learner(game.subject, settings_of(game), torch.device("cpu"))
    assert reseeded == []
    assert torch.equal(torch.get_rng_state(), before)
    with workers(1) as on:
        lessons = Teacher(game, learner.settings, Path("data")).lessons(0, 2, on)
    with Watch():
        learner._gradients(lessons._replace(labels={n: v.astype(float) for n, v in lessons.labels.items()}), 1)
    assert torch.float32 in sent
    assert torch.float64 not in sent
