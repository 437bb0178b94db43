// The shortcuts of the view that is showing.

let actions = {};

export function listenForKeys(actionsByKey) {
  actions = actionsByKey;
}

addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input, select, textarea");
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (isTyping || event.altKey || event.ctrlKey || event.metaKey || !Object.hasOwn(actions, key)) return;
  event.preventDefault();
  actions[key]();
});
