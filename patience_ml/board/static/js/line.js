// The game that is being stepped through: a policy's, or the visitor's own.

import { amend, go, state } from "./address.js";
import { answer } from "./server.js";

export const OWN = "own";

export function currentLine(game, deck) {
  const { play: wanted, moves: written, at: step } = state();
  const player = [...game.policies, OWN].includes(wanted) ? wanted : game.policies[0];
  const { value, error } =
    player === OWN
      ? { value: { moves: written ? written.split(",") : [] } }
      : answer("line", { game: game.name, deck, policy: player });
  const moves = value?.moves ?? [];
  const within = (count) => Math.max(0, Math.min(count, moves.length));
  // A policy's game opens on its first deal, as an empty table shows nothing.
  const opening = player === OWN ? moves.length : Number(game.hides_cards);
  const at = within(/^\d+$/.test(step) ? Number(step) : opening);
  const played = moves.slice(0, at);
  const own = (ownMoves, count) => ({ play: OWN, moves: ownMoves.join(",") || null, at: count });
  // Leaving a policy's game is a step that the browser can go back from.
  const change = player === OWN ? amend : go;
  return {
    player,
    moves,
    at,
    played,
    error,
    isReady: value !== undefined,
    isUnproven: value?.proven === false,
    stepTo: (count) => value && amend({ at: within(count) }),
    play: (move) => (move === moves[at] ? amend({ at: at + 1 }) : change(own([...played, move], at + 1))),
    undo: () => at > 0 && change(own(played.slice(0, -1), at - 1)),
    continueWith: (onward) => go(own([...played, ...onward], at + 1)),
    follow: (name) => name !== player && go(name === OWN ? own(played, at) : { play: name, moves: null, at: null }),
  };
}
