"""Diffusion from the top card: a mass that spreads along the arrows and remembers no route.

Everything here is linear algebra on the graph. The mass fades by a fixed factor at each step.
"""

import numpy as np

from patience_ml._kernels.marks import allocating_kernel, step
from patience_ml._types import Array
from patience_ml.games.no_deal.graph import BACK, FORWARD

_TINY = 1e-12


@allocating_kernel
def _green(targets: Array, flows: Array, fade: float) -> Array:
    """Return the mass that passes each card from each card: (I - fade * flows) inverted in place."""
    size = len(targets)
    green = np.zeros((size, size))
    for card in range(size):
        green[card, card] = 1.0
        for way in range(2):
            green[card, targets[card, way]] -= fade * flows[card, way]
    pivot = np.empty(size)
    for card in range(size):  # The matrix is diagonally dominant, so no rows need swapping.
        scale = 1.0 / green[card, card]
        green[card, card] = 1.0
        for column in range(size):
            pivot[column] = green[card, column] * scale
        for row in range(size):
            factor = green[row, card]
            values = green[row]
            if factor != 0.0:
                values[card] = 0.0
                for column in range(size):
                    values[column] -= factor * pivot[column]
        for column in range(size):
            green[card, column] = pivot[column]
    return green


@step
def _first_passage(green: Array, start: int, end: int, avoided: int) -> float:
    """Return the mass from `start` that gets to `end` without passing `avoided`."""
    detour = green[avoided, end] / green[avoided, avoided]
    return float(
        (green[start, end] - green[start, avoided] * detour) / (green[end, end] - green[end, avoided] * detour)
    )


@step
def _upstream(green: Array, card: int, first: int, second: int) -> float:
    """Return the share of the mass reaching `card` that passed `first` and then `second`."""
    if first == card or second == card:
        return 1.0
    legs = _first_passage(green, 0, first, card)
    if second != first:
        if second == 0:
            return 0.0
        legs = min(legs, _first_passage(green, 0, first, second)) * _first_passage(green, first, second, card)
    return float(min(1.0, max(0.0, legs * green[second, card] / (green[0, card] + _TINY))))


@allocating_kernel
def diffuse(targets: Array, useful: Array, fade: float) -> tuple[float, float, float, float, float]:
    """Return five measures of a mass that splits evenly over each card's useful arrows.

    They are the mass in all; the mass that arrives at a card for the first time; the part of that
    which has passed both of the card's targets; that part as a share; and the targets it has passed.
    """
    flows = np.zeros((len(targets), 2))
    for card in range(len(targets)):
        ahead_open = useful[card, FORWARD] != card
        behind_open = useful[card, BACK] != card
        flows[card, FORWARD] = ahead_open * (1 - behind_open / 2)
        flows[card, BACK] = behind_open * (1 - ahead_open / 2)
    green = _green(targets, flows, fade)
    mass = spread = cornered = looped = 0.0
    for card in range(len(targets)):
        if green[0, card] < _TINY:
            continue
        ahead = int(targets[card, FORWARD])
        behind = int(targets[card, BACK])
        via_ahead = _upstream(green, card, ahead, ahead)
        via_behind = _upstream(green, card, behind, behind)
        via_both = _upstream(green, card, ahead, behind) + _upstream(green, card, behind, ahead)
        arriving = green[0, card] / green[card, card]
        mass = mass + green[0, card]
        spread += arriving
        cornered += arriving * min(max(via_both, via_ahead + via_behind - 1), via_ahead, via_behind)
        looped += arriving * (via_ahead + via_behind)
    return mass, spread, cornered, cornered / spread, looped
