import numpy as np
import pytest

import patience_ml as pm
from patience_ml.decks.pysol import deal_numbers, nth_deal
from tests.conftest import reference

# The first two are KPatience's. The rest are from the generator of pysol-cards 0.24, which PySolFC shuffles with.
STARTS = {
    "ms1234567890": "9H TD 2C 4H",
    "ms1000000005": "9H 4C AS 2H",
    "ms32000": "QD 8D QS 4H 2C JC 2D TH",
    "ms2147483647": "9S 2H 7C 5H 4C 6D 3D 4S",
    "ms2147483648": "QH QC 2H 6S 2S 3D KS 8C",
    "ms3000000000": "8D 4D 9H 9D 6H 9C 6C 8C",
    "ms4294967295": "JS 9C JH 2D QC 8H 7D 6S",
    "ms4294967296": "TS 5S 2S TD 3C AD JC 6D",
    "ms6000000000": "2D 3D 4D KH TD QH 5C 6D",
    "ms8589934591": "TC 2S JS 5S 4D 6H 3H 7C",
}


def names(deals, app=None):
    return [str(deal) for deal in deal_numbers(deals, app)]


def test_pysol_deals():
    deals = reference("pysol_deals")
    read = pm.read_decks(deal=[row["deal"] for row in deals], app="pysol")
    assert read.to_dict("records") == deals
    assert pm.read_decks(deal="3-5,99999999999999999999")["deal"].tolist() == ["3", "4", "5", "9" * 20]


@pytest.mark.parametrize(("deal", "start"), STARTS.items())
def test_ms_deals_are_the_apps_own(deal, start):
    [row] = pm.read_decks(deal=deal).to_dict("records")
    assert row["deal"] == deal
    assert row["deck"].startswith(start)


def test_ms_changes_the_deck_from_32000_up():
    decks = pm.read_decks(deal="31999,ms31999,32000,ms32000", app="pysol")["deck"]
    assert decks[0] == decks[1]
    assert decks[2] != decks[3]


@pytest.mark.parametrize("text", ["ms7-8", "ms7-ms8", "#ms7 - #ms8", "MS7,#ms00008", "# ms7 - # ms8"])
def test_spellings_of_ms_deals(text):
    assert names(text) == ["ms7", "ms8"]


def test_an_app_says_what_a_bare_number_means():
    assert names([617, "40000", "ms5"], "kpatience") == ["ms617", "ms40000", "ms5"]
    assert names(np.array([617, 40000]), "pysol") == ["617", "40000"]
    assert str(nth_deal(40000, "kpatience")) == "ms40000"
    assert str(nth_deal(40000, "pysol")) == "40000"


@pytest.mark.parametrize("deals", ["31999-32005", "1,40000", "1-9999999999", 2**31 - 1])
def test_a_number_that_the_apps_deal_differently_needs_an_app(deals):
    with pytest.raises(pm.SettingError, match="--app pysol or --app kpatience"):
        next(deal_numbers(deals, None))
    assert next(deal_numbers(deals, "pysol"))


def test_other_numbers_need_no_app():
    assert names([31999, 2**31, "# ms40007"]) == ["31999", str(2**31), "ms40007"]


@pytest.mark.parametrize("text", ["12,345", "ms12,345", "1-1,000", "1,234,567", "7, 12,345"])
def test_a_comma_that_may_mark_thousands_is_ambiguous(text):
    with pytest.raises(pm.SettingError, match="is ambiguous"):
        names(text)


def test_other_commas_part_deals():
    assert names("12, 345") == ["12", "345"]
    assert names("1,2,345") == ["1", "2", "345"]
    assert names("99-100,200-201") == ["99", "100", "200", "201"]


@pytest.mark.parametrize("deal", [0, "ms0", "5-3", "3-ms5", "x", "ms", "1" * 21, 1.5, True, b"7", [None], object()])
def test_bad_deal_numbers(deal):
    with pytest.raises(pm.SettingError, match="a deal is a number"):
        pm.read_decks(deal=deal)


@pytest.mark.parametrize(
    ("deal", "app", "cause"),
    [
        (2**31, "kpatience", "KPatience's deals run from 1 to 2147483647"),
        (f"ms1-{2**31}", "kpatience", "KPatience's deals run"),
        (f"ms{2**33}", None, "ms1 to ms8589934591"),
        (1, "freecell", "app must be one of"),
    ],
)
def test_deals_that_an_app_does_not_have(deal, app, cause):
    with pytest.raises(pm.SettingError, match=cause):
        next(deal_numbers(deal, app))
