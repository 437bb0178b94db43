// The visitor's own games. The browser keeps them, so that no new deck, other rules or second try loses one.

const KEY = "own games";
const FIELDS = ["game", "deck", "deal", "app", "swap", "moves", "at"];
const MOST_KEPT = 100;

export const movesOf = (text) => (text ? text.split(",") : []);
export const isSameDeal = (one, other) => one.game === other.game && one.deck === other.deck;
export const isStartOf = (one, other) => isSameDeal(one, other) && `${other.moves},`.startsWith(`${one.moves},`);

// The latest comes first. Each is some fields of an address.
export function shelved() {
  try {
    return JSON.parse(localStorage.getItem(KEY)) ?? [];
  } catch {
    return []; // The browser is set to store nothing. Its Back button still works.
  }
}

export function shelve(address) {
  if (!address.moves) return;
  const games = shelved();
  const current = Object.fromEntries(FIELDS.map((name) => [name, address[name] ?? null]));
  const longer = games.find((other) => isStartOf(current, other) && other.moves !== current.moves);
  const latest = longer ?? current;
  const kept = [latest, ...games.filter((other) => !isStartOf(other, latest))].slice(0, MOST_KEPT);
  try {
    localStorage.setItem(KEY, JSON.stringify(kept));
  } catch {
    // As above.
  }
}
