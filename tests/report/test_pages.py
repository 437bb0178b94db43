import os
import shutil
from pathlib import Path

import pytest
from sklearn.linear_model import Ridge

import patience_ml as pm
from tests.conftest import HERE

pytestmark = pytest.mark.browser

NAME = "<img src=x> & $a_b$ " + "long" * 20


def test_the_report_works_offline_at_desktop_and_phone_widths():
    from playwright.sync_api import sync_playwright

    pm.evaluate(["patience", "aces-up", "no-deal"], seed=5, count=500, extra={NAME: Ridge()}, extra_count=500)
    pm.reproduce(20_000)
    alone = Path(shutil.copy("reports/report.html", ".")).resolve()
    shutil.rmtree("reports")
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert chromium, "install Chromium, or set CHROMIUM to its path"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        for width in (1280, 360):
            page, requests = browser.new_page(viewport={"width": width, "height": 800}, offline=True), []
            page.on("request", lambda request, seen=requests: seen.append(request.url))
            page.goto(alone.as_uri())
            assert [url for url in requests if not url.startswith("data:")] == [alone.as_uri()]
            assert page.locator("img:visible").count() < page.locator("img").count()
            page.evaluate("document.querySelectorAll('details').forEach(section => section.open = true)")
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert page.evaluate(
                "document.images.length > 30 && [...document.images].every(i => i.naturalWidth && i.alt)"
            )
            assert page.locator("#answer li").first.bounding_box()["y"] < 800
            assert page.evaluate("[...document.links].every(a => document.getElementById(a.hash.slice(1)))")
            assert page.locator(".card").count() == 52 * page.locator(".deck").count() > 0
            assert page.locator(".extra b").first.inner_text() == NAME
            assert page.locator(".rules ol li").count() == 3 * page.locator(".rules:has(ol) img").count() == 9
        browser.close()


def test_the_tutorial_runs_in_a_kernel_and_is_stored_with_its_outputs():
    import nbformat
    from nbclient import NotebookClient

    notebook = nbformat.read(HERE.parent / "docs" / "tutorial.ipynb", as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert all(cell.outputs for cell in cells)
    stored = [printed_by(cell) for cell in cells]
    NotebookClient(notebook, timeout=500).execute()
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert printed_by(cells[-2]) == stored[-2]
    assert "a lower card of its colour" in stored[-2]
    for cell in cells:
        is_drawn = any("image/png" in output.get("data", {}) for output in cell.outputs)
        assert is_drawn != ("print(" in cell.source), cell.source
        assert "Warning" not in printed_by(cell)


def printed_by(cell):
    return "".join(output.get("text", "") for output in cell.outputs)
