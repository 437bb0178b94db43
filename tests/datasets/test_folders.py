"""Folders stay the user's, whatever writes in them and wherever it is stopped."""

import contextlib
import itertools
import os
import random
import shutil
import sys
from pathlib import Path

import pytest
from matplotlib.figure import Figure

import patience_ml as pm
from patience_ml._files import read_listed
from patience_ml.learning import section
from patience_ml.report import figures, page

FOREIGN = ["notes.txt", "mine.joblib", "mine.png", ".gitignore", ".git/config", "old/card.json", ".card.json.12.tmp"]
HAS_LINKS = sys.platform != "win32"


class Killed(BaseException):
    pass


@contextlib.contextmanager
def killed_at(step):
    """Let so many changes reach the disk. As after a kill, no later one does, not even a cleaning up."""
    steps = itertools.count()

    def guarded(change):
        def call(*arguments, **options):
            if next(steps) >= step:
                raise Killed
            return change(*arguments, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for owner, name in ((os, "fsync"), (Path, "replace"), (Path, "unlink"), (Path, "mkdir"), (shutil, "rmtree")):
            patch.setattr(owner, name, guarded(getattr(owner, name)))
        yield


def write_dataset(version, trained):
    pm.dataset("no-deal", 30 - version, seed=version, overwrite=True, load=False)


def read_dataset():
    return pm.load_dataset("no-deal")["deck"].tolist()


def write_model(version, trained):
    pm.train("no-deal", count=300 + 100 * version, model="mean", pipelines=not version, data_dir=trained["data_dir"])


def read_model():
    return pm.predict(seed=1, game="no-deal", model="features", truth=False).to_json()


def write_report(version, trained):
    pm.evaluate("no-deal", model="features", count=200 + 100 * version, **trained)


def read_report():
    folder = Path("reports/no-deal")
    record = page.read(folder, page.EVALUATION)
    return record["decks"], [read_listed(folder, *listed) for listed in record["files"].items()]


@pytest.fixture
def _quick_reports(monkeypatch):
    def drawn(game, record, predictions):
        decks = record["decks"]
        return [(title, Figure((decks / 100, 0.1))) for title in ("coverage", f"only_{decks}")]

    monkeypatch.setattr(figures, "evaluation_figures", drawn)
    monkeypatch.setattr("patience_ml.learning.entrants.kinds_of", lambda game: [])
    monkeypatch.setattr(section, "importances", lambda *_: [])


def furnish(folder, generator):
    """Make a folder, perhaps as a link, with some files and a link of the user's. Return a check that they stay."""
    folder.parent.mkdir(exist_ok=True)
    is_link = HAS_LINKS and generator.random() < 0.5
    real = Path("disk") if is_link else folder
    real.mkdir()
    if is_link:
        folder.symlink_to(real.resolve())
    names = generator.sample(FOREIGN, 4)
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(name.encode())
    if HAS_LINKS:
        (folder / ".link").symlink_to("nowhere")

    def check():
        assert folder.is_symlink() == is_link
        assert (folder / ".link").is_symlink() == HAS_LINKS
        assert [(folder / name).read_bytes().decode() for name in names] == names

    return check


@pytest.mark.usefixtures("_quick_reports")
@pytest.mark.parametrize(
    ("parent", "write", "read", "stride"),
    [
        ("data", write_dataset, read_dataset, 1),
        ("models", write_model, read_model, 7),
        ("reports", write_report, read_report, 3),
    ],
    ids=["dataset", "train", "evaluate"],
)
def test_a_stop_at_any_step_leaves_one_whole_result_and_every_foreign_file(parent, write, read, stride, trained):
    generator = random.Random(parent)
    folder = Path(parent, "no-deal")
    whole = []
    for version in (0, 1):
        write(version, trained)
        whole.append(read())
        shutil.copytree(folder, f"version-{version}")
    assert whole[0] != whole[1]
    met = set()
    step = 0
    is_finished = False
    while not is_finished:
        for made in (parent, "disk"):
            shutil.rmtree(made, ignore_errors=True)
        check_foreign_files = furnish(folder, generator)
        shutil.copytree("version-0", folder, dirs_exist_ok=True)
        others = set(os.listdir(folder)) - set(os.listdir("version-0"))  # noqa: PTH208
        with contextlib.suppress(Killed), killed_at(step):
            write(1, trained)
            is_finished = True
        check_foreign_files()
        met.add((whole.index(read()), is_finished))
        write(1, trained)
        check_foreign_files()
        assert read() == whole[1]
        assert {path.name for path in folder.iterdir()} == others | {path.name for path in Path("version-1").iterdir()}
        step += generator.randint(1, stride)
    assert met == {(0, False), (1, False), (1, True)}


@pytest.mark.usefixtures("_quick_reports")
@pytest.mark.parametrize("name", ["evaluation.json", "coverage.png"])
def test_a_users_file_of_one_of_our_names_is_named_and_stays(name, trained):
    mine = Path("reports/no-deal", name)
    mine.parent.mkdir(parents=True)
    mine.write_bytes(b"{}")
    with pytest.raises(pm.SettingError, match=f"{name} (would be replaced|is damaged or is not ours)"):
        write_report(0, trained)
    assert mine.read_bytes() == b"{}"


@pytest.mark.usefixtures("_quick_reports")
def test_no_reports_dir_writes_nothing(trained):
    assert len(pm.evaluate("no-deal", model="features", count=200, reports_dir=None, **trained))
    assert not list(Path().iterdir())


def test_a_folder_without_its_card_is_passed_over_with_advice_that_works(trained, caplog):
    write_model(0, trained)
    Path("models/no-deal/card.json").unlink()
    assert pm.predict(seed=1, game="no-deal", model="features")["models"][0] == "shipped"
    assert "move its files away first" in caplog.text
