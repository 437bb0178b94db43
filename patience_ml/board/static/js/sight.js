// Scrolling, so that what an action has changed can be seen.

let shown = {}; // What each part showed when it was last drawn.
let showing = {};

export function reveal(...selectors) {
  for (const selector of selectors) document.querySelector(selector)?.scrollIntoView({ block: "nearest" });
}

// While a view is drawn, it says what a part shows. If that is new, the part is brought into sight.
export function revealWhenNew(selector, content) {
  showing[selector] = JSON.stringify(content);
}

addEventListener("drawn", () => {
  reveal(...Object.keys(showing).filter((selector) => showing[selector] !== shown[selector]));
  shown = showing;
  showing = {};
});
