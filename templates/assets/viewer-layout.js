// Where each box is, given which groups are open. draw/arranging.py does the same for the SVG files.
// Each row keeps its order and is spread just enough for its open groups. Rows are stacked, each as high as it needs.
"use strict";

/** @typedef {{ x: number, y: number, width: number, height: number }} Area */
/** @typedef {{ box: Box, isOpen: boolean, takes: Set<number>, gives: Set<number> } & Area} Placed */
/** @typedef {{ graph: DrawnGraph, width: number, height: number, placed: Map<Box, Placed>, wires: Wire[] }} Scene */
/**
 * A level, measured from the top of its axis.
 * @typedef {object} Arranged
 * @property {StoredLevel} level
 * @property {Layout} layout
 * @property {Box[]} boxes
 * @property {(Arranged | undefined)[]} inner Of the boxes that are open.
 * @property {number[]} xs
 * @property {number[]} widths
 * @property {number[]} heights
 * @property {number[]} rowOf
 * @property {number[]} tops
 * @property {number[]} bottoms
 * @property {number} width
 * @property {number} height
 */

reportgen.layout = (() => {
  const HEADER_HEIGHT = 22;
  const MARGIN = 40;
  const PADDING = 16;
  const GAP = 18;
  const ROW_GAP = 30;
  const ENTRY_GAP = 18;
  const MOST_EXTRA_GAP = 48;
  const EXTRA_GAP_FOR_EACH_SIDEWAYS = 0.1;
  const BOX_WEIGHT = 1;
  const LANE_WEIGHT = 0.001;

  /** @param {number[]} numbers Too many to be a call's arguments, at times. */
  const largest = (numbers) => numbers.reduce((most, number) => Math.max(most, number), 0);

  /**
   * Items that would overlap are pooled, and a pool settles at the weighted mean of what its items want.
   * @param {number[]} wanted
   * @param {number[]} widths
   */
  function spread(wanted, widths) {
    /** @type {{ start: number, weight: number, count: number }[]} */
    const pools = [];
    let edge = 0;
    const offsets = widths.map((width, at) => {
      const offset = edge + width / 2;
      edge += width + GAP;
      let pool = { start: wanted[at] - offset, weight: width ? BOX_WEIGHT : LANE_WEIGHT, count: 1 };
      for (let other = pools.at(-1); other && other.start > pool.start; other = pools.at(-1)) {
        const weight = pool.weight + other.weight;
        const start = (pool.start * pool.weight + other.start * other.weight) / weight;
        pool = { start, weight, count: pool.count + other.count };
        pools.pop();
      }
      pools.push(pool);
      return offset;
    });
    return pools.flatMap(({ start, count }) => Array(count).fill(start)).map((start, at) => start + offsets[at]);
  }

  /** @param {Layout} layout @param {number[]} xs @param {number[]} heights */
  function stack({ rows, entries, exits }, xs, heights) {
    /** @type {number[]} */
    const tops = [];
    let y = entries ? 0 : PADDING;
    const bottoms = rows.map((row, at) => {
      if (at) {
        const above = rows[at - 1];
        const left = Math.abs(xs[row[0]] - xs[above[0]]);
        const right = Math.abs(xs[row[row.length - 1]] - xs[above[above.length - 1]]);
        y += at === 1 && entries ? ENTRY_GAP : ROW_GAP;
        y += Math.min(Math.max(left, right) * EXTRA_GAP_FOR_EACH_SIDEWAYS, MOST_EXTRA_GAP);
      }
      tops.push(y);
      y += largest(row.map((item) => heights[item]));
      return y;
    });
    return { tops, bottoms, height: exits ? y : y + PADDING };
  }

  /** @param {DrawnGraph} graph @param {StoredLevel} level @param {Set<string>} open @returns {Arranged} */
  function arrange(graph, level, open) {
    const layout = graph.layouts[level.layout];
    const boxes = level.boxes.map((number) => graph.boxes[number]);
    const inner = boxes.map((box) =>
      box.level && open.has(box.level.key) ? arrange(graph, box.level, open) : undefined,
    );
    const xs = layout.xs.map((x) => x * level.pitch);
    const [widths, heights, rowOf] = [0, 0, 0].map(() => xs.map(() => 0));
    boxes.forEach((box, item) => {
      const inside = inner[item];
      widths[item] = inside ? Math.max(inside.width, inside.level.headerWidth) : box.width;
      heights[item] = inside ? inside.height + HEADER_HEIGHT : box.height;
    });
    layout.rows.forEach((row, number) => {
      const spaced = spread(
        row.map((item) => xs[item]),
        row.map((item) => widths[item]),
      );
      row.forEach((item, at) => {
        xs[item] = spaced[at];
        rowOf[item] = number;
      });
    });
    const width = 2 * (largest(xs.map((x, item) => Math.abs(x) + widths[item] / 2)) + PADDING);
    return { level, layout, boxes, inner, xs, widths, heights, rowOf, width, ...stack(layout, xs, heights) };
  }

  /** @param {Scene} scene @param {Arranged} arranged @param {number} x @param {number} y */
  function addLevel(scene, arranged, x, y) {
    const { boxes, inner, xs, widths, heights, tops, rowOf } = arranged;
    const placed = boxes.map((box, item) => {
      const [width, height, inside] = [widths[item], heights[item], inner[item]];
      const area = { x: x + xs[item] - width / 2, y: y + tops[rowOf[item]], width, height };
      /** @type {Placed} */
      const one = { box, isOpen: Boolean(inside), takes: new Set(), gives: new Set(), ...area };
      scene.placed.set(box, one);
      if (inside) addLevel(scene, inside, x + xs[item], area.y + HEADER_HEIGHT);
      return one;
    });
    arranged.layout.links.forEach(([source, target], link) => {
      for (const tensor of arranged.level.tensors[link]) {
        placed[source]?.gives.add(tensor);
        placed[target]?.takes.add(tensor);
      }
      scene.wires.push(...reportgen.wiresOf(arranged, link, x, y));
    });
  }

  /** @param {DrawnGraph} graph @param {Set<string>} open */
  function sceneOf(graph, open) {
    const top = arrange(graph, graph.stored.levels[0], open);
    /** @type {Scene} */
    const scene = { graph, width: top.width + 2 * MARGIN, height: top.height, placed: new Map(), wires: [] };
    addLevel(scene, top, scene.width / 2, 0);
    return scene;
  }

  return { sceneOf, HEADER_HEIGHT };
})();
