"""Arithmetic on words of 64 bits. Compiled, each of these is at most one instruction."""

_WORD = (1 << 64) - 1


def as_word(number: int) -> int:
    """Wrap a number round to a signed word of 64 bits, as Python's own integers never do."""
    return (int(number) + (1 << 63) & _WORD) - (1 << 63)


def count_bits(word: int) -> int:
    return (int(word) & _WORD).bit_count()


def lowest_bit(word: int) -> int:
    return (int(word) & -int(word)).bit_length() - 1 if word else 64


def highest_bit(word: int) -> int:
    return (int(word) & _WORD).bit_length() - 1


def only_lowest_bit(word: int) -> int:
    return word & -word


def without_lowest_bit(word: int) -> int:
    return word & (word - 1)
