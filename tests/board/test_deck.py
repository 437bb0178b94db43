"""On the board, the deck stays the deck."""

import re

import pytest

import patience_ml as pm
from patience_ml._errors import ModelError
from patience_ml.board import app
from tests.board.visitor import DEAL_2, button, link
from tests.conftest import DEAL_1, run

pytestmark = pytest.mark.browser
pytest_plugins = ["tests.board.visitor"]


def paste(visitor, text):
    if not visitor.count("textarea"):
        visitor.use(button("Paste"))
    visitor.page.locator("textarea").fill(text)
    visitor.use(button("Use this deck"))


def test_suits_are_kept_and_bare_ranks_are_dropped_only_when_asked(visit):
    visitor = visit()
    visitor.open(game="no-deal", deck=DEAL_1)
    paste(visitor, DEAL_2.lower())
    visitor.choose_game("aces-up")
    assert visitor.cards(".grid") == DEAL_2.split()

    ranks = pm.read_decks(DEAL_2, game="no-deal")["deck"][0]
    visitor.choose_game("no-deal")
    paste(visitor, ranks)
    visitor.choose_game("aces-up")
    visitor.use(link("Keep it in No-Deal"))
    assert visitor.cards(".grid") == ranks.split()
    visitor.choose_game("aces-up")
    visitor.use(link("Shuffle a new deck"))
    assert sorted(visitor.cards(".grid")) == sorted(DEAL_2.split())


def test_marks_follow_the_cards_that_were_swapped(visit):
    def chances(deck):
        return dict(zip(deck.split(), pm.predict(deck, "aces-up", explain=True)["cards"][0], strict=True))

    visitor = visit()
    visitor.open(deck=DEAL_2)
    visitor.use("[data-card=AS]")
    visitor.use("[data-card='5S']")
    before = chances(DEAL_2)
    after = chances(visitor.state["deck"])
    assert min(before["AS"], after["AS"]) > 0.9 > 0.1 > max(before["5S"], after["5S"])
    marked = [card for card in after if abs(after[card] - before[card]) >= 0.2]
    cards = visitor.page.locator(".card:has-text('▲'), .card:has-text('▼')")
    assert cards.evaluate_all("all => all.map(card => card.dataset.card)") == marked


@pytest.mark.parametrize(("game", "target"), [("aces-up", "score"), ("no-deal", "expected_length")])
def test_each_models_reasons_are_those_of_predict(visit, game, target):
    visitor = visit()
    visitor.open(game=game, deck=DEAL_2)
    for row in pm.predict(DEAL_2, game, model=["rules", "network", "features"], explain=True).to_dict("records"):
        shown = visitor.page.locator(f"[data-reasons={row['model']}] li").all_text_contents()
        assert shown == row[f"{target}_reasons"] != []


def test_no_card_shows_another_decks_chance(visit, withheld, monkeypatch):
    def fail(ask):
        raise ModelError("the model is damaged")

    visitor = visit()
    visitor.open(deck=DEAL_2)
    assert visitor.count(".chance:has-text('%')") == 52
    with withheld("predictions"):
        visitor.page.locator(button("Shuffle")).click()
        visitor.page.wait_for_selector("[data-target=score] .waiting >> nth=0", state="attached")
        assert visitor.count(".chance:has-text('%')") == 0
    visitor.settle()
    monkeypatch.setitem(app.ANSWERS, "predictions", fail)
    visitor.use(button("Shuffle"))
    visitor.sees(".problem", "the model is damaged")
    assert visitor.count(".chance:has-text('%')") == 0


def test_a_real_pack_can_be_mended(visit):
    def choose(*cards):
        for card in cards:
            visitor.use(f"#pack [data-card='{card}']")

    cards = DEAL_2.split()
    visitor = visit("keyboard")
    visitor.open(deck=DEAL_1)
    visitor.use(button("Real pack"))
    choose("AC", "2H")
    visitor.use(button("Start again"))
    choose(cards[0], "AS", "7H", *cards[2:4])
    visitor.page.reload()
    visitor.sees("#pack", "Which is card 6?")
    choose("AS", "AS")
    visitor.sees("#pack", "Which is card 2?")
    choose(cards[1], "7H", "7H")
    visitor.use(button("Close up place 3"))
    assert visitor.state["pack"] == ",".join(cards[:4])
    visitor.use(".so-far button >> nth=1")
    choose("AS")
    assert visitor.state["pack"] == ",".join([cards[0], "AS", *cards[1:4]])
    visitor.use(button("Take back"), "Backspace Backspace")
    assert visitor.state["pack"] == ",".join(cards[:4])
    visitor.page.reload()
    visitor.settle()
    visitor.use(button("Take back"), "Backspace")
    assert visitor.state["pack"] == ",".join(cards[:3])

    visitor.open(deck=DEAL_1, tool="pack", pack=",".join(cards[:-1]))
    choose(cards[-1])
    visitor.use(button("Take back"), "Backspace")
    visitor.sees("#pack", "Which is card 52?")
    choose(cards[-1])
    visitor.use(button("Use this deck"))
    assert visitor.cards(".grid") == cards


def test_a_real_pack_outlasts_its_address_and_a_stray_click(player):
    player.open(deck=DEAL_1, tool="pack")
    for card in ("AS", "7H", "KD", "7H"):
        player.use(f"#pack [data-card='{card}']")
    player.sees("#pack .prompt", "is card 2. Choose it again to take it out")
    assert player.has_in_sight("#pack .prompt")
    player.use("#pack [data-card='2C']")
    assert player.state["pack"] == "AS,7H,KD,2C"
    player.open()
    player.use(button("Real pack"))
    player.sees("#pack", "Which is card 5?")
    player.use(button("Start again"))
    player.sees("#pack", "Which is card 1?")


def test_a_whole_pack_can_be_reopened_and_a_skipped_card_put_in_its_place(player):
    cards = DEAL_2.split()
    player.open(deck=DEAL_1, tool="pack", pack=",".join([cards[0], *cards[2:]]))
    player.use(f"#pack [data-card='{cards[1]}']")
    assert player.has_in_sight(button("Use this deck"))
    player.use(button("Use this deck"))
    player.use(button("Real pack"))
    player.sees("#pack", "That is the whole pack")
    player.use(".so-far button >> nth=1")
    player.sees("#pack", "Which is card 2?")
    player.use(f"#pack [data-card='{cards[1]}']")
    player.use(button("Use this deck"))
    assert player.cards(".grid") == cards


def test_a_number_that_the_apps_deal_differently_needs_its_app(player):
    expected = pm.read_decks(deal="ms40007")["deck"][0].split()
    player.open(deal=40007)
    assert player.count(".grid") == 0
    player.use(link("KPatience"))
    assert player.cards(".grid") == expected

    player.open(deck=DEAL_1, tool="deal")
    for number, cause in (("40007", "KPatience"), ("1-5", "one deal's number"), ("forty", "one deal's number")):
        player.page.locator("#number").fill(number)
        player.use(button("Use this deal"))
        player.sees("#error", cause)
        assert not re.search("range|-", player.page.locator("#error").inner_text())
    player.page.locator("#number").fill("# ms40007")
    player.use(button("Use this deal"))
    player.sees("header", "Deal ms40007")
    assert player.cards(".grid") == expected


def test_an_order_in_doubt_is_offered_both_ways_for_one_paste(player):
    cards = DEAL_2.split()
    player.open(deck=DEAL_1)
    for order, expected in (("Dealt from the end", cards[::-1]), ("Dealt from the start", cards)):
        paste(player, f"# reversed\n{DEAL_2}")
        player.sees("#error", "reversed")
        assert "--" not in player.page.locator("#error").inner_text()
        assert player.has_in_sight(button(order))
        player.use(button(order))
        assert player.cards(".grid") == expected
        paste(player, DEAL_1)
        assert player.cards(".grid") == DEAL_1.split()


def test_the_order_and_the_encoding_hold_until_a_deck_is_used(player):
    def paste_with_settings(text):
        player.use(button("Paste"))
        for menu, choice in (("Encoding", "pysol"), ("Order", "end")):
            player.page.get_by_label(menu, exact=True).select_option(choice)
        paste(player, text)

    codes = " ".join(map(str, range(52)))
    player.open(deck=DEAL_1)
    paste_with_settings(codes[:-1])
    player.sees("#error", "Error")
    paste(player, codes)
    assert player.state["deck"] == pm.read_decks(codes, encoding="pysol", from_end=True)["deck"][0]
    player.page.reload()
    player.sees("aside .note >> nth=0", "read from its end")
    player.sees("header", "Read from its end")
    paste(player, DEAL_2)
    assert player.state["deck"] == DEAL_2
    assert "from its end" not in player.page.locator("#page").inner_text()


def test_a_pasted_deal_number_is_dealt(player):
    player.open(deck=DEAL_1)
    for text in ("2", " Game #2\n"):
        paste(player, text)
        player.sees("header", "Deal 2")
        assert player.cards(".grid") == DEAL_2.split()
    paste(player, "40007")
    player.sees("#deal #error", "KPatience")


@pytest.mark.parametrize("game", ["patience", "no-deal"])
def test_a_bar_is_read_as_predict_gives_it(visitor, game):
    def readings():
        return [re.findall(r"[\d.]+", line) for line in visitor.page.locator(".reading").all_inner_texts()]

    visitor.open(game=game, deck=DEAL_2)
    printed = run("predict", "-", "--game", game, "--chances", stdin=DEAL_2).stdout
    rows = re.findall(r"^\s*(\d+) +(\d+\.\d%.*)$", printed.split("chance, or less")[-1], re.MULTILINE)
    visitor.scroll_to(".histograms")
    for value, figures in rows[:: len(rows) // 3]:
        if visitor.by == "keyboard":
            visitor.page.locator(".histograms").focus()
            steps = int(value) - int(readings()[0][0])
            visitor.press(("ArrowRight " if steps > 0 else "ArrowLeft ") * abs(steps))
        elif visitor.by == "mouse":
            visitor.page.mouse.move(**visitor.middle(f".bars >> nth=0 >> span >> nth={value}"))
        else:
            visitor.use_spot(visitor.middle(f".bars >> nth=0 >> span >> nth={value}"))
        assert {(first, second) for first, _, second, _ in readings()} == {(value, value)}
        shown = [float(share) for _, chance, _, or_less in readings() for share in (chance, or_less)]
        # The board draws no chart for the rules model, which is printed first.
        expected = [float(share) for share in re.findall(r"([\d.]+)%", figures)[-len(shown) :]]
        # Only a certainty shows as 0% or 100% on the board.
        assert [min(max(share, 0.1), 99.9) for share in shown] == [min(max(share, 0.1), 99.9) for share in expected]


@pytest.mark.parametrize(
    ("game", "target", "models"),
    [("patience", "score", ["network", "features"]), ("aces-up-app", "best_score", ["network"])],
)
def test_the_chance_of_each_score_is_drawn_and_the_true_one_marked(player, game, target, models):
    player.open(game=game, deck=DEAL_2)
    charts = player.page.locator(".chances .bars").all()
    for chart, model in zip(charts, models, strict=True):
        [expected] = pm.predict(DEAL_2, game, model=model, chances=True).to_dict("records")
        chances = expected[f"{target}_chances"]
        bars = chart.locator("span")
        heights = bars.evaluate_all("all => all.map(bar => +bar.style.getPropertyValue('--height'))")
        assert heights == pytest.approx([chance / max(chances) for chance in chances])
        assert bars.evaluate_all("all => all.findIndex(bar => bar.matches('.true'))") == expected[target]
    player.sees(".chances .aside >> nth=-1", f"% for the true {expected[target]}")


def test_only_a_certainty_shows_as_all_or_nothing(visit):
    visitor = visit()
    visitor.open(deck=DEAL_1)
    shown = visitor.page.evaluate(
        """async (shares) => {
          const { chance, percent } = await import("./js/widgets.js");
          return [chance, percent].map((format) => shares.map((share) => format(share)));
        }""",
        [0, 0.0001, 0.5, 0.999, 0.9999, 1],
    )
    assert shown == [["0%", "<0.1%", "50%", "99.9%", ">99.9%", "100%"], ["0%", "<1%", "50%", ">99%", ">99%", "100%"]]


def test_a_deal_keeps_its_number_and_app(visit):
    visitor = visit()
    visitor.open(deck=DEAL_1)
    visitor.use(button("Deal number"))
    visitor.page.keyboard.type("40000")
    visitor.page.get_by_label("App", exact=True).select_option("kpatience")
    visitor.use(button("Use this deal"))
    visitor.page.reload()
    visitor.sees("header", "KPatience deal 40000")
    assert visitor.cards(".grid") == pm.read_decks(deal="ms40000")["deck"][0].split()
    visitor.page.goto(visitor.page.url.replace("40000", "2"))
    visitor.sees("header", "KPatience deal 2")
    assert visitor.cards(".grid") == DEAL_2.split()
    visitor.use("[data-card=QD]")
    visitor.use("[data-card=AS]")
    visitor.page.goto(visitor.page.url.replace("deal=2", "deal=1"))
    visitor.sees("header", "KPatience deal 1")
    assert visitor.cards(".grid") == DEAL_1.split()
    visitor.use(button("Shuffle"))
    assert "deal" not in visitor.state


def test_messages_name_the_pages_controls(visit):
    visitor = visit()
    visitor.open(deck=DEAL_1)
    paste(visitor, " ".join(map(str, range(52))))
    visitor.sees("#error", "the menu “Encoding”")


def test_pasted_text_outlasts_a_reload_and_an_error_goes_with_its_cause(visit):
    visitor = visit()
    visitor.open(deck=DEAL_1)
    paste(visitor, "decks.csv")
    visitor.sees("#error", "the board reads no files")
    visitor.page.locator("textarea").fill("AS 2S")
    assert visitor.count(".error:not(:empty)") == 0
    visitor.page.reload()
    visitor.settle()
    assert visitor.page.locator("textarea").input_value() == "AS 2S"

    visitor.page.route("**/api/*", lambda route: route.abort())
    visitor.use(button("Shuffle"))
    visitor.sees(".tools + .failure", "cannot reach its server")
    assert visitor.count("form .error") == 0
    visitor.choose_game("patience")
    visitor.page.unroute("**/api/*")
    visitor.use(f"{button('Try again')} >> nth=0")
    assert visitor.count(".error:not(:empty), .problem") == 0


def test_on_a_phone_the_packs_prompt_stays_in_sight(visit):
    visitor = visit("touch")
    visitor.open(deck=DEAL_1, tool="pack")
    visitor.use("#pack [data-card=KS]")
    visitor.page.locator(".so-far").scroll_into_view_if_needed()
    assert visitor.page.evaluate("scrollY") > 150
    assert visitor.has_in_sight("#pack .prompt")
