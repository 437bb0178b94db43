"""The board's clusters, as a newcomer reads them."""

import shutil

import pytest

import patience_ml as pm
from tests.board.visitor import DEAL_2, button, link

pytestmark = pytest.mark.browser
pytest_plugins = ["tests.board.visitor"]


def test_clusters_are_named_and_a_point_opens_its_deck(visitor):
    page = visitor.page
    clusters = pm.clusters("aces-up", on="walk")
    visitor.open(view="clusters", game="aces-up-app", deck=DEAL_2)
    visitor.sees(".note", "the clusters of Aces Up")
    visitor.use(button("Kinds of game"))
    visitor.sees(".direction", "Lower is better")
    names = [f"{row.cluster}. {row.name}" for row in clusters.itertuples()]
    names = [f"{names[0]} best", *names[1:-1], f"{names[-1]} worst"]
    assert page.locator(".cluster .name").all_text_contents() == names
    assert page.locator(".lines li").all_text_contents() == names[::-1]
    assert page.locator(".walks .end").all_text_contents() == ["3", "2", "1", "0"]

    visitor.use(button("Cluster 3, the worst"))
    if visitor.by == "keyboard":
        page.locator(".cloud").press("ArrowRight")
        visitor.use(".cloud", "ArrowUp Enter")
    else:
        box = page.locator(".points circle:not(.faint)").first.bounding_box()
        (page.touchscreen.tap if visitor.by == "touch" else page.mouse.click)(box["x"] + 3, box["y"] + 3)
    visitor.sees(".placement h2", names[3])
    visitor.sees(".grouping", "kinds of game")
    deck = visitor.state["deck"]
    [reasons] = pm.clusters("aces-up", on="walk", decks=deck)["reasons"]
    assert [text.lower() for text in page.locator(".placement li").all_text_contents()] == list(reasons)
    score = pm.play(deck, "aces-up")["score"][0]
    assert page.locator(".drawn-with b").inner_text() == str(score)
    visitor.use(link("Watch the standard policy play it"))
    visitor.use(button("Last move"), "End")
    visitor.sees(".status b", f"Score {score}")


def test_a_singled_out_cluster_is_in_the_address_and_blank_chart_opens_nothing(visit):
    visitor = visit("touch")
    visitor.open(view="clusters", game="aces-up", deck=DEAL_2)
    visitor.use(button("Cluster 1"))
    visitor.page.reload()
    visitor.sees(".chosen", "1. ")
    assert 0 < visitor.count(".points .faint") < visitor.count(".points circle")
    state = visitor.state
    visitor.page.locator(".cloud").tap(position={"x": 4, "y": 4})
    visitor.settle()
    assert visitor.state == state
    visitor.choose_game("patience")
    assert visitor.count(".points .faint") == 0


def test_the_view_says_what_is_in_the_best_cluster_and_asks_about_no_deck(visit):
    visitor = visit("touch")
    visitor.open(view="clusters", game="patience", deck=pm.read_decks(DEAL_2, "no-deal")["deck"][0])
    assert visitor.count(".question") == 0
    visitor.sees(".about", "that of the standard policy")
    assert visitor.count(".measure:has-text('Unmet cards: ')") == 1
    visitor.use(".chip:has-text('best')")
    visitor.sees(".chosen", "of decks · mean score")
    visitor.sees(".chosen .aside", "ew unmet cards")
    assert visitor.has_in_sight(".chosen")
    assert visitor.page.evaluate("scrollY") == 0


def test_an_open_page_takes_up_newly_trained_models(visit, trained):
    def shown():
        visitor.use(link("Deck"))
        predictions = visitor.page.locator(".results").inner_text()
        visitor.use(link("Clusters"))
        return predictions, visitor.page.locator(".cluster p").all_inner_texts()

    visitor = visit()
    visitor.open(game="aces-up", deck=DEAL_2)
    shipped = shown()
    shutil.copytree(trained["models_dir"], "models")
    predictions, clusters = shown()
    assert predictions != shipped[0]
    assert clusters != shipped[1]
