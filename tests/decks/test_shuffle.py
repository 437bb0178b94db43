from collections import Counter

import pytest
from scipy import stats

import patience_ml as pm
from patience_ml.decks.pack import ranked_pack, suited_pack
from patience_ml.decks.shuffle import indices_of, splits
from tests.naive.shuffle import Stream, shuffled


def test_golden_decks_never_change():
    assert pm.read_decks(seed=0)["deck"][0] == (
        "4C KD 7H QH 6H 3C AS 4D 7S AD TD 5D TC 8H QC TS KS 7D AC JD 3S 6D 2D AH 2S QD "
        "6C TH 9D 4S 8C 2C 6S 5S 4H JH 3H 5H 9H 8D QS KH KC 5C 9S 8S JC JS 2H 9C 7C 3D"
    )
    assert pm.read_decks(seed=2**63 - 1, count=3, game="no-deal")["deck"][2] == (
        "1 3 9 9 12 6 7 12 13 8 4 4 9 7 6 11 8 1 6 4 13 6 7 11 10 1 "
        "2 5 2 11 7 5 2 11 8 5 3 10 2 13 12 10 8 3 4 1 12 5 9 10 3 13"
    )
    assert splits(0, 0, 20).tolist() == [3, 0, 0, 0, 0, 3, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 1]


@pytest.mark.parametrize("pack", [suited_pack(), suited_pack(1, 1), ranked_pack(3, 3), ranked_pack(32, 4)])
def test_shuffle_matches_its_twin(pack):
    for seed in (0, 7, 2**62):
        for index, deck in enumerate(pack.shuffles(seed, 10**11, 20), 10**11):
            assert deck.tolist() == shuffled(pack.cards, Stream(0, seed, index))


def test_a_biased_draw_is_made_again():
    stream = Stream(0, 0, 1_622_782)
    assert suited_pack().shuffles(0, 1_622_782, 1)[0].tolist() == shuffled(range(52), stream)
    assert stream.rejections == 1


def test_every_order_is_equally_likely():
    counts = Counter(map(bytes, suited_pack(5, 1).shuffles(1, 0, 60_000)))
    assert len(counts) == 120
    assert stats.chisquare(list(counts.values())).pvalue > 0.001


@pytest.mark.parametrize("pack", [suited_pack(), ranked_pack()])
def test_a_deck_is_traced_to_its_index(pack):
    decks = pack.shuffles(4, 69_998, 4)
    decks[0, :2] = decks[0, 1::-1]  # The cards that a shuffle settles last.
    assert decks[0, 0] != decks[0, 1]
    assert indices_of(pack.array, decks, 4, 70_001) == [None, 69_999, 70_000, None]
    assert indices_of(pack.array, decks, 5, 70_001) == [None] * 4
