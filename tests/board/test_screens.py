"""The board on phones and by keyboard: scrolling, focus, and text that can be read."""

import pytest

import patience_ml as pm
from tests.board.visitor import DEAL_2, button, link

pytestmark = pytest.mark.browser
pytest_plugins = ["tests.board.visitor"]

# The felt's gradient is taken at its lightest, and a card's shade as it is drawn.
HARD_TO_READ = """() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (...layers) => {
    for (const layer of layers) {
      pen.fillStyle = layer;
      pen.fillRect(0, 0, 1, 1);
    }
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((byte) => ((byte / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  };
  const behind = (element) => {
    if (!element) return [];
    const spot = element.matches(".spot") ? [getComputedStyle(element.firstChild).fill] : [];
    const gradient = element.matches(".felt") ? ["#fff1"] : element.matches(".stock:not(.empty)") ? ["#a2404a"] : [];
    return [...behind(element.parentElement), getComputedStyle(element).backgroundColor, ...gradient, ...spot];
  };
  const opacity = (element) => (element ? getComputedStyle(element).opacity * opacity(element.parentElement) : 1);
  const hasText = (element) => [...element.childNodes].some((node) => node.data?.trim());
  return [...document.querySelectorAll("#page *")].filter(hasText).flatMap((element) => {
    const style = getComputedStyle(element);
    const isDrawn = element instanceof SVGElement;
    const size = parseFloat(style.fontSize) * (isDrawn ? element.getScreenCTM().a : 1);
    const ground = luminance(...behind(element)) + 0.05;
    const ink = luminance(...behind(element), isDrawn ? style.fill : style.color) + 0.05;
    const contrast = Math.max(ink / ground, ground / ink);
    return size < 11.99 || contrast < 4.5 || opacity(element) < 1 ? [[element.textContent, size, contrast]] : [];
  });
}"""

PAGES = [
    {"view": "deck", "swap": "1-5", "deck": DEAL_2},
    {"view": "deck", "deal": 2, "tool": "pack", "pack": "AS,,KD"},
    {"view": "deck", "deal": 2, "example": "features", "read": "end"},
    {"view": "game", "deal": 5, "game": "aces-up-app", "moves": "deal,deal,deal,deal", "at": 2},
    {"view": "game", "deal": 2, "game": "no-deal", "play": "random", "step": 6},
    {"view": "clusters", "deal": 2, "on": "walk", "cluster": 1},
]


@pytest.mark.parametrize(("width", "scheme"), [(320, "light"), (390, "dark"), (1000, "light")])
def test_text_is_large_and_clear(visit, width, scheme):
    visitor = visit("touch", width, color_scheme=scheme, reduced_motion="reduce")
    for state in PAGES:
        visitor.open(**state)
        assert visitor.count(".problem") == 0
        visitor.page.wait_for_function("() => !document.querySelector('main').getAnimations({ subtree: true }).length")
        assert visitor.page.evaluate(HARD_TO_READ) == []


def test_a_finger_can_hit_the_history(visit):
    visitor = visit("touch")
    visitor.open(view="game", game="no-deal", deck=DEAL_2, play="best", step=10)
    boxes = [entry.bounding_box() for entry in visitor.page.locator(".history button, .controls button").all()]
    assert len(boxes) == 14
    assert min(min(box["width"], box["height"]) for box in boxes) >= 44


def test_a_view_opens_at_its_top(visit):
    visitor = visit("touch")
    page = visitor.page
    visitor.open(deck=DEAL_2)
    page.locator(link("Play this deck")).scroll_into_view_if_needed()
    assert page.evaluate("scrollY") > 300
    visitor.use(link("Play this deck"))
    assert page.evaluate("scrollY") == 0
    visitor.use(link("Clusters"))
    visitor.use(button("Cluster 1"))
    assert page.evaluate("scrollY") == 0
    assert visitor.has_in_sight(".cloud")
    visitor.use(".cluster a >> nth=-1")
    assert page.evaluate("scrollY") == 0


@pytest.mark.parametrize("game", ["aces-up-app", "no-deal"])
def test_a_link_or_a_key_brings_the_table_into_sight(player, game):
    first_moves = ",".join(pm.play(deal=1, game=game)["moves"][0][:2])
    player.open(view="game", game=game, deal=1, moves=first_moves)
    player.open(game=game, deal=2)
    for step in (link("Play this deck"), link("Best play from here"), ".others a"):
        player.page.evaluate("scrollTo(0, 9999)")
        player.use(step)
        assert player.has_in_sight(".table"), step
    player.page.evaluate("scrollTo(0, 9999)")
    player.press("u")
    player.settle()
    assert player.has_in_sight(".table")


@pytest.mark.parametrize(
    ("width", "height"), [(320, 568), (360, 640), (390, 844), (568, 320), (640, 360), (844, 390), (1366, 625)]
)
def test_the_table_and_its_step_buttons_fit_one_screen(visit, width, height):
    visitor = visit("touch", width, height)
    tallest_piles = {"game": "aces-up-app", "moves": ",".join(["deal"] * 13)}
    for state in (tallest_piles, {"game": "no-deal", "play": "best", "step": 6}):
        visitor.open(view="game", deal=5, **state)
        for step in (".controls button >> nth=1", ".controls button >> nth=2"):
            for part in (".status", ".tip", ".piles, .circle", ".controls"):
                assert visitor.has_in_sight(part), (state, part)
            visitor.use_in_place(step)


@pytest.mark.parametrize("game", ["aces-up-app", "no-deal"])
@pytest.mark.parametrize("edge", ["start", "end"])
def test_a_games_control_stays_where_it_is_used(player, game, edge):
    player.open(view="game", game=game, deal=5, play="best", step=12)
    steps = (button("Next move"), button("Last move"), ".history [aria-current]", button("First move"))
    others = ("button.choice >> nth=0", button("Undo"), button("Best"), button("You"), button("New game"))
    for control in (*steps, *others):
        player.scroll_to(control, edge)
        player.use_in_place(control)


def test_the_cards_stay_where_they_are_when_the_words_above_them_change(player):
    player.open(view="game", game="patience", deck=DEAL_2, moves="deal,discard 3C")
    player.open(view="game", game="patience", deck=DEAL_2)
    player.sees(".table", "Continue")
    place = player.middle("[data-card=QD]")
    for card in ("3C", "QD"):  # The offer to continue goes, and then comes a refusal with two reasons.
        player.use(f"[data-card='{card}']")
        assert player.middle("[data-card=QD]") == pytest.approx(place, abs=1)
    player.sees(".tip", "only an Ace may move")


@pytest.mark.parametrize("on", ["features", "walk"])
def test_choosing_a_cluster_scrolls_nothing_away(player, on):
    player.open(view="clusters", game="aces-up", on=on)
    for control in (".chip >> nth=-1", ".chip >> nth=0", ".cluster .name >> nth=-1", ".cluster .name >> nth=0"):
        player.scroll_to(control, "start")
        player.use_in_place(control)
    player.scroll_to(".chips", "start")
    player.use_in_place(".chip >> nth=2")
    assert player.page.locator(".walks" if on == "walk" else ".cloud").bounding_box()["y"] < 300


def test_a_refused_paste_is_explained_in_sight_and_its_button_stays(player):
    player.open(deck=DEAL_2, tool="read")
    player.page.locator("textarea").fill(DEAL_2.replace("QD", "QX"))
    player.scroll_to(button("Use this deck"), "end")
    for _ in range(2):
        player.use_in_place(button("Use this deck"))
        assert player.has_in_sight("#error")


def test_a_swaps_prompt_stays_in_sight(player):
    player.open(deck=DEAL_2)
    player.use(".grid .card >> nth=-1")
    assert player.has_in_sight(".prompt")


@pytest.mark.parametrize("width", [375, 601, 981, 1000, 1366])
def test_a_cards_text_stays_on_it(visit, width):
    visitor = visit("mouse", width)
    for state in PAGES[:3]:
        visitor.open(**state)
        spilt = visitor.page.locator(".grid .card span").evaluate_all(
            "all => all.filter(text => text.offsetWidth > text.parentElement.offsetWidth).map(text => text.textContent)"
        )
        assert spilt == []


def test_focus_survives(visit):
    def has_focus(target):
        visitor.settle()
        return visitor.page.evaluate("target => document.activeElement.matches(target)", target)

    visitor = visit("keyboard")
    visitor.open(deck=DEAL_2)
    for step in ("[data-card=QD]", "[data-card=AS]", button("Swap back")):
        visitor.use(step)
    assert has_focus(".grid .card")
    visitor.use(link("Play this deck"))
    assert has_focus("main")
    visitor.use("[data-card='3C']")
    assert has_focus(".piles button")
    visitor.page.go_back()
    assert has_focus("main")
    visitor.page.locator("header select").focus()
    for game in ("aces-up-app", "no-deal"):
        visitor.press("ArrowDown")
        assert has_focus("header select")
        assert visitor.state["game"] == game
