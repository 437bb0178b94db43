// Each cluster's mean score, deal by deal.

import { axes, labelled } from "./axes.js";
import { colour, named } from "./cluster_words.js";
import { h } from "./dom.js";

const HEIGHT = 220;
const LABEL_SIZE = 14;

export function walksChart(clusters, onlyCluster) {
  const deals = clusters[0].walk.length;
  const frame = axes([1, deals], clusters.flatMap(({ walk }) => walk), HEIGHT, LABEL_SIZE);
  const isFaint = ({ cluster }) => onlyCluster !== null && cluster !== onlyCluster;
  const faintFirst = clusters.toSorted((one, other) => isFaint(other) - isFaint(one));
  const line = (cluster) =>
    h(`polyline.${colour(cluster)}`, {
      flags: { faint: isFaint(cluster) },
      points: cluster.walk.map((score, index) => `${frame.x(index + 1)},${frame.y(score)}`).join(" "),
    });
  const fromTheTop = clusters.toSorted((one, other) => other.walk.at(-1) - one.walk.at(-1));
  let y = 0;
  const number = ({ cluster, walk }) => {
    y = Math.max(y + LABEL_SIZE, frame.y(walk.at(-1)) + 4); // Lines that end together get labels one under another.
    return h("text.end", { x: frame.x(deals) + 8, y }, cluster);
  };
  const entry = (cluster) => h(`li.${colour(cluster)}`, {}, named(cluster));
  const properties = { viewBox: frame.viewBox, role: "img", "aria-label": "Each cluster's mean score after each deal" };
  const drawing = h("svg.walks", properties, frame.grid, faintFirst.map(line), fromTheTop.map(number));
  return [labelled(drawing, "deal", "mean score"), h("ul.lines", {}, fromTheTop.map(entry))];
}
