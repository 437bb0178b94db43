// The width of the wide column. Drawings are made to measure, so that their text keeps its size on any screen.

import { redraw } from "./dom.js";

const PADDING = 32;

let width = 300;

export const drawingWidth = () => width - PADDING;

addEventListener("drawn", () => {
  const measured = document.querySelector(".stage")?.clientWidth;
  if (!measured || measured === width) return;
  width = measured;
  redraw();
});
