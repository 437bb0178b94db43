// Keeping the keyboard's place when what had the focus leaves the page.

const FOCUSABLE = ":is(button, a, input, textarea, [tabindex='0']):not(:disabled, [tabindex='-1'])";

export function keepingFocus(change) {
  const around = [];
  for (let element = document.activeElement; element.closest("main"); element = element.parentElement) {
    around.push(element);
  }
  change();
  if (!around.length || document.activeElement !== document.body) return;
  const nearest = around.find((element) => element.isConnected && element.querySelector(FOCUSABLE));
  (nearest?.querySelector(FOCUSABLE) ?? document.querySelector("main")).focus({ preventScroll: true });
}
