// What the visitor does, by key, click or tap. It waits its turn while the view waits for the server.

const SAME_SPOT = 20; // Pixels. The browser's own limit for a double tap spans several cards.

const queue = [];
let actions = {};
let isReady = false;
let isWorking = false;
let lastClick = { x: 0, y: 0 };

// An action's name is its key, if it has one. One that returns a promise holds up those after it.
export function offer(actionsByName) {
  actions = actionsByName;
  isReady = true;
}

export function holdActions() {
  isReady = false;
}

async function work() {
  if (isWorking) return;
  isWorking = true;
  try {
    while (isReady && queue.length) {
      const [name, ...details] = queue.shift();
      if (Object.hasOwn(actions, name)) await actions[name](...details);
    }
  } finally {
    isWorking = false;
  }
}

export function act(name, ...details) {
  queue.push([name, ...details]);
  work();
}

addEventListener("drawn", work);

addEventListener("keydown", (event) => {
  const isCharacter = event.key.length === 1;
  if (event.target.matches("input, textarea") || event.altKey || event.ctrlKey || event.metaKey) return;
  const key = isCharacter ? event.key.toLowerCase() : event.key;
  if (Object.hasOwn(actions, key)) event.preventDefault();
  // A key that is held down should stop when it is let go.
  if (!event.repeat || !queue.length) act(key);
});

// The first click of two changes what lies under the pointer, so the second is meant for nothing.
function ignoreSecondClick(event) {
  const isSecond = event.detail === 2 && Math.hypot(event.x - lastClick.x, event.y - lastClick.y) < SAME_SPOT;
  lastClick = event;
  if (!isSecond || !event.target.closest("button:not(.repeats), a, svg")) return;
  event.preventDefault();
  event.stopPropagation();
}

addEventListener("click", ignoreSecondClick, { capture: true });
