"""For each kind of game: its network, what that is trained on, and how its outputs are read."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import mse_loss

from patience_ml._types import Labels
from patience_ml.games.subject import Subject
from patience_ml.learning.network.layers import (
    CARDS,
    DEALS,
    PILES,
    NoDealNetwork,
    NoDealOutputs,
    PatienceNetwork,
    PatienceOutputs,
)
from patience_ml.learning.store.card import Shape

Tensors = Mapping[str, Tensor]


def _on_table_loss(logits: Tensor, discard_deals: Tensor) -> Tensor:
    """Ask after every deal, of every card dealt so far, whether it is still on the table."""
    deals = torch.arange(DEALS, device=logits.device)
    dealt = torch.arange(CARDS, device=logits.device)[:, None] // PILES <= deals
    losses = cross_entropy(logits, (discard_deals[..., None] > deals).float(), reduction="none")
    return (losses * dealt).sum((1, 2)).mean() / dealt.sum()


def _patience_loss(outputs: PatienceOutputs, lessons: Tensors) -> Tensor:
    best_score = lessons["best_walk"][:, -1]
    return (
        _on_table_loss(outputs.on_table, lessons["standard_discards"])
        + _on_table_loss(outputs.on_best_table, lessons["best_discards"])
        + 0.01 * mse_loss(outputs.best_walk, lessons["best_walk"])
        + 0.003 * mse_loss(outputs.best_score, best_score)
        + 0.03 * cross_entropy(outputs.win, (best_score == 0).float())
    )


def _apps_loss(outputs: PatienceOutputs, lessons: Tensors) -> Tensor:
    """An unproven score is a range, and an open verdict or an unproven game teaches nothing."""
    found = lessons["best_found"]
    bound = lessons["lower_bound"]
    has_verdict = (found == 0) | (bound > 0)
    verdict_losses = cross_entropy(outputs.win, (found == 0).float(), reduction="none")
    outside_range = (bound - outputs.best_score).relu() + (outputs.best_score - found).relu()
    card_losses = cross_entropy(outputs.on_best_table[..., -1], lessons["left"], reduction="none").mean(1)
    return (verdict_losses * has_verdict + 0.02 * outside_range.square() + 2 * card_losses * (found == bound)).mean()


def _no_deal_loss(outputs: NoDealOutputs, lessons: Tensors) -> Tensor:
    return (
        cross_entropy(outputs.turned, lessons["turned"])
        + 0.01 * mse_loss(outputs.expected_length, lessons["expected_length"])
        + 0.003 * mse_loss(outputs.best_length, lessons["best_length"])
    )


def _doubt(chances: Tensor) -> Tensor:
    """Return the SD of the number of cards, if each were an independent draw."""
    return (chances * (1 - chances)).sum(1).sqrt()


def _apps_answers(outputs: PatienceOutputs) -> Tensors:
    left = outputs.on_best_table[..., -1].sigmoid()
    return {"best_score": outputs.best_score, "best_score_spread": _doubt(left), "winnable": outputs.win, "cards": left}


def _patience_answers(outputs: PatienceOutputs) -> Tensors:
    left = outputs.left.sigmoid()
    return {**_apps_answers(outputs), "score": outputs.score, "score_spread": _doubt(left), "cards": left}


def _no_deal_answers(outputs: NoDealOutputs) -> Tensors:
    return {
        "expected_length": outputs.expected_length,
        "expected_length_spread": outputs.expected_length,
        "best_length": outputs.best_length,
        "best_length_spread": outputs.shortfall,
        "cards": outputs.turned.sigmoid(),
    }


def _patience_truth(lessons: Labels) -> Labels:
    best_score = lessons["best_walk"][:, -1]
    score = (lessons["standard_discards"] == DEALS).sum(axis=1) - PILES
    return {"score": score, "best_score": best_score, "winnable": best_score == 0}


def _apps_truth(lessons: Labels) -> Labels:
    found = lessons["best_found"]
    bound = lessons["lower_bound"]
    return {
        "best_score": np.where(found == bound, found, np.nan),
        "winnable": np.where((found == 0) | (bound > 0), found == 0, np.nan),
    }


@dataclass(frozen=True)
class Design:
    network: Callable[[Shape], nn.Module]
    loss: Callable[..., Tensor]
    answers: Callable[..., Tensors]
    """From the network's outputs to what its graph gives."""
    truth: Callable[[Labels], Labels]
    """From lessons to the targets' labels, NaN where undecided."""
    small: Shape
    large: Shape
    default_decks: int
    """About ten minutes' work for two cores."""
    features: tuple[str, ...] = ()
    """What the network is given besides the cards."""
    most_validation: int = 1000
    most_calibration: int = 10_000
    label_budget: int | None = None
    parent: str | None = None
    """The game whose shipped network to start from, if labels are too dear to learn from nothing."""


_SMALL = Shape(width=48, message=8, deal_rounds=4, whole_rounds=8)
_LARGE = Shape(width=64, message=16, deal_rounds=4, whole_rounds=12)

DESIGNS = {
    "patience": Design(PatienceNetwork, _patience_loss, _patience_answers, _patience_truth, _SMALL, _LARGE, 130_000),
    "apps": Design(
        PatienceNetwork,
        _apps_loss,
        _apps_answers,
        _apps_truth,
        _SMALL,
        _LARGE,
        default_decks=4000,
        most_calibration=3000,
        label_budget=4_000_000,
        parent="aces-up",
    ),
    "no-deal": Design(
        NoDealNetwork,
        _no_deal_loss,
        _no_deal_answers,
        lambda lessons: lessons,
        small=Shape(width=64, message=16, deal_rounds=0, whole_rounds=16),
        large=Shape(width=64, message=16, deal_rounds=0, whole_rounds=20),
        default_decks=80_000,
        features=("cover_bound",),
    ),
}


def design_of(subject: Subject) -> Design:
    assert subject.network is not None
    return DESIGNS[subject.network]
