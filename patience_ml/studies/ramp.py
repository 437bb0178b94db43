"""The ratings that a search still wants."""

from dataclasses import dataclass
from typing import Self

_STEP = 2
"""The width of a ramp's steps, in points of rating. Narrower ones take longer to fill, and nobody could tell."""


@dataclass
class Band:
    low: float
    high: float
    room: int


@dataclass
class Quota:
    """Bands of ratings, each with room for some deals."""

    bands: list[Band]

    @classmethod
    def anywhere(cls, low: float, high: float, count: int) -> Self:
        return cls([Band(low, high, count)])

    @classmethod
    def ramp(cls, low: float, high: float, count: int) -> Self:
        """Spread the deals evenly over a range."""
        steps = max(1, min(count, int((high - low) / _STEP)))
        spacing = (high - low) / steps
        reach = min(spacing, _STEP) / 2 if steps == count else spacing / 2
        bands = []
        for step in range(steps):
            middle = low + (step + 0.5) * spacing
            room = count * (step + 1) // steps - count * step // steps
            bands.append(Band(round(middle - reach, 1), round(middle + reach, 1), room))
        return cls(bands)

    def band_for(self, rating: float) -> Band | None:
        """Return a band that has room for a rating."""
        return next((band for band in self.bands if band.room and band.low <= rating <= band.high), None)
