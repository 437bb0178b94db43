"""The verbs that study the games in the large."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from patience_ml._api import common
from patience_ml._api.common import Item, frame
from patience_ml._api.progress import shown
from patience_ml._errors import SettingError, one_of, whole_number
from patience_ml._files import write_json
from patience_ml._types import Record
from patience_ml._workers import workers
from patience_ml.games.catalogue import describe, game_named
from patience_ml.games.no_deal.game import NoDeal
from patience_ml.games.no_deal.paths import KINDS
from patience_ml.games.patience import game as patience
from patience_ml.games.record import Game, Policy
from patience_ml.studies import hamilton, markov, simulation
from patience_ml.studies import winnability as estimates

_CHAIN_GAMES = 2_000_000


def simulate(
    game: str = "patience",
    count: int | None = None,
    *,
    policy: Policy | Sequence[Policy] | None = None,
    seed: int = 0,
    policy_seed: int = 0,
    figure: str | Path | None = None,
    max_nodes: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
    **rules: Any,
) -> pd.DataFrame:
    """Play the same shuffles by one or more policies, and return a row for each, with 95% intervals.

    A policy is a name or a function, as in `play`. `difference` is from the first policy, deck by
    deck. By default `count` is as many as take some seconds. `figure` is a file for the histogram.
    """
    chosen = common.game_of(game, rules)
    given: list[Any] = list(policy) if isinstance(policy, list | tuple) else [policy]
    policies = [chosen.policy(one) for one in given or [None]]
    names = [one if isinstance(one, str) else getattr(one, "__name__", "function") for one in policies]
    usual = min(1_000_000, *(10_000 if callable(one) else 100 * chosen.facts.batch[one] for one in policies))
    seeds = common.seed_of(seed), common.seed_of(policy_seed, "policy_seed")
    count, budget = common.count_of(count, usual, 2), common.budget_of(chosen, max_nodes)
    with workers(1 if any(map(callable, policies)) else jobs, scheduler) as on, shown(progress) as update:
        tallies = simulation.simulate(chosen, policies, seeds, count, budget, on, update)
    if figure is not None:
        from patience_ml.report import study_figures, style

        distributions = {name: tally.outcomes for name, tally in zip(names, tallies, strict=True)}
        drawn = study_figures.histogram(f"{describe(chosen)}: {count:,} games", chosen.facts.outcome, distributions)
        common.log.info("Wrote %s.", style.save(drawn, Path(figure)))
    return frame(
        {"game": game, "policy": name, "outcome": chosen.facts.outcome, **tally.summary()}
        for name, tally in zip(names, tallies, strict=True)
    )


def winnability(
    game: str = "patience",
    count: int | None = None,
    *,
    method: str | None = None,
    seed: int = 0,
    max_nodes: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
    **rules: Any,
) -> pd.DataFrame:
    """Estimate the share of decks that best play can win, by each method, with a 95% interval.

    Plain No-Deal has two methods, "screening" and "sampling". All else has "solving", where
    undecided decks widen the interval.
    """
    chosen = common.game_of(game, rules)
    methods = list(chosen.estimators()) if method is None else [one_of("method", method, chosen.estimators())]
    seed, count, budget = common.seed_of(seed), common.count_of(count, 0), common.budget_of(chosen, max_nodes)
    with workers(jobs, scheduler) as on, shown(progress) as update:
        return frame(
            {"game": game} | estimates.estimate(chosen, one, seed, count, budget, on, update) for one in methods
        )


def reproduce(
    count: int | None = None,
    *,
    seed: int = 0,
    reports_dir: str | Path = "reports",
    jobs: int | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """Check each published figure against `count` games of each kind, and draw the sources' figures.

    The claims and figures go to `reports_dir`, and into its report.
    """
    from patience_ml.report import page, study_figures, style
    from patience_ml.studies import sources

    count, folder = common.count_of(count, 4_000_000, 10_000), Path(reports_dir) / page.SOURCES
    games = sources.Games(
        patience.make("patience"), game_named("aces-up"), game_named("no-deal"), game_named("no-deal", lose="concede")
    )
    with workers(jobs) as on, shown(progress) as update:
        result = sources.reproduce(games, common.seed_of(seed), whole_number("count", count, 0, 10**8), on, update)
    figures = [style.save(drawn, folder / f"{name}.png").stem for name, drawn in study_figures.source_figures(result)]
    write_json(folder / page.CLAIMS, {"seed": seed, "count": count, "claims": result.claims, "figures": figures})
    common.log.info("Wrote the figures to %s, and added all this to %s.", folder, page.write_report(Path(reports_dir)))
    return frame(result.claims)


def _chain(game: str, count: int | None, seed: int, rules: Record) -> tuple[patience.Patience, markov.Chain]:
    chosen = common.game_of(game, rules)
    if not isinstance(chosen, patience.Patience):
        raise SettingError(f"{game} has no deals, so it has no walk to forecast")
    return chosen, markov.Chain.fit(chosen, common.seed_of(seed), common.count_of(count, _CHAIN_GAMES))


def transitions(game: str = "patience", *, count: int | None = None, seed: int = 0, **rules: Any) -> pd.DataFrame:
    """Return the transition matrices of the standard policy's score, a row for each entry above zero."""
    _, chain = _chain(game, count, seed, rules)
    deals, befores, afters = entries = np.nonzero(chain.counts)
    columns = {"deal": deals + 1, "score_before": chain.scores[befores], "score_after": chain.scores[afters]}
    return pd.DataFrame(
        {"game": game, **columns, "probability": chain.transitions[entries], "games": chain.counts[entries]}
    )


def forecast(
    after_deal: int, score: int, game: str = "patience", *, count: int | None = None, seed: int = 0, **rules: Any
) -> pd.DataFrame:
    """Return the chance of each final score, given the score after a deal, under the standard policy."""
    _, chain = _chain(game, count, seed, rules)
    chances, seen = chain.forecast(
        whole_number("the deal", after_deal, 1, len(chain.counts)), whole_number("score", score, -4, 52)
    )
    if seen < 100:
        common.log.warning("Only %d of the games were in this state: raise --count for a steadier forecast.", seen)
    possible = chances > 0
    table = pd.DataFrame({"game": game, "final_score": chain.scores[possible], "probability": chances[possible]})
    return table.assign(at_most=table["probability"].cumsum().clip(upper=1))


def check_forecast(game: str = "patience", *, count: int | None = None, seed: int = 0, **rules: Any) -> pd.DataFrame:
    """Test the chain on unseen games, deal by deal, and measure how far the score is from a Markov state."""
    chosen, chain = _chain(game, count, seed, rules)
    fitted = int(chain.counts[0].sum())
    return frame(
        {"game": game} | row for row in markov.check(chosen, chain, seed, fitted, max(1000, min(400_000, fitted // 5)))
    )


def _with_plain_graph(game: Game) -> NoDeal:
    if not isinstance(game, NoDeal) or not game.is_plain:
        raise SettingError("paths and cycles are counted under No-Deal's plain rules, for packs of up to 63 cards")
    return game


def paths(
    decks: Any = None, *, figure: str | Path | None = None, jobs: int | None = None, **options: Any
) -> pd.DataFrame:
    """Classify No-Deal decks by their Hamiltonian paths and cycles, and draw the first to `figure`.

    `kind` is "cycle", "top-path" (a win but no cycle), "other-path" (a path, but not from the top
    card) or "none". `decks` and `options` are those of `read_decks`.
    """
    chosen, source = common.game_and_source("no-deal", decks, options)
    return _classified(_with_plain_graph(chosen), source.items(chosen), figure, jobs)


def _classified(game: NoDeal, items: Iterator[Item], figure: str | Path | None, jobs: int | None) -> pd.DataFrame:
    table = frame(
        common.each_deck(game, items, lambda some: hamilton.describe(np.array([item.deck for item in some])), 512, jobs)
    )
    if figure is not None and len(table):
        from patience_ml.report import study_figures, style

        deck = np.array(table["deck"][0].split(), np.uint8)
        route = [
            row["position"] for row in game.history(deck, game.solve(deck, "less-visited", game.facts.budget)["moves"])
        ]
        common.log.info("Wrote %s.", style.save(study_figures.graph_figure(deck, route), Path(figure)))
    return table


def path_examples(
    kind: str, count: int = 1, *, seed: int = 0, figure: str | Path | None = None, **rules: Any
) -> pd.DataFrame:
    """Build decks of a kind that `paths` names. They are not a fair sample of that kind."""
    game, count = _with_plain_graph(common.game_of("no-deal", rules)), common.count_of(count, 1)
    decks = islice(hamilton.examples(game.pack, one_of("kind", kind, KINDS), common.seed_of(seed)), count)
    table = _classified(game, (Item(deck, place, {}) for place, deck in enumerate(decks)), figure, 1)
    if len(table) < count:
        common.log.warning("Only %d decks of this kind were found.", len(table))
    return table


def path_shares(
    count: int | None = None,
    *,
    exact: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    progress: bool = False,
    **rules: Any,
) -> pd.DataFrame:
    """Return the share of each kind of deck: by importance sampling, or over every order if `exact`."""
    game = _with_plain_graph(common.game_of("no-deal", rules))
    with workers(jobs) as on, shown(progress) as update:
        if exact:
            return frame(hamilton.exact_shares(game.pack, on, update))
        return frame(
            hamilton.sampled_shares(game.pack, common.seed_of(seed), common.count_of(count, 20_000_000), on, update)
        )
