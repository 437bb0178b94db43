WORD = 2**64
GAMMA = 0x9E3779B97F4A7C15


def mix(word):
    word %= WORD
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 % WORD
    word = (word ^ word >> 27) * 0x94D049BB133111EB % WORD
    return word ^ word >> 31


class Stream:
    def __init__(self, purpose, seed, index):
        self.counter = mix(mix(mix(seed + GAMMA) + purpose * GAMMA) + index * GAMMA)
        self.rejections = 0

    def below(self, bound):
        while True:
            self.counter += GAMMA
            number, rest = divmod((mix(self.counter) >> 32) * bound, 2**32)
            if rest >= 2**32 % bound:
                return number
            self.rejections += 1


def shuffled(pack, stream):
    cards = list(pack)
    for last in range(len(cards) - 1, 0, -1):
        other = stream.below(last + 1)
        cards[last], cards[other] = cards[other], cards[last]
    return cards
