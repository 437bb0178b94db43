"""The board's clusters, as a newcomer reads them."""

import re
import shutil
from io import BytesIO

import pytest
from matplotlib.image import imread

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
        visitor.scroll_to(".cloud")
        visitor.use_spot(visitor.middle(".points circle:not(.faint) >> nth=0"))
    visitor.sees(".placement h2 >> nth=0", names[3])
    visitor.sees(".grouping >> nth=0", "kinds of game")
    deck = visitor.state["deck"]
    kind_of_game = page.locator(".placement").first
    [reasons] = pm.clusters("aces-up", on="walk", decks=deck)["reasons"]
    assert [text.lower() for text in kind_of_game.locator("li").all_text_contents()] == list(reasons)
    score = pm.play(deck, "aces-up")["score"][0]
    assert kind_of_game.locator(".drawn-with b").inner_text() == str(score)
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


def test_a_deck_shows_its_kind_after_a_visit_to_the_kinds_of_game(player):
    player.open(game="aces-up", deck=DEAL_2)
    kind_of_deck = player.page.locator(".placement").text_content()
    for step in (link("Clusters"), button("Kinds of game"), link("Deck")):
        player.use(step)
    player.sees(".placement >> nth=1", kind_of_deck)
    player.use(f"{link('See the cluster')} >> nth=1")
    player.sees(".switcher [aria-pressed=true]", "Kinds of deck")


def test_a_typical_deck_is_beside_its_chip_and_back_returns_to_the_place(player):
    player.open(view="clusters", game="aces-up", deck=DEAL_2)
    player.use(".chip >> nth=-1")
    assert player.has_in_sight(".chosen a")
    assert player.has_in_sight(".chip >> nth=-1")
    typical = player.page.locator(".cluster a").last
    assert player.page.locator(".chosen a").get_attribute("href") == typical.get_attribute("href")
    typical.scroll_into_view_if_needed()
    place = player.page.evaluate("scrollY")
    player.use(".cluster a >> nth=-1")
    assert player.page.evaluate("scrollY") == 0 < place
    player.page.go_back()
    player.settle()
    assert player.page.evaluate("scrollY") == place


def test_a_kind_of_games_typical_deck_opens_on_that_kind(player):
    player.open(view="clusters", game="aces-up", on="walk", cluster=2)
    name = player.page.locator(".chosen > b").text_content()
    player.use(".chosen a")
    player.sees(".example", f"Kinds of game: {name}")
    assert player.has_in_sight(".example b")
    player.sees(".placement >> nth=0", name)
    player.use(button("Shuffle"))
    assert player.count(".example b") == 0


def test_a_typical_deck_marks_what_its_name_counts_and_lays_each_deal_in_a_row(player):
    def marked(title):
        return player.page.locator(f".card[aria-label*='counted in {title}']:has(.marks)").evaluate_all(
            "all => all.map(card => card.dataset.card)"
        )

    player.open(view="clusters", game="aces-up", cluster=7)
    player.use(".chosen a")
    deck = player.state["deck"]
    [[unmet, dead_deals]] = pm.DeckFeatures("aces-up", ["unmet", "dead_deals"]).transform([deck])
    player.sees(".example", f"Unmet cards: {unmet:.0f}")
    player.sees(".example", f"Four-suit deals: {dead_deals:.0f}")
    assert len(marked("unmet cards")) == unmet
    deals = [deck.split()[start : start + 4] for start in range(0, 52, 4)]
    of_four_suits = [card for deal in deals if len({card[1] for card in deal}) == 4 for card in deal]
    assert marked("four-suit deals") == of_four_suits != []
    tops = player.page.locator(".grid .card").evaluate_all("all => all.map(card => card.offsetTop)")
    assert tops == [top for top in sorted(set(tops)) for _ in range(4)]


@pytest.mark.parametrize("game", ["aces-up", "no-deal"])
def test_the_definitions_are_those_of_the_terminal_in_its_order(visit, game):
    visitor = visit()
    visitor.open(view="clusters", game=game)
    measures = pm.clusters(game).attrs["measures"]
    assert list(measures) != sorted(measures)
    expected = [f"{heading[0].upper()}{heading[1:]}: {sentence}" for heading, sentence in measures.items()]
    assert visitor.page.locator(".measure").all_text_contents() == expected


def test_the_clusters_stand_beside_their_baseline_and_no_deals_are_said_plainly(player):
    clusters = pm.clusters("no-deal")
    player.open(view="clusters", game="no-deal", cluster=3)
    assert "best single feature" in clusters.attrs["verdict"]
    player.sees("aside", clusters.attrs["verdict"])
    assert player.page.locator(".cluster .portrait").all_inner_texts() == clusters["portrait"].tolist()
    player.sees(".chosen", clusters["portrait"][3])
    player.use(".chosen a")
    player.sees(".placement", clusters["portrait"][3])


def test_a_count_is_given_to_a_tenth(visit):
    visitor = visit()
    visitor.open(view="clusters", game="aces-up", cluster=0)
    visitor.use(".chosen a")
    visitor.sees(".placement li >> nth=-1", re.compile(r"Four-suit deals: \d, where this cluster has about \d(\.\d)?$"))


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_chosen_cluster_outshines_the_rest(visit, scheme):
    def strongest_contrast(hidden):
        """Return how far any pixel of the other dots is from the chart's ground."""
        dots = visitor.page.locator(f".points {hidden}, .cloud .axes")
        dots.evaluate_all("all => all.forEach(dot => dot.style.visibility = 'hidden')")
        picture = imread(BytesIO(visitor.page.locator(".cloud").screenshot()))
        dots.evaluate_all("all => all.forEach(dot => dot.style.visibility = '')")
        lightness = picture[..., :3] @ [0.2126, 0.7152, 0.0722]
        return abs(lightness - lightness[5, 5]).max()

    visitor = visit("touch", color_scheme=scheme)
    visitor.open(view="clusters", game="aces-up")
    for cluster in range(1, visitor.count(".chip")):
        visitor.use(f".chip >> nth={cluster}")
        assert strongest_contrast(hidden=".faint") > 1.5 * strongest_contrast(hidden=":not(.faint)"), cluster


def test_tab_marks_a_dot(player):
    player.open(view="clusters", game="aces-up", deck=DEAL_2)
    player.page.locator(".chip").last.press("Tab")
    player.sees(".pointed", "cluster")
    assert player.count(".cloud:focus .ring") == 1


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
