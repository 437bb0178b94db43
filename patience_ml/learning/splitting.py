"""Splitting a model's guess among groups of its named inputs, with no remainder.

Start from an average deck, and give it the deck's own values a group at a time. A group's part is the change that it
makes, averaged over many orders of the groups: its Shapley value. In a linear model every order gives the same.
"""

import numpy as np

from patience_ml._types import Array
from patience_ml.games.subject import Subject
from patience_ml.learning.card import Profile
from patience_ml.learning.model import Inputs, Regressor

_SEED = 2**42
_SHUFFLES = 4096
_SHUFFLES_FOR_TRENDS = 1024
_SHUFFLES_FOR_USE = 128
_ORDERS = 64
_DECKS_AT_A_TIME = 16


def _grouped(subject: Subject, regressor: Regressor) -> tuple[list[str], Array]:
    """Return each group's topic, and each input's group."""
    functions = regressor.functions
    topics = [
        f"your feature {functions[name]}" if name in functions else subject.features[name].topic
        for name in regressor.names
    ]
    distinct = list(dict.fromkeys(topics))
    return distinct, np.array([distinct.index(topic) for topic in topics])


def _average_decks(profile: Profile) -> Array:
    """Return a row of inputs for each order, whose mean is the average deck's.

    No deck has 1.25 four-suit deals, and a model may refuse such a value. So a quarter of the rows have 2, and the
    others 1.
    """
    means, below, above = np.array([profile["means"], profile["below"], profile["above"]])
    shares = (means - below) / np.where(above > below, above - below, 1)
    is_above = (np.arange(_ORDERS)[:, None] + 0.5) / _ORDERS < shares
    return np.asarray(np.where(np.random.default_rng(0).permuted(is_above, axis=0), above, below))


def _is_used(regressor: Regressor, decks: Array) -> Array:
    """Tell, for each input, whether swapping it between some decks changes any guess."""
    unchanged = regressor.guesses_at(decks)
    others = np.roll(decks, 1, axis=0)
    columns = np.eye(decks.shape[1], dtype=bool)
    return np.array([not np.allclose(regressor.guesses_at(np.where(one, others, decks)), unchanged) for one in columns])


def _trends(regressor: Regressor, shuffles: Array, starts: Array, groups: Array) -> Array:
    """Return the slope of each input's group's part against that input alone, over some shuffles."""
    deviations = np.nan_to_num(shuffles - np.nanmean(shuffles, axis=0))
    averages = np.resize(starts, shuffles.shape)
    at_averages = regressor.guesses_at(averages)
    products = np.empty(len(groups))
    for group in np.unique(groups):
        parts = regressor.guesses_at(np.where(groups == group, shuffles, averages)) - at_averages
        products[groups == group] = parts @ deviations[:, groups == group]
    return products / np.maximum((deviations**2).sum(axis=0), 1e-12)


def profile_of(subject: Subject, regressor: Regressor) -> Profile:
    """Measure a model's inputs on some fixed shuffles."""
    shuffles = regressor.table_of(Inputs(subject, subject.features.pack.shuffles(_SEED, 0, _SHUFFLES)))
    means = np.clip(np.nanmean(shuffles, axis=0), np.nanmin(shuffles, axis=0), np.nanmax(shuffles, axis=0))
    profile = Profile(
        means=means.tolist(),
        below=np.where(shuffles <= means, shuffles, -np.inf).max(axis=0).tolist(),
        above=np.where(shuffles >= means, shuffles, np.inf).min(axis=0).tolist(),
        is_used=_is_used(regressor, shuffles[:_SHUFFLES_FOR_USE]).tolist(),
        trends=[],
    )
    _, groups = _grouped(subject, regressor)
    profile["trends"] = _trends(regressor, shuffles[:_SHUFFLES_FOR_TRENDS], _average_decks(profile), groups).tolist()
    return profile


class Splitter:
    """Splits one model's guesses at one target."""

    def __init__(self, subject: Subject, regressor: Regressor, profile: Profile) -> None:
        self.regressor = regressor
        self.topics, self._groups = _grouped(subject, regressor)
        self._profile = profile
        self._starts = _average_decks(profile)
        self._guesses_at_starts = regressor.guesses_at(self._starts).astype(float)
        self.average = self._starts.mean(axis=0)
        self.base = float(self._guesses_at_starts.mean())
        # `[order, group]`: the step at which a group takes the deck's values. Each order comes with its reverse.
        in_order = np.tile(np.arange(len(self.topics)), (_ORDERS // 2, 1))
        forward = np.random.default_rng(1).permuted(in_order, axis=1)
        self._steps = np.vstack([forward, len(self.topics) - 1 - forward])

    def _parts(self, table: Array) -> Array:
        is_given = self._steps[:, None, self._groups] <= np.arange(len(self.topics))[:, None]  # [order, step, input]
        mixed = np.where(is_given, table[:, None, None], self._starts[:, None])
        guesses = self.regressor.guesses_at(mixed.reshape(-1, table.shape[1])).reshape(mixed.shape[:3])
        starts = np.broadcast_to(self._guesses_at_starts[:, None], (len(table), _ORDERS, 1))
        changes = np.diff(guesses, axis=2, prepend=starts)
        return np.take_along_axis(changes, self._steps[None], axis=2).mean(axis=1)

    def parts(self, table: Array) -> Array:
        """Return `[deck, group]`, for some decks' inputs. With `base`, a deck's parts add up to the model's guess."""
        chunks = np.split(table, range(_DECKS_AT_A_TIME, len(table), _DECKS_AT_A_TIME))
        return np.concatenate([self._parts(chunk) for chunk in chunks])

    def most_telling(self, group: int, values: Array, part: float) -> int:
        """Return the input of a group that points furthest the way that its part does.

        It goes by the trend and not the weight, since inputs that overlap get weights of any sign.
        """
        pointing = np.nan_to_num(np.sign(part) * np.array(self._profile["trends"]) * (values - self.average))
        pointing[~np.array(self._profile["is_used"])] = -np.inf
        [columns] = np.nonzero(self._groups == group)
        return int(columns[pointing[columns].argmax()])
