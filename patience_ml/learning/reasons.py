"""The reasons of a model with named inputs: the parts of its prediction, said so that a player can follow them."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from patience_ml._types import Array, Deck
from patience_ml.games.subject import Feature, FeatureSet, Target, target_words
from patience_ml.learning.model import Inputs
from patience_ml.learning.splitting import Splitter

_FEW_CARDS = 8


def _rounded_to_add_up(parts: Array, total: float, decimals: int) -> Array:
    """Round each part up or down, so that what is printed adds up to the total as that is printed."""
    scaled = parts * 10**decimals
    rounded = np.floor(scaled)
    short = round(round(total, decimals) * 10**decimals - rounded.sum())
    rounded[np.argsort(rounded - scaled, kind="stable")[:short]] += 1
    return rounded / 10**decimals


def _singular(title: str) -> str:
    return re.sub(r"(?<!s)s\b", "", title, count=1)


def _count_words(feature: Feature, value: float, average: float, cards: list[str]) -> str:
    if feature.wording:
        none, some = feature.wording
        return (some if value else none).format(value=f"{value:g}", average=f"{average:.1f}")
    if not feature.is_count:
        return f"the {feature.title} is {value:.3g}, against {average:.3g} on average"
    counted = _singular(feature.title) if value == 1 else feature.title
    which = f" ({', '.join(cards)})" if 0 < len(cards) <= _FEW_CARDS else ""
    only = "only " if 0 < value < average - 1 else ""
    return f"{only}{int(value) or 'no'} {counted}{which}, against {average:.1f} on average"


def _input_words(
    splitter: Splitter, features: FeatureSet, deck: Deck, values: Array, columns: list[int]
) -> Iterator[str]:
    """Set each of some inputs of a deck against the average."""
    names = [splitter.regressor.names[column] for column in columns]
    ours = [name for name in names if name not in splitter.regressor.functions]
    cards = features.counted_cards(deck, ours)
    for name, value, average in zip(names, values[columns], splitter.average[columns], strict=True):
        if name in ours:
            yield _count_words(features[name], value, average, cards.get(name, []))
        else:
            yield f"{name} is {value:.3g}, against {average:.3g} on average"


def reasons(splitter: Splitter, target: Target, inputs: Inputs, predictions: Array) -> list[list[str]]:
    """Return each deck's sentences. Each starts with its part, and the first is the average deck's."""
    decimals = 1 if target.is_whole else 2

    def sentences(deck: Deck, values: Array, parts: Array, predicted: float) -> Iterator[str]:
        # A guess that the deck could not reach is cut back, which is the last step of the prediction.
        cut = predicted - splitter.base - parts.sum()
        cuts = [cut] if abs(cut) > 10**-decimals / 10 else []
        base, *shares = _rounded_to_add_up(np.array([splitter.base, *parts, *cuts]), predicted, decimals)
        yield f"{base:.{decimals}f} for an average deck"
        groups = [group for group in np.argsort(-abs(parts), kind="stable") if shares[group]]
        columns = [splitter.most_telling(group, values, parts[group]) for group in groups]
        told = _input_words(splitter, inputs.subject.features, deck, values, columns)
        for group, words in zip(groups, told, strict=True):
            yield f"{shares[group]:+.{decimals}f} for {splitter.topics[group]}: {words}"
        if cuts and shares[-1]:
            limit = f"{'below' if cut > 0 else 'above'} {predicted:g}"
            yield f"{shares[-1]:+.{decimals}f} because this deck's {target_words(target.name)} cannot be {limit}"

    table = splitter.regressor.table_of(inputs)
    decks = zip(inputs.decks, table, splitter.parts(table), predictions.tolist(), strict=True)
    return [list(sentences(*one)) for one in decks]


def definitions_in(features: FeatureSet, said: Iterable[str]) -> dict[str, str]:
    """Return the definitions of the features that some reasons speak of."""
    text = "\n".join(said)
    titles = {one.name: f"({re.escape(one.title)}|{re.escape(_singular(one.title))})" for one in features.columns}
    return features.definitions(name for name, title in titles.items() if re.search(rf" {title}(,| is | \()", text))
