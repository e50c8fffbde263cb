// Where a graph's boxes and lines go.

import { Graph, layout } from "./vendor/dagre.js";

/**
 * @typedef {{x: number, y: number}} Point
 * @typedef {Point & {key: string, width: number, height: number}} Box Placed by its centre.
 * @typedef {{id: string, from: string, to: string, width: number, height: number}} Line With its label's size.
 * @typedef {{path: string, label: Point}} Route
 */

const BEND = 34;
/** Time is best read from left to right, so that is worth a somewhat smaller picture. */
const PREFERENCE = 1.15;

/**
 * In ranks, across or down, whichever can be shown larger.
 * @param {Box[]} boxes They are moved.
 * @param {Line[]} lines
 * @param {{width: number, height: number}} room
 * @returns {Map<string, Route>}
 */
export function arrange(boxes, lines, room) {
  // Dagre keeps its nodes in plain objects, so users' names are not fit to be their keys.
  const ids = new Map(boxes.map(({ key }, index) => [key, `n${index}`]));
  const [across, down] = ["LR", "TB"].map((rankdir) => {
    const graph = new Graph({ multigraph: true });
    graph.setGraph({ rankdir, nodesep: 22, edgesep: 14, ranksep: 30 });
    for (const { key, width, height } of boxes) graph.setNode(ids.get(key), { width, height });
    lines.forEach(({ from, to, width, height }, index) =>
      graph.setEdge(ids.get(from), ids.get(to), { width, height, labelpos: "c" }, `e${index}`),
    );
    layout(graph);
    const { width, height } = graph.graph();
    return { graph, scale: Math.min(1, room.width / width, room.height / height) };
  });
  const { graph } = across.scale * PREFERENCE >= down.scale ? across : down;
  for (const box of boxes) ({ x: box.x, y: box.y } = graph.node(ids.get(box.key)));
  return new Map(
    lines.map(({ id, from, to }, index) => {
      const { points, x, y } = graph.edge(ids.get(from), ids.get(to), `e${index}`);
      return [id, { path: smooth(points), label: x === undefined ? points[points.length >> 1] : { x, y } }];
    }),
  );
}

/** @param {Point[]} points */
function smooth(points) {
  const last = points.length - 1;
  const curves = points.slice(1, last).map((point, index) => {
    const next = points[index + 2];
    const end = index + 2 === last ? next : { x: (point.x + next.x) / 2, y: (point.y + next.y) / 2 };
    return `Q${point.x},${point.y} ${end.x},${end.y}`;
  });
  return `M${points[0].x},${points[0].y} ${curves.join(" ")}`;
}

/**
 * Between boxes that stay where they are. Lines between the same two bend apart, and round a box in the way.
 * @param {Box[]} boxes
 * @param {Line[]} lines
 * @returns {Map<string, Route>}
 */
export function connect(boxes, lines) {
  const byKey = new Map(boxes.map((box) => [box.key, box]));
  return new Map(
    lines.map((line) => {
      const [from, to] = [line.from, line.to].map((key) => /** @type {Box} */ (byKey.get(key)));
      const bundle = lines.filter((other) =>
        [other.from, other.to].every((end) => end === line.from || end === line.to),
      );
      const [dx, dy] = [to.x - from.x, to.y - from.y];
      const length = Math.hypot(dx, dy) || 1;
      /** @type {(share: number, aside: number) => Point} */
      const along = (share, aside) => ({
        x: from.x + dx * share - (dy / length) * aside,
        y: from.y + dy * share + (dx / length) * aside,
      });
      const blocked = boxes.some(
        (box) =>
          box !== from && box !== to && [0.25, 0.5, 0.75].some((share) => covers(box, along(share, 0))),
      );
      const rank = bundle.indexOf(line) - (bundle.length - 1) / 2 - (blocked ? 1 + bundle.length / 2 : 0);
      const aside = rank * BEND * (line.from < line.to ? 1 : -1);
      const control = along(0.5, 2 * aside);
      return [
        line.id,
        { path: smooth([rim(from, control), control, rim(to, control)]), label: along(0.5, aside) },
      ];
    }),
  );
}

/**
 * @param {Box} box
 * @param {Point} point
 */
function covers(box, { x, y }) {
  return Math.abs(x - box.x) < box.width / 2 + 8 && Math.abs(y - box.y) < box.height / 2 + 8;
}

/**
 * Where the way from a box's centre to a point leaves it.
 * @param {Box} box
 * @param {Point} towards
 */
function rim(box, towards) {
  const [dx, dy] = [towards.x - box.x, towards.y - box.y];
  const share = Math.min(1, (box.width / 2 + 2) / Math.abs(dx), (box.height / 2 + 2) / Math.abs(dy));
  return { x: box.x + dx * share, y: box.y + dy * share };
}
