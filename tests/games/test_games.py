"""The contract that every game keeps, on the real ones and on Golf."""

import pickle
import random

import pytest

import patience_ml as pm
from patience_ml.games import catalogue
from patience_ml.games.players import Run
from patience_ml.games.position import finished, stages, texts
from tests.conftest import run
from tests.games import golf

EVERY_GAME = [
    *((name, {}) for name in [*catalogue.GAMES, "golf"]),
    ("aces-up-app", {"ranks": 5, "suits": 3}),
    ("no-deal", {"ranks": 5, "flip_rank": 2, "repeats": 1}),
    ("no-deal", {"pack": "uno", "lose": "concede"}),
]


@pytest.fixture(autouse=True)
def _with_golf(monkeypatch):
    monkeypatch.setitem(catalogue.GAMES, "golf", catalogue.Listing(golf.make))


@pytest.fixture(params=EVERY_GAME, ids=str)
def game(request, _with_golf):
    name, rules = request.param
    return catalogue.game_named(name, **rules)


def test_positions_keep_the_contract(game):
    generator = random.Random(1)
    for deck in game.pack.shuffles(1, 0, 3):
        position = game.start(deck)
        ever_legal = set()
        while (legal := position.legal_moves()) and not (position.may_stop and generator.random() < 0.2):
            assert not position.is_over
            assert len(set(legal)) == len(set(texts(legal))) == len(legal)
            assert game.moves_of(texts(legal)) == legal
            assert position.due_move() in (None, *legal)
            assert position.view(tuple(texts(legal))).moves == tuple(texts(legal))
            ever_legal.update(legal)
            for move in sorted(ever_legal - set(legal), key=repr)[:3]:
                with pytest.raises(pm.DeckError, match=f"move {len(position.moves) + 1}, .* is not legal: ."):
                    position.copy().play([move])
            before = position.snapshot(), position.moves[:]
            after = position.copy().play([generator.choice(legal)])
            assert (position.snapshot(), position.moves) == before
            position = after
        assert position.may_stop
        end = finished(game.start(deck), position.moves)
        assert (end.outcome, end.won) == (position.outcome, position.won)
        *_, last = stages(game.start(deck), position.moves)
        assert last.snapshot()[game.outcome_name] == position.outcome
        assert str(position.outcome) in last.describe()
        with pytest.raises(pm.DeckError, match="not over"):
            finished(game.start(deck), [])


def test_players_keep_the_contract(game):
    decks = game.pack.shuffles(2, 0, 4)
    settings = Run(seed=3, first=5, budget=20_000)
    values = {}
    for name, player in pickle.loads(pickle.dumps(game)).players.items():
        games = player.games(decks, settings)
        for deck, played in zip(decks, games, strict=True):
            end = finished(game.start(deck), played.moves)
            assert (end.outcome, end.won, end.walk) == (played.outcome, played.won, played.walk)
        assert [one._replace(moves=()) for one in player.results(decks, settings)] == [
            one._replace(moves=()) for one in games
        ]
        outcomes = player.outcomes(decks, settings)
        assert outcomes.values.tolist() == [played.outcome for played in games]
        assert outcomes.won.tolist() == [played.won for played in games]
        assert player.games(decks[2:], settings._replace(first=7)) == games[2:]
        values[name] = outcomes
    if "best" in values and not game.settings.get("flip_rank"):  # With flips, a win comes before any length.
        best = values["best"]
        sign = 1 if game.lower_is_better else -1
        assert all((sign * best.values <= sign * other.values)[best.proven].all() for other in values.values())


def test_golf_gets_the_verbs_from_its_module_and_its_row():
    def spendthrift(view):
        return view.moves[-1]

    played = pm.play(seed=1, count=30, game="golf")
    assert list(played) == ["game", "deck", "score", "moves"]
    history = pm.history(played["deck"][0], "golf")
    assert history["score"].tolist()[:: len(history) - 1] == [35, played["score"][0]]
    assert history.equals(pm.history(played["deck"][0], "golf", moves=played["moves"][0]))
    simulated = pm.simulate("golf", 30, seed=1, policy=["greedy", spendthrift])
    assert simulated["mean"][0] == pytest.approx(played["score"].mean())
    assert simulated["difference_low"][1] > 0
    assert "stock: 16, score: 35" in run("play", "--game", "golf", "--seed", 1).stdout


@pytest.mark.parametrize(
    ("command", "part"),
    [
        ("solve --seed 1", "solver"),
        ("find", "solver"),
        ("winnability", "solver"),
        ("advise --seed 1", "adviser"),
        ("predict --seed 1", "labels, features or models"),
        ("dataset", "labels, features or models"),
        ("train", "labels, features or models"),
        ("features", "labels, features or models"),
    ],
)
def test_a_missing_part_gives_one_clear_error(command, part):
    assert run(*command.split(), "--game", "golf", code=2).stderr == f"Error: golf has no {part}\n"
