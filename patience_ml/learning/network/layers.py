"""The networks, and what each is trained to give.

They are told the cards, their places and how pairs of them relate, and never what a move is.
In the comments on shapes, `kind` is a kind of relation.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import mse_loss

from patience_ml._types import Labels
from patience_ml.decks.pack import PILES
from patience_ml.games.subject import Subject
from patience_ml.learning.card import Shape

CARDS = 52
DEALS = 13
_KINDS = 6
_NOT_DEALT = -30.0
_SHARPNESS = 1.5
"""Small doubts about many cards can add up to a whole card, so sharper chances make the score exact more often."""
_SHARP_FROM_WIDTH = 64
"""A smaller network is trained briefly and has real doubts, which sharpening would only bias."""
_SMALL = Shape(width=48, message=8, deal_rounds=4, whole_rounds=8)
_LARGE = Shape(width=64, message=16, deal_rounds=4, whole_rounds=12)

Tensors = Mapping[str, Tensor]


class Round(nn.Module):
    """Every card sums a message from its relatives of each kind, and updates its state."""

    scale: Tensor

    def __init__(self, width: int, message: int) -> None:
        super().__init__()
        self.message = message
        self.send = nn.Linear(width, _KINDS * message)
        self.mix = nn.Linear(width + _KINDS * message, 2 * width)
        self.update = nn.Linear(2 * width, width)
        self.update.weight.data *= 0.3  # A deep stack trains better if each round starts by changing little.
        self.register_buffer("scale", torch.ones(width), persistent=False)

    def forward(self, state: Tensor, relations: Tensor) -> Tensor:
        """Take `[deck * card, width]` and `[deck, kind, card, card]`. A flat state makes each layer one product."""
        cards = relations.shape[-1]
        sent = self.send(state).relu().reshape(-1, cards, _KINDS, self.message)
        heard = (relations @ sent.transpose(1, 2)).transpose(1, 2).reshape(-1, _KINDS * self.message)
        change = self.update(self.mix(torch.cat([state, heard], 1)).relu())
        return functional.rms_norm(state + change, self.scale.shape, self.scale, eps=1e-6)


class PatienceOutputs(NamedTuple):
    on_table: Tensor  # [deck, card, deal]: the logit that the standard policy leaves it after that deal.
    best_walk: Tensor  # [deck, deal]: the best score if the game ended there.
    on_best_table: Tensor  # [deck, card, deal]: as `on_table`, for the best play.
    left: Tensor  # [deck, card]: the last deal of `on_table`.
    best_score: Tensor
    win: Tensor  # A logit.
    score: Tensor


class PatienceNetwork(nn.Module):
    """Read the deck deal by deal for the standard policy, and then as a whole for the best play."""

    by_place: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        width = shape["width"]
        self.rank = nn.Parameter(torch.randn(13, width) / 2)
        self.pile = nn.Parameter(torch.randn(PILES, width) / 2)
        self.deal = nn.Parameter(torch.randn(DEALS, width) / 2)
        self.tick = nn.Parameter(torch.randn(width) * 0.3)  # Tells the older cards that a deal has come.
        self.deal_rounds = nn.ModuleList(Round(width, shape["message"]) for _ in range(shape["deal_rounds"]))
        self.whole_rounds = nn.ModuleList(Round(width, shape["message"]) for _ in range(2))
        self.after_deal = nn.Linear(width, 2)
        self.at_best = nn.Linear(width, DEALS + 1)
        self.win = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1))
        place = torch.arange(CARDS)
        same_pile = place[:, None] % PILES == place % PILES
        deals_later = place // PILES - place[:, None] // PILES
        by_place = [
            (same_pile & (deals_later > 0)) / 2,
            (same_pile & (deals_later < 0)) / 2,
            (deals_later == 0) / 2,
            torch.ones(CARDS, CARDS) / 8,
        ]
        self.register_buffer("by_place", torch.stack(by_place), persistent=False)

    def _relations(self, ranks: Tensor, suits: Tensor) -> Tensor:
        """Relate cards by higher and lower in a suit, later and earlier on a pile, the same deal, and any."""
        same_suit = suits[:, :, None] == suits[:, None]
        higher_by = ranks[:, None] - ranks[:, :, None]
        by_suit = torch.stack([same_suit & (higher_by > 0), same_suit & (higher_by < 0)], 1).float() / 2
        return torch.cat([by_suit, self.by_place.expand(ranks.shape[0], -1, -1, -1)], 1)

    def forward(self, decks: Tensor) -> PatienceOutputs:
        width = self.shape["width"]
        ranks = (decks // 4 + 12) % 13  # Aces high.
        relations = self._relations(ranks, decks % 4)
        cards = functional.embedding(ranks, self.rank) + self.pile.repeat(DEALS, 1)  # [deck, card, width]
        state = cards[:, :PILES]
        readings = []
        for dealt in range(PILES, CARDS + 1, PILES):
            if dealt > PILES:
                state = torch.cat([state + self.tick, cards[:, dealt - PILES : dealt]], 1)
            so_far = relations[:, :, :dealt, :dealt].contiguous()
            state = state.reshape(-1, width)
            for deal_round in self.deal_rounds:
                state = deal_round(state, so_far)
            state = state.reshape(-1, dealt, width)
            readings.append(functional.pad(self.after_deal(state), (0, 0, 0, CARDS - dealt), value=_NOT_DEALT))
        state = (state + self.deal.repeat_interleave(PILES, 0)).reshape(-1, width)
        for index in range(self.shape["whole_rounds"]):
            state = self.whole_rounds[index % 2](state, relations)
        state = state.reshape(-1, CARDS, width)
        after_deals = torch.stack(readings, 2)  # [deck, card, deal, 2]
        at_best = self.at_best(state)
        best_score = at_best[..., DEALS].sigmoid().sum(1) - PILES
        left = readings[-1][..., 0]
        sharpness = _SHARPNESS if width >= _SHARP_FROM_WIDTH else 1.0
        return PatienceOutputs(
            on_table=after_deals[..., 0],
            best_walk=after_deals[..., 1].sigmoid().sum(1) - PILES,
            on_best_table=at_best[..., :DEALS],
            left=left,
            best_score=best_score,
            win=self.win(state.mean(1))[:, 0] - (best_score - 1),
            score=(sharpness * left).sigmoid().sum(1) - PILES,
        )


class NoDealOutputs(NamedTuple):
    turned: Tensor  # [deck, card]: a logit.
    expected_length: Tensor
    best_length: Tensor
    shortfall: Tensor  # How far `best_length` is below the cover bound.


class NoDealNetwork(nn.Module):
    """Pass messages along the deck's arrows. The longest game is learned as its distance below the cover bound."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        width = shape["width"]
        self.rank = nn.Parameter(torch.randn(14, width) / 5)
        self.marks = nn.Parameter(torch.randn(3, width))  # For the top card, for every card, and for the bound.
        self.whole_rounds = nn.ModuleList(Round(width, shape["message"]) for _ in range(2))
        self.read = nn.Linear(width, 3)

    def _relations(self, decks: Tensor, place: Tensor) -> Tensor:
        """Relate cards by leads to, led from, a shared target, a shared source, both ways, and any."""
        ahead = (place + decks) % CARDS
        behind = (place + CARDS - decks) % CARDS
        leads = (ahead[..., None] == place).float() + (behind[..., None] == place).float()
        led = leads.transpose(1, 2)
        others = (place[:, None] != place) / 2
        kinds = [leads / 2, led / 2, leads @ led * others, led @ leads * others, leads * led, leads * 0 + 1 / 16]
        return torch.stack(kinds, 1)

    def forward(self, decks: Tensor, cover_bound: Tensor) -> NoDealOutputs:
        place = torch.arange(CARDS, device=decks.device)
        relations = self._relations(decks, place)
        state = functional.embedding(decks, self.rank) + (place == 0)[:, None] * self.marks[0] + self.marks[1]
        state = state + ((cover_bound - 38) / 13)[:, None, None] * self.marks[2]
        state = state.reshape(-1, self.shape["width"])
        for index in range(self.shape["whole_rounds"]):
            state = self.whole_rounds[index % 2](state, relations)
        readings = self.read(state).reshape(-1, CARDS, 3)
        shortfall = functional.softplus(readings[..., 2] - 4).sum(1)
        return NoDealOutputs(readings[..., 0], readings[..., 1].sigmoid().sum(1), cover_bound - shortfall, shortfall)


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
