"""What the report keeps and replaces."""

import json
import re
from html import unescape
from pathlib import Path

import pytest

import patience_ml as pm
from patience_ml.games.catalogue import game_named
from patience_ml.report import page, style
from patience_ml.report.study_figures import SOURCE_TITLES
from tests.conftest import HERE, run


def evaluate(game, seed):
    pm.evaluate(game, model="features", seed=seed, count=20)


def held(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("[!.]*.*")}


def test_a_games_results_are_replaced_as_a_whole_and_other_files_stay(monkeypatch):
    evaluate("no-deal", 1)
    Path("reports/no-deal/mine.png").write_text("mine", encoding="utf-8")
    before = held("reports/no-deal")
    drawn = []

    def interrupted(figure, form, picture=style.picture):
        if len(drawn) == 2:
            raise KeyboardInterrupt
        drawn.append(figure)
        return picture(figure, form)

    with monkeypatch.context() as patch:
        patch.setattr(style, "picture", interrupted)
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


def test_a_cut_record_stops_the_next_report_before_any_work():
    evaluate("no-deal", 1)
    page_before = Path("reports/report.html").read_bytes()
    record = Path("reports/no-deal/evaluation.json")
    record.write_bytes(record.read_bytes()[:500])
    with pytest.raises(pm.SettingError, match=r"no-deal.evaluation\.json is damaged"):
        evaluate("patience", 1)
    assert Path("reports/report.html").read_bytes() == page_before
    assert not Path("reports/patience").exists()


def test_a_section_of_an_earlier_release_is_named_and_can_be_replaced():
    page.save(Path("reports/no-deal"), page.EVALUATION, {"game": "no-deal", "targets": {}}, [])
    assert "An earlier release judged" in page.write_report(Path("reports")).read_text("utf-8")
    evaluate("no-deal", 1)
    assert "An earlier release judged" not in Path("reports/report.html").read_text("utf-8")


def test_the_report_is_of_the_pipeline_and_its_worst_deck_has_the_count_that_it_states():
    table = pm.evaluate("patience", seed=1, count=300).query("target == 'score' and model == 'features'")
    record = page.read(Path("reports/patience"), page.EVALUATION)
    html = Path("reports/report.html").read_text("utf-8")
    assert record["shown"] == "features"
    assert f"misses by {table['mae'].item():.2f} cards" in html
    assert {"predicted", "misses", "chances", "importance", "dependence"} <= set(record["figures"])
    assert 0.35 < record["share_of_moves"] < 0.6
    view = record["clusters"]["decks"]
    [worst] = [cluster for cluster in view["clusters"] if cluster["standing"] == "worst"]
    [counts] = pm.DeckFeatures("patience", view["on"]).transform([worst["typical_deck"]])
    titles = pm.features().set_index("name")["title"][view["on"]]
    assert all(f"{title}: <b>{count:.3g}</b>" in html for title, count in zip(titles, counts, strict=True))


def test_the_page_defines_each_word_once_in_the_sentences_of_the_terminal():
    evaluate("no-deal", 1)
    evaluate("patience", 1)
    text = unescape(Path("reports/report.html").read_text("utf-8"))
    assert "in reach in its own deal" not in text
    for game in ("patience", "no-deal"):
        sentences = list(pm.clusters(game).attrs["measures"].values())
        assert [text.count(sentence) for sentence in sentences] == [1] * len(sentences)
        policy = re.search(r"policy, (which [^.]+)\.", pm.clusters(game).attrs["about"])[1]
        assert f"policy</i>, {policy}." in text
    assert "For the best length it guesses the deck's cover bound" in text


def kept_aside():
    return {path.relative_to("reports").as_posix(): path.read_bytes() for path in Path().glob("**/_changed/*")}


@pytest.mark.parametrize(
    ("write", "record"),
    [(lambda: evaluate("no-deal", 1), "no-deal/evaluation"), (lambda: pm.reproduce(10_000), "sources/claims")],
    ids=["evaluate", "reproduce"],
)
def test_an_edited_page_and_record_are_kept_aside_and_unedited_ones_are_not(write, record):
    write()
    write()
    assert kept_aside() == {}
    html = Path("reports/report.html").read_bytes().replace(b"<h1>", b"<h1>My notes: ")
    figures = Path(f"reports/{record}.json").read_bytes().replace(b"{", b'{"note": "mine",', 1)
    Path("reports/report.html").write_bytes(html)
    Path(f"reports/{record}.json").write_bytes(figures)
    write()
    assert kept_aside() == {"_changed/report.1.html": html, f"{record.replace('/', '/_changed/')}.1.json": figures}
    assert b"My notes" not in Path("reports/report.html").read_bytes()


def test_a_page_and_a_record_without_a_seal_are_kept_aside_only_once():
    """Releases before the seal wrote such files, and nothing shows whether they were edited."""
    evaluate("no-deal", 1)
    record = page.read(Path("reports/no-deal"), page.EVALUATION)
    record.pop("checksum", None)
    Path("reports/no-deal/evaluation.json").write_text(json.dumps(record), "utf-8")
    Path("reports/report.html").write_text(f"<p>{page.MARK} 0.5.0.</p>", "utf-8")
    evaluate("no-deal", 1)
    evaluate("no-deal", 2)
    assert set(kept_aside()) == {"_changed/report.1.html", "no-deal/_changed/evaluation.1.json"}


def test_the_clusters_of_a_model_of_the_first_release_are_reported():
    pm.evaluate("no-deal", models_dir=HERE / "stored" / "format-1" / "models", seed=77, count=20)
    assert "<td>cover, spread and corners</td>" in Path("reports/report.html").read_text("utf-8")


@pytest.mark.parametrize(("form", "mark"), [("svg", b"<svg"), ("pdf", b"%PDF")])
def test_each_figure_is_also_written_for_print_and_never_outlives_its_result(form, mark):
    run("reproduce", "--count", 10_000, "--figures", form)
    files = held("reports/sources")
    record = json.loads(files.pop("claims.json"))
    assert set(files) == set(record["files"]) == {f"{title}.{end}" for title in SOURCE_TITLES for end in ("png", form)}
    assert all(mark in files[f"{title}.{form}"][:500] for title in SOURCE_TITLES)
    page.save(Path("reports/sources"), page.CLAIMS, {}, [])
    assert set(held("reports/sources")) == {"claims.json"}


def test_a_bad_format_or_a_file_in_the_way_is_refused_before_any_work(monkeypatch):
    monkeypatch.delattr("patience_ml.studies.sources.reproduction")
    with pytest.raises(pm.SettingError, match=r"figures .*svg, pdf"):
        pm.reproduce(figures="eps")
    with pytest.raises(pm.SettingError, match=r"figures .*svg, pdf"):
        page.check(Path("reports"), [game_named("patience")], "eps")
    assert not Path("reports").exists()
    Path("reports/sources").mkdir(parents=True)
    Path("reports/sources/strategy_1.svg").write_text("mine", "utf-8")
    with pytest.raises(pm.SettingError, match=r"strategy_1\.svg would be replaced"):
        pm.reproduce(figures="svg")


def test_evaluate_also_writes_each_figure_for_print():
    run("evaluate", "--game", "no-deal", "--model", "features", "--seed", 1, "--count", 20, "--figures", "pdf")
    pictures = {path.with_suffix(".pdf") for path in Path("reports/no-deal").glob("*.png")}
    assert len(pictures) > 5
    assert {path.read_bytes()[:4] for path in pictures} == {b"%PDF"}
