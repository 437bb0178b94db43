// Scrolling. The control just used stays where it is: only a link or a key may bring something else into sight.

const SHIFTING = ".piles, .grid, svg"; // Their parts come and go, so the whole is what stays.

let underHand = null;
let shown = {}; // What each part showed when it was last drawn.
let showing = {};

function hold({ target }) {
  underHand = target.closest("main a") ? null : (target.closest(SHIFTING) ?? target.closest("button") ?? target);
}

for (const event of ["pointerdown", "click", "input"]) addEventListener(event, hold, { capture: true });
addEventListener("keydown", () => (underHand = null), { capture: true });

// The page is never so short that the browser must scroll it back.
export function scrollPage(top) {
  document.body.style.minHeight = `${top + innerHeight}px`;
  scrollTo(0, top);
}

// If a change moves what is under the hand, the page scrolls by as much.
export function keepingStill(change) {
  const before = underHand?.getBoundingClientRect();
  document.body.style.minHeight = `${scrollY + innerHeight}px`;
  change();
  const wasInSight = before?.bottom > 0 && before.top < innerHeight;
  if (!wasInSight || !underHand?.isConnected) return;
  const shift = underHand.getBoundingClientRect().top - before.top;
  if (shift) scrollPage(scrollY + shift);
}

export function reveal(selector) {
  document.querySelector(selector)?.scrollIntoView({ block: "nearest" });
}

// While a view is drawn, it says what a part shows. If that is new, the part is brought into sight.
export function revealWhenNew(selector, content) {
  showing[selector] = JSON.stringify(content);
}

addEventListener("drawn", () => {
  const changed = Object.keys(showing).filter((selector) => showing[selector] !== shown[selector]);
  if (!underHand) changed.forEach(reveal);
  shown = showing;
  showing = {};
});
