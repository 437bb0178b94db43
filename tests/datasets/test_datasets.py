import errno
import itertools
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import patience_ml as pm
from patience_ml._files import check_writable, checksum, listing, read_record, replace_result, sealed, sole_writer
from patience_ml.datasets import Dataset, Manifest
from patience_ml.games.catalogue import game_named

FOLDER = Path("data/patience")


def shards(folder=FOLDER):
    return sorted(folder.glob("*.parquet"))


def assert_whole(count, seed=0):
    pd.testing.assert_frame_equal(pd.read_parquet(FOLDER), pm.label("patience", count, seed=seed))


@pytest.mark.parametrize(("game", "count"), [("patience", 45_000), ("no-deal", 2100)])
def test_the_same_rows_for_any_jobs_and_any_growth(game, count):
    pm.dataset(game, 700, jobs=1)
    first = shards(Path("data", game))[0].stat()
    grown = pm.dataset(game, count, jobs=1)
    assert shards(Path("data", game))[0].stat().st_mtime_ns == first.st_mtime_ns
    pd.testing.assert_frame_equal(grown, pm.dataset(game, count, jobs=3, data_dir="other"))
    pd.testing.assert_frame_equal(grown, pd.read_parquet(f"data/{game}"))
    assert grown["index"].tolist() == list(range(count))
    assert grown["split"].value_counts(normalize=True)["train"] == pytest.approx(0.7, abs=0.03)


def test_labels_are_those_of_play_and_solve():
    for game, played, solved in (
        ("patience", ["score"], ["best_score", "winnable"]),
        ("no-deal", ["length"], ["best_length"]),
    ):
        table = pm.label(game, 30, seed=3)
        assert (table[played] == pm.play(table, game, policy_seed=3)[played]).all().all()
        assert (table[solved] == pm.solve(seed=3, count=30, game=game)[solved]).all().all()


def test_normalisation_is_fitted_on_the_training_decks():
    raw = pm.dataset("patience", 300)
    low, high = raw.query("split == 'train'")["ace_deals"].agg(["min", "max"]).astype(float)
    values = raw.query("split == 'test'")["ace_deals"].clip(low, high).to_numpy(float)
    for kind, expected in (
        ("linear", (values - low) / (high - low)),
        ("log-uniform", np.log(1 + values - low) / np.log(1 + high - low)),
    ):
        loaded = pm.load_dataset(split="test", normalisation=kind)
        assert loaded["ace_deals"].to_numpy() == pytest.approx(expected, abs=1e-6)
        assert list(loaded) == list(raw)


def test_other_settings_are_refused_replaced_or_set_aside():
    pm.dataset(count=100)
    with pytest.raises(pm.DatasetError, match=r"holds seed 0 of patience, not seed 1.*--overwrite"):
        pm.dataset(count=100, seed=1)
    assert len(pm.dataset(count=40)) == 40
    assert_whole(100)
    pm.dataset(count=50, seed=1, set_aside=True)
    assert_whole(50, seed=1)
    pm.dataset(count=10, set_aside=True)
    assert_whole(100)
    assert len(pd.read_parquet("data/patience.seed-1")) == 50
    pm.dataset(count=60, seed=2, overwrite=True)
    assert_whole(60, seed=2)


def test_a_users_own_files_are_never_overwritten():
    FOLDER.mkdir(parents=True)
    (FOLDER / "mine.parquet").write_text("mine", "utf-8")
    for overwrite in (False, True):
        with pytest.raises(pm.DatasetError, match="without a manifest"):
            pm.dataset(count=10, overwrite=overwrite)
    assert (FOLDER / "mine.parquet").read_text("utf-8") == "mine"


def keep(names):
    for name in names:
        (FOLDER / name).parent.mkdir(exist_ok=True)
        (FOLDER / name).write_text(name, "utf-8")


def assert_kept(names):
    assert [(FOLDER / name).read_text("utf-8") for name in names] == names


@pytest.mark.parametrize("name", ["decks-mine.parquet", "decks-000000000000-000000000010 copy.parquet"])
def test_a_file_named_like_a_shard_stays(name, caplog):
    pm.dataset(count=10)
    keep([name])
    pm.dataset(count=20)
    pm.dataset(count=10, overwrite=True)
    assert caplog.text.count(f"{name} is not part of the dataset") == 2
    assert_kept([name])


def test_a_file_saved_during_an_overwrite_stays(monkeypatch):
    pm.dataset(count=10)
    monkeypatch.setattr(os, "fsync", lambda descriptor: keep(["notes.txt"]))
    pm.dataset(count=10, seed=1, overwrite=True)
    assert_kept(["notes.txt"])


def test_every_rename_outlasts_a_file_that_windows_holds_open(monkeypatch):
    tries = itertools.count()

    def refusing_at_first(rename):
        def patched(old, new):
            if next(tries) % 2 == 0:
                raise PermissionError(errno.EACCES, "in use")
            rename(old, new)

        return patched

    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    for name in ("rename", "replace"):
        monkeypatch.setattr(Path, name, refusing_at_first(getattr(Path, name)))
    pm.dataset(count=10)
    pm.dataset(count=10, seed=1, set_aside=True)
    pm.dataset(count=10, set_aside=True)
    pm.dataset(count=20, seed=2, overwrite=True)
    assert_whole(20, seed=2)


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:-9])])
def test_a_damaged_shard_is_named_and_rebuilt(harm, caplog):
    pm.dataset(count=100)
    pm.dataset(count=200)
    shard = shards()[0]
    harm(shard)
    with pytest.raises(pm.DatasetError, match=shard.name):
        pm.load_dataset()
    pm.dataset(count=200)
    assert shard.name in caplog.text
    assert_whole(200)


@pytest.mark.parametrize(
    ("change", "cause"), [({"seed": 5}, "is damaged"), ({"format_version": 99}, "format version 99")]
)
def test_a_changed_manifest_is_refused(change, cause):
    pm.dataset(count=10)
    path = FOLDER / "_manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text("utf-8")) | change))
    for verb in (pm.load_dataset, pm.dataset):
        with pytest.raises(pm.DatasetError, match=f"_manifest.json.*{cause}"):
            verb()


@pytest.mark.parametrize(
    "again", [{}, {"overwrite": True}, {"overwrite": True, "seed": 1}, {"overwrite": True, "count": 9}]
)
def test_a_changed_shard_is_kept_where_pandas_does_not_count_it(again, caplog):
    again = {"count": 20} | again
    for note in ("first", "second"):
        pm.dataset(count=20, overwrite=True).assign(note=note).to_parquet(shards()[0])
        pm.dataset(**again)
        assert_whole(again["count"], again.get("seed", 0))
    kept = shards(FOLDER / "_changed")
    assert sorted(pd.read_parquet(path)["note"].tolist() for path in kept) == [["first"] * 20, ["second"] * 20]
    assert all(f"kept as {path}" in caplog.text for path in kept)


def store(**files):
    old = read_record(FOLDER / "record.json", "files")
    record = sealed({"files": listing(files)})
    replace_result(FOLDER, "record.json", files | {"record.json": record}, old and old["files"], pm.ModelError)


def test_only_what_is_still_as_we_wrote_it_is_replaced_or_deleted():
    store(replaced=b"1", deleted=b"2", same=b"3", plain_replaced=b"4", plain_deleted=b"5")
    keep(["replaced", "deleted", "same"])
    record = json.dumps(json.loads((FOLDER / "record.json").read_bytes()) | {"note": "mine"})
    (FOLDER / "record.json").write_text(record, "utf-8")
    store(replaced=b"6", same=b"3", plain_replaced=b"7")
    kept = {path.name: path.read_text("utf-8") for path in (FOLDER / "_changed").iterdir()}
    assert kept == {"replaced.1": "replaced", "deleted.1": "deleted", "same.1": "same", "record.1.json": record}
    ours = {path.name: path.read_bytes() for path in FOLDER.glob("[!_.]*") if not path.suffix}
    assert ours == {"replaced": b"6", "same": b"3", "plain_replaced": b"7"}


def test_what_would_stop_a_write_is_found_beforehand():
    def check(folder=FOLDER):
        check_writable(folder, "record.json", pm.ModelError, ["graph"])

    check()
    assert not list(Path().iterdir())
    store(graph=b"1")
    check()
    with sole_writer(FOLDER, pm.ModelError), pytest.raises(pm.ModelError, match="another run"):
        check()
    with pytest.raises(pm.ModelError, match="graph is a file"):
        check(FOLDER / "graph" / "deep" / "down")
    (FOLDER / "record.json").unlink()
    with pytest.raises(pm.ModelError, match="graph would be replaced"):
        check()


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
def test_two_links_to_one_folder_share_a_lock():
    Path("disk").mkdir()
    for parent in ("data", "other"):
        Path(parent).mkdir()
        Path(parent, "patience").symlink_to(Path("disk").resolve())
    with sole_writer(FOLDER, pm.DatasetError), pytest.raises(pm.DatasetError, match="another run is writing"):
        pm.dataset(count=10, data_dir="other")


def test_features_that_an_older_dataset_lacks_are_computed():
    whole, manifest = pm.dataset(count=50), Manifest.read(FOLDER)
    whole.drop(columns=["unmet", "rank_1_1"]).to_parquet(shards()[0])
    manifest.shards = [manifest.shards[0]._replace(sha256=checksum(shards()[0].read_bytes()))]
    manifest.write(FOLDER)
    pd.testing.assert_frame_equal(pm.load_dataset(), whole)


def test_two_runs_cannot_share_a_folder():
    with sole_writer(FOLDER, pm.DatasetError), pytest.raises(pm.DatasetError, match="another run is writing"):
        pm.dataset(count=10)


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize("writes", [0, 1, 2])
def test_a_full_disk_loses_nothing(writes, overwrite, monkeypatch):
    before, allowed = pm.dataset(count=100), iter(range(writes))

    def fsync(descriptor):
        if next(allowed, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        with pytest.raises(OSError, match="No space left"):
            pm.dataset(count=300, seed=int(overwrite), overwrite=overwrite)
    pd.testing.assert_frame_equal(pm.load_dataset(), before)
    pm.dataset(count=300, seed=int(overwrite), overwrite=overwrite)
    assert_whole(300, seed=int(overwrite))


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(("name", "code"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_a_stopped_run_resumes(name, code):
    command = [
        sys.executable,
        "-m",
        "patience_ml",
        "dataset",
        "--game",
        "patience",
        "--count",
        "5000000",
        "--jobs",
        "1",
    ]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while len(shards()) < 2 and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(getattr(signal, name))
    assert process.returncode == code
    finished = Dataset.open(game_named("patience"), Path("data")).manifest.count
    kept = shards()[0].stat().st_mtime_ns
    pm.dataset(count=finished + 500, load=False)
    assert shards()[0].stat().st_mtime_ns == kept
    assert_whole(finished + 500)


def test_an_unfinished_dataset_warns(caplog):
    pm.dataset(count=100)
    manifest = Manifest.read(FOLDER)
    manifest.requested = 300
    manifest.write(FOLDER)
    assert len(pm.load_dataset()) == 100
    assert "holds 100 of its 300 decks" in caplog.text
    pm.dataset(count=150)
    assert_whole(150)


def test_a_dataset_of_another_game_is_refused():
    pm.dataset("aces-up", 10)
    Path("data/aces-up").rename(FOLDER)
    with pytest.raises(pm.DatasetError, match="holds decks of aces-up"):
        pm.load_dataset()


def test_a_dataset_of_another_pack_is_refused():
    pm.dataset(count=10, ranks=7)
    Path("data/patience.ranks-7").rename(FOLDER)
    with pytest.raises(pm.DatasetError, match=r"holds decks of patience \(ranks=7\), not of patience$"):
        pm.load_dataset()
