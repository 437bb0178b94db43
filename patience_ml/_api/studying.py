"""The verbs that study the games in the large."""

from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from patience_ml._api import common
from patience_ml._api.common import Row, frame
from patience_ml._api.deck_inputs import Batch, each_deck, game_and_source
from patience_ml._api.progress import shown
from patience_ml._errors import SettingError, one_of, path_of, whole_number
from patience_ml._kernels.marks import expect_decks
from patience_ml._workers import workers
from patience_ml.games.catalogue import describe, game_named, heading
from patience_ml.games.game import Game, Policy
from patience_ml.games.no_deal.solver.interface import NoDealSolver
from patience_ml.games.no_deal.solver.paths import KINDS
from patience_ml.games.replay import stages
from patience_ml.learning.threads import fitting_workers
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
    chosen = common.game_of(game, **rules)
    policies: list[Any] = (list(policy) if isinstance(policy, list | tuple) else [policy]) or [None]
    players = [chosen.player(one) for one in policies]
    names = [getattr(one, "__name__", "function") if callable(one) else chosen.policy_name(one) for one in policies]
    usual = min(10_000 if callable(one) else 100 * player.batch for one, player in zip(policies, players, strict=True))
    count = common.count_of(count, min(1_000_000, usual), 2)
    run = common.run_of(chosen, max_nodes, policy_seed)
    expect_decks(count)
    with workers(1 if any(map(callable, policies)) else jobs, scheduler) as on, shown(progress) as update:
        tallies = simulation.simulate(chosen, players, common.seed_of(seed), count, run, on, update)
    if figure is not None:
        from patience_ml.report import study_figures, style

        distributions = [(name, tally.outcomes) for name, tally in zip(names, tallies, strict=True)]
        drawn = study_figures.histogram(f"{describe(chosen)}: {count:,} games", chosen.outcome_name, distributions)
        common.log.info("Wrote %s.", style.save(drawn, path_of("figure", figure)))
    return frame(
        {**heading(chosen), "policy": name, "outcome": chosen.outcome_name, **tally.summary()}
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
    chosen = common.game_of(game, **rules)
    counters = chosen.solver.win_counters()
    methods = list(counters) if method is None else [one_of("method", method, counters)]
    seed = common.seed_of(seed)
    count = common.count_of(count, 0)
    budget = common.run_of(chosen, max_nodes).budget
    expect_decks(count or counters[methods[0]].default_count)
    with workers(jobs, scheduler) as on, shown(progress) as update:
        return frame(
            {**heading(chosen), **estimates.estimate(chosen, one, seed, count, budget, on, update)} for one in methods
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
    from patience_ml.report import page, sections, study_figures
    from patience_ml.studies import sources

    count = common.count_of(count, 4_000_000, 10_000)
    folder = path_of("reports_dir", reports_dir) / sections.SOURCES
    page.place_in(folder.parent)
    games = sources.Games(
        game_named("patience"), game_named("aces-up"), game_named("no-deal"), game_named("no-deal", lose="concede")
    )
    with workers(jobs) as on, shown(progress) as update:
        result = sources.reproduce(games, common.seed_of(seed), whole_number("count", count, 0, 10**8), on, update)
    claims = [claim._asdict() for claim in result.claims]
    record = {"seed": seed, "count": count, "claims": claims}
    sections.save(folder, sections.CLAIMS, record, study_figures.source_figures(result))
    common.log.info(f"Wrote the figures to {folder}, and added all this to {page.write_report(folder.parent)}.")
    return frame(claims)


def _chain(game: Game, count: int | None, seed: int) -> markov.Chain:
    return markov.Chain.fit(game, common.seed_of(seed), common.count_of(count, _CHAIN_GAMES))


def transitions(game: str = "patience", *, count: int | None = None, seed: int = 0, **rules: Any) -> pd.DataFrame:
    """Return the transition matrices of the standard policy's score, a row for each entry above zero."""
    chosen = common.game_of(game, **rules)
    chain = _chain(chosen, count, seed)
    deals, befores, afters = entries = np.nonzero(chain.counts)
    columns = {"deal": deals + 1, "score_before": chain.scores[befores], "score_after": chain.scores[afters]}
    return pd.DataFrame(
        {**heading(chosen), **columns, "probability": chain.transitions[entries], "games": chain.counts[entries]}
    )


def forecast(
    after_deal: int, score: int, game: str = "patience", *, count: int | None = None, seed: int = 0, **rules: Any
) -> pd.DataFrame:
    """Return the chance of each final score, given the score after a deal, under the standard policy."""
    chosen = common.game_of(game, **rules)
    chain = _chain(chosen, count, seed)
    chances, seen = chain.forecast(
        whole_number("the deal", after_deal, 1, len(chain.counts)), whole_number("score", score, -4, 52)
    )
    if seen < 100:
        common.log.warning("Only %d of the games were in this state: raise --count for a steadier forecast.", seen)
    possible = chances > 0
    finals = pd.DataFrame({**heading(chosen), "final_score": chain.scores[possible], "probability": chances[possible]})
    return finals.assign(at_most=finals["probability"].cumsum().clip(upper=1))


def check_forecast(game: str = "patience", *, count: int | None = None, seed: int = 0, **rules: Any) -> pd.DataFrame:
    """Test the chain on unseen games, deal by deal, and measure how far the score is from a Markov state."""
    chosen = common.game_of(game, **rules)
    chain = _chain(chosen, count, seed)
    fitted = int(chain.counts[0].sum())
    with fitting_workers(1) as on:
        checks = on.run(markov.check, chosen, chain, seed, fitted, max(1000, min(400_000, fitted // 5)))
    return frame({**heading(chosen), **row} for row in checks)


def _with_plain_graph(game: Game) -> Game:
    if not (isinstance(game.solver, NoDealSolver) and game.solver.is_plain):
        raise SettingError("paths and cycles are counted under No-Deal's plain rules, for packs of up to 63 cards")
    return game


def paths(
    decks: Any = None, *, figure: str | Path | None = None, jobs: int | None = None, **options: Any
) -> pd.DataFrame:
    """Classify No-Deal decks by their Hamiltonian paths and cycles, and draw the first to `figure`.

    `kind` is "cycle", "top-path" (a win but no cycle), "other-path" (a path, but not from the top
    card) or "none". `decks` and `options` are those of `read_decks`.
    """
    chosen, source = game_and_source("no-deal", decks, **options)
    return source.frame(_classified(_with_plain_graph(chosen), source.batches(chosen, 512), figure, jobs))


def _classified(game: Game, batches: Iterable[Batch], figure: str | Path | None, jobs: int | None) -> list[Row]:
    rows = list(each_deck(game, lambda batch: hamilton.describe(batch.decks), batches, jobs))
    if figure is not None and rows:
        from patience_ml.report import study_figures, style

        decks = game.pack.decks_of([str(rows[0]["deck"])])
        [solution] = game.solver.solve(decks, "less-visited", game.solver.budget, with_moves=True)
        route = frame(stage.snapshot() or {} for stage in stages(game.start(decks[0]), solution.moves))["position"]
        drawn = study_figures.graph_figure(decks[0], route.tolist())
        common.log.info("Wrote %s.", style.save(drawn, path_of("figure", figure)))
    return rows


def path_examples(
    kind: str, count: int = 1, *, seed: int = 0, figure: str | Path | None = None, **rules: Any
) -> pd.DataFrame:
    """Build decks of a kind that `paths` names. They are not a fair sample of that kind."""
    game = _with_plain_graph(common.game_of("no-deal", **rules))
    count = common.count_of(count, 1)
    decks = islice(hamilton.examples(game.pack, one_of("kind", kind, KINDS), common.seed_of(seed)), count)
    rows = _classified(game, (Batch(deck[None], place) for place, deck in enumerate(decks)), figure, 1)
    if len(rows) < count:
        common.log.warning("Only %d decks of this kind were found.", len(rows))
    return frame(rows)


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
    game = _with_plain_graph(common.game_of("no-deal", **rules))
    with workers(jobs) as on, shown(progress) as update:
        if exact:
            shares = hamilton.exact_shares(game.pack, on, update)
        else:
            count = common.count_of(count, 20_000_000)
            shares = hamilton.sampled_shares(game.pack, common.seed_of(seed), count, on, update)
        return frame({**heading(game), **share} for share in shares)
