// Each cluster's mean score, deal by deal.

import { axes, labelled } from "./axes.js";
import { h } from "./dom.js";

const HEIGHT = 220;

export function walksChart(clusters, onlyCluster) {
  const frame = axes([1, clusters[0].walk.length], clusters.flatMap(({ walk }) => walk), HEIGHT);
  const line = ({ cluster, walk }) =>
    h(`polyline.colour-${cluster % 8}`, {
      flags: { faint: onlyCluster !== null && cluster !== onlyCluster },
      points: walk.map((score, index) => `${frame.x(index + 1)},${frame.y(score)}`).join(" "),
    });
  const label = "Each cluster's mean score after each deal";
  const properties = { viewBox: frame.viewBox, role: "img", "aria-label": label };
  return labelled(h("svg.walks", properties, frame.grid, clusters.map(line)), "deal", "mean score");
}
