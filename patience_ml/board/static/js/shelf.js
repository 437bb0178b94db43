// The visitor's own games. The browser keeps them, so that no new deck, other rules or second try loses one.

const KEY = "own games";
const FIELDS = ["game", "deck", "deal", "app", "save", "read", "swap", "moves", "at"];
const MOST_KEPT = 100;

export const movesOf = (text) => (text ? text.split(",") : []);
export const isSameDeal = (one, other) => one.game === other.game && one.deck === other.deck;
export const isStartOf = (one, other) => isSameDeal(one, other) && `${other.moves},`.startsWith(`${one.moves},`);

// A browser may be set to store nothing. Its Back button still works.
export function kept(key) {
  try {
    return JSON.parse(localStorage.getItem(key));
  } catch {
    return null;
  }
}

export function keep(key, value) {
  try {
    localStorage.setItem(key, JSON.stringify(value));
  } catch {
    // As above.
  }
}

// The latest comes first. Each is some fields of an address.
export const shelved = () => kept(KEY) ?? [];

export function shelve(address) {
  if (!address.moves) return;
  const games = shelved();
  const current = Object.fromEntries(FIELDS.map((name) => [name, address[name] ?? null]));
  const longer = games.find((other) => isStartOf(current, other) && other.moves !== current.moves);
  // A try that retraces a longer game is kept as that game, at the try's own move.
  const latest = longer ? { ...longer, at: current.at ?? movesOf(current.moves).length } : current;
  keep(KEY, [latest, ...games.filter((other) => !isStartOf(other, latest))].slice(0, MOST_KEPT));
}
