// The game on the table: the visitor's own, or a policy's that is being watched. Watching never changes the former.

import { NOT_WATCHING, amend, go, link, state } from "./address.js";
import { answer } from "./server.js";
import { isStartOf, movesOf, shelve } from "./shelf.js";

export const OWN = "own";
const SOLVER = "best";

let furthest = { key: null, count: 0 }; // How much of a policy's game has been seen.

function countIn(moves, written, usual) {
  return Math.min(/^\d+$/.test(written) ? Number(written) : usual, moves.length);
}

function ownLine(game) {
  const { moves: written, at } = state();
  const moves = written ? movesOf(written) : game.opening;
  return { player: OWN, moves, seen: moves, at: countIn(moves, at, moves.length), isReady: true };
}

function watchedLine(game, deck, player) {
  const { from = "", step, search } = state();
  const { value, error } = answer("line", { game: game.name, deck, policy: player, moves: from, search });
  const moves = value?.moves ?? [];
  const takesOverAt = movesOf(from).length;
  const at = countIn(moves, step, takesOverAt || game.opening.length);
  // The moves to come would give the stock away.
  const key = [game.name, deck, moves].join();
  furthest = { key, count: Math.max(at, key === furthest.key ? furthest.count : 0) };
  const seen = moves.slice(0, furthest.count);
  return { player, moves, seen, at, takesOverAt, error, isReady: Boolean(value), isUnproven: value?.proven === false };
}

export function currentLine(game, deck) {
  const { play: wanted } = state();
  const isOwn = !game.policies.includes(wanted);
  const own = ownLine(game);
  const line = isOwn ? own : watchedLine(game, deck, wanted);
  const played = line.moves.slice(0, line.at);

  const after = (count) => ({ [isOwn ? "at" : "step"]: Math.max(0, Math.min(count, line.moves.length)) });

  // A move that the visitor's game already has is a redo. Any other starts a new line, and the shelf keeps the old.
  function play(move) {
    const moves = [...played, move].join();
    const isRedo = isStartOf({ moves }, { moves: own.moves.join() });
    const changes = { ...NOT_WATCHING, moves: isRedo ? own.moves.join() : moves, at: line.at + 1 };
    const onlyGrows = isOwn && (isRedo || line.at === own.moves.length);
    (onlyGrows ? amend : go)(changes);
    if (!isRedo) shelve(state()); // At once, as the visitor may leave before the table has come.
  }

  return {
    ...line,
    isOwn,
    played,
    stepTo: (count) => amend(after(count)),
    linkTo: (count) => link(after(count)),
    play,
    // The solver sees the stock, so its moves are not judged by what a player could see.
    isSolvers: (number) => line.player === SOLVER && number > line.takesOverAt,
    follow: (name) => go({ ...NOT_WATCHING, play: name === OWN ? null : name }),
    linkToBest: link({ play: SOLVER, from: played.join() || null, step: null }),
  };
}
