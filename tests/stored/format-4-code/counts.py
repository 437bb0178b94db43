LAST = 12


def kings(cards):
    return sum(card[0] == "K" for card in cards[-LAST:])
