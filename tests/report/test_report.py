"""What the report keeps and replaces."""

from pathlib import Path

import pytest

import patience_ml as pm
from patience_ml.report import page


def evaluate(game, seed):
    pm.evaluate(game, model="features", seed=seed, count=20)


def held(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_a_games_results_are_replaced_as_a_whole_and_other_files_stay(monkeypatch):
    evaluate("no-deal", 1)
    Path("reports/no-deal/mine.png").write_text("mine", encoding="utf-8")
    before = held("reports/no-deal")
    drawn = []

    def interrupted(figure, picture=page.picture):
        if len(drawn) == 2:
            raise KeyboardInterrupt
        drawn.append(figure)
        return picture(figure)

    with monkeypatch.context() as patch:
        patch.setattr(page, "picture", interrupted)
        with pytest.raises(KeyboardInterrupt):
            evaluate("no-deal", 2)
    assert held("reports/no-deal") == before
    page.save(Path("reports/no-deal"), page.EVALUATION, {}, [("rules", drawn[0])])
    assert set(held("reports/no-deal")) == {"mine.png", "rules.png", "evaluation.json"}


def test_a_page_that_is_not_ours_is_not_replaced():
    Path("reports").mkdir()
    Path("reports/report.html").write_text("mine", encoding="utf-8")
    with pytest.raises(pm.SettingError, match="not a report of ours"):
        evaluate("no-deal", 1)
    assert Path("reports/report.html").read_text(encoding="utf-8") == "mine"
