"""The networks. They are told the cards, their places and how pairs of them relate, and never what a move is.

In the comments on shapes, `kind` is a kind of relation.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from patience_ml.decks.pack import PILES
from patience_ml.learning.store.card import Shape

CARDS = 52
DEALS = 13
_KINDS = 6
_NOT_DEALT = -30.0
_SHARPNESS = 1.5
"""Small doubts about many cards can add up to a whole card, so sharper chances make the score exact more often."""
_SHARP_FROM_WIDTH = 64
"""A smaller network is trained briefly and has real doubts, which sharpening would only bias."""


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
