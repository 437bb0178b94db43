import os
import shutil
from pathlib import Path

import pytest

import patience_ml as pm

pytestmark = pytest.mark.browser


def test_the_report_works_offline_at_desktop_and_phone_widths():
    from playwright.sync_api import sync_playwright

    pm.evaluate(["patience", "aces-up", "no-deal"], seed=5, count=500)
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
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert page.evaluate(
                "document.images.length > 30 && [...document.images].every(i => i.naturalWidth && i.alt)"
            )
            assert page.locator("#answer .big").first.bounding_box()["y"] < 800
            assert page.locator(".card").count() == 52 * page.locator(".deck").count() > 0
        browser.close()
