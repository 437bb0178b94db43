// Moving among things on the screen with the arrow keys.

const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const SIDEWAYS_COST = 3;

export const isArrow = (event) => event.key in DIRECTIONS && !event.altKey && !event.metaKey;

// Returns the index of the nearest point that way, or `from` if there is none.
export function neighbour(points, from, key) {
  const [right, down] = DIRECTIONS[key];
  let nearest = from;
  let least = Infinity;
  points.forEach((point, index) => {
    const x = point.x - points[from].x;
    const y = point.y - points[from].y;
    const ahead = x * right + y * down;
    const cost = ahead + SIDEWAYS_COST * Math.abs(x * down - y * right);
    if (ahead > 0 && cost < least) {
      nearest = index;
      least = cost;
    }
  });
  return nearest;
}

// For a grid of cards, which is one stop for the Tab key.
export function moveFocus(event) {
  if (!isArrow(event)) return;
  event.preventDefault();
  const cards = [...event.currentTarget.querySelectorAll(".card")];
  const corners = cards.map((card) => ({ x: card.offsetLeft, y: card.offsetTop }));
  cards[neighbour(corners, cards.indexOf(event.target), event.key)].focus();
}
