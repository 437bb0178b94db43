// The room that the page gives to drawings. They are made to measure, so that their text keeps its size on any screen.

import { redraw } from "./dom.js";

const PADDING = 32;

let room = { stage: 300, width: 300, height: 400 };

export const drawingWidth = () => room.stage - PADDING;
export const roomOnTable = () => room;

addEventListener("drawn", () => {
  const table = document.querySelector(".drawing");
  const measured = {
    stage: document.querySelector(".stage")?.clientWidth ?? room.stage,
    width: table?.clientWidth ?? room.width,
    height: table?.clientHeight ?? room.height,
  };
  if (JSON.stringify(measured) === JSON.stringify(room)) return;
  room = measured;
  redraw();
});
