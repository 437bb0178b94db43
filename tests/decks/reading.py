"""What the tests of the reader share."""

import patience_ml as pm
from patience_ml.decks.check import Reading
from patience_ml.decks.pack import suited_pack
from patience_ml.decks.reader import read_decks
from tests.decks.layouts import RANKS

DECKS = pm.read_decks(seed=1, count=3)["deck"].tolist()


def read(source, **options):
    return pm.read_decks(source, **options)["deck"].tolist()


def ranks_of(deck):
    return " ".join(str(RANKS.index(card[0]) + 1) for card in deck.split())


def entries(source):
    return list(read_decks(source, Reading(suited_pack())))
