// The path of each edge of an arranged level. draw/wires.py does the same for the SVG files.
"use strict";

/**
 * A wire from an entry has no source, and one to an exit no target.
 * @typedef {{ path: string, isDashed: boolean, label: string, labelAt: number[], tensors: number[], source?: Box,
 *   target?: Box }} Wire
 * @typedef {{ x: number, enter: number, leave: number, heading: number }} Stop A straight stretch through one row.
 * @typedef {{ start?: number, end?: number, tensors: number[] }} Strand Only an end at an open group is given.
 */

reportgen.wiresOf = (() => {
  const CUT = -1;
  const ARROW = "m-3-5l3 5 3-5";
  const ARROW_ROOM = 5;
  const TURN = 18;
  const FAN = 0.25;
  const CORNER = 10;
  const STUB = 14;

  /** @param {number[]} numbers */
  const spell = (...numbers) => numbers.map(Math.round).join(" ");

  /**
   * Where a tensor crosses the border of an open group.
   * @param {Arranged} arranged @param {number} item @param {number} tensor @param {boolean} isExit
   */
  function port(arranged, item, tensor, isExit) {
    const inner = arranged.inner[item];
    if (!inner) return undefined;
    const number = isExit ? inner.layout.entries + inner.level.exits[tensor] : inner.level.entries[tensor];
    return arranged.xs[item] + inner.xs[inner.boxes.length + number];
  }

  /** @param {Arranged} arranged @param {number} link @returns {Strand[]} */
  function strandsOf(arranged, link) {
    const [source, target] = arranged.layout.links[link];
    /** @type {Map<string, Strand>} */
    const strands = new Map();
    for (const tensor of arranged.level.tensors[link]) {
      const [start, end] = [port(arranged, source, tensor, true), port(arranged, target, tensor, false)];
      const strand = strands.get(`${start} ${end}`) ?? { start, end, tensors: [] };
      strand.tensors.push(tensor);
      strands.set(`${start} ${end}`, strand);
    }
    return strands.size ? [...strands.values()] : [{ tensors: [] }];
  }

  /**
   * Edges fan out along a box's side, each leaning to where it goes.
   * @param {Arranged} arranged @param {number} item @param {number} towards
   */
  function attach({ xs, widths }, item, towards) {
    const room = Math.max(widths[item] / 2 - CORNER, 0);
    return xs[item] + Math.min(Math.max((towards - xs[item]) * FAN, -room), room);
  }

  /** @param {Arranged} arranged @param {number} link @returns {Stop[]} */
  function laneOf({ layout, rowOf, xs, tops, bottoms }, link) {
    const [source, target, lane] = layout.links[link];
    const [first, last] = [rowOf[source], rowOf[target]];
    const stops = [];
    if (lane === CUT) return [];
    for (let row = first + 1; row < last; row++)
      stops.push({ x: xs[lane + row - first - 1], enter: tops[row], leave: bottoms[row], heading: 1 });
    for (let row = first; row >= last; row--)
      stops.push({ x: xs[lane + row - last], enter: bottoms[row], leave: tops[row], heading: -1 });
    return stops;
  }

  /** @param {Arranged} arranged @param {number} link @param {Strand} strand @returns {Stop[]} */
  function stopsOf(arranged, link, { start, end }) {
    const { xs, rowOf, tops, bottoms, heights } = arranged;
    const [source, target] = arranged.layout.links[link];
    const [first, last] = [rowOf[source], rowOf[target]];
    const passed = laneOf(arranged, link);
    const from = start ?? attach(arranged, source, passed.at(0)?.x ?? end ?? xs[target]);
    const to = end ?? attach(arranged, target, passed.at(-1)?.x ?? start ?? xs[source]);
    return [
      { x: from, enter: tops[first] + heights[source], leave: bottoms[first], heading: 1 },
      ...passed,
      { x: to, enter: tops[last] - ARROW_ROOM, leave: tops[last], heading: 1 },
    ];
  }

  /** @param {Stop} one @param {Stop} other */
  function curve(one, other) {
    if (Math.abs(one.x - other.x) < 1 && one.heading === other.heading) return "";
    const bend = one.heading === other.heading ? Math.abs(other.enter - one.leave) / 2 : TURN;
    const [leaving, entering] = [one.leave + one.heading * bend, other.enter - other.heading * bend];
    return `V${spell(one.leave)}C${spell(one.x, leaving, other.x, entering, other.x, other.enter)}`;
  }

  /** @param {Stop[]} stops @param {boolean} isCut */
  function pathOf(stops, isCut) {
    const [first, last] = [stops[0], stops[stops.length - 1]];
    const start = `M${spell(first.x, first.enter)}`;
    if (isCut) return `${start}v${STUB}M${spell(last.x, last.leave - STUB)}v${STUB}`;
    const curves = stops.slice(1).map((stop, at) => curve(stops[at], stop));
    return `${start}${curves.join("")}V${spell(last.leave)}`;
  }

  /** @param {Stop[]} stops @param {boolean} isCut */
  function beside([one, other], isCut) {
    if (isCut || other.heading < 0) return [one.x + 6, one.enter + STUB];
    return [(one.x + other.x) / 2 + 6, (one.leave + other.enter) / 2 + 4];
  }

  /** @param {Arranged} arranged @param {number} link @param {number} x @param {number} y @returns {Wire[]} */
  function wiresOf(arranged, link, x, y) {
    const [from, to, lane] = arranged.layout.links[link];
    const [source, target] = [arranged.boxes[from], arranged.boxes[to]];
    const isCut = lane === CUT;
    return strandsOf(arranged, link).map((strand, at) => {
      const moved = (/** @type {Stop} */ stop) => ({
        ...stop,
        x: stop.x + x,
        enter: stop.enter + y,
        leave: stop.leave + y,
      });
      const stops = stopsOf(arranged, link, strand).map(moved);
      return {
        path: pathOf(stops, isCut) + (target && strand.end === undefined ? ARROW : ""),
        isDashed: isCut || !strand.tensors.length,
        label: at || arranged.inner[from] ? "" : arranged.level.labels[link],
        labelAt: beside(stops, isCut),
        tensors: strand.tensors,
        source,
        target,
      };
    });
  }

  return wiresOf;
})();
