// A model's drawn graphs: their boxes and levels, and which box stands for what.
"use strict";

/** @typedef {"node" | "group" | "input" | "output"} BoxKind */
/** @typedef {[BoxKind, title: string, lines: string[], activation: string, width: number, height: number]} Face */
/** @typedef {[colour: string, figure: string, detail: string]} Mark */
/** @typedef {[label: string, colour: string]} Swatch */
/** @typedef {[graph: number, node: number]} NodeAddress */
/**
 * As in draw/layout.py. Items are numbered in this order: boxes, entries, exits, lanes.
 * @typedef {object} Layout
 * @property {number} entries
 * @property {number} exits
 * @property {[source: number, target: number, lane: number][]} links
 * @property {number[][]} rows
 * @property {number[]} xs
 */
/**
 * The top of a graph, or the inside of a group.
 * @typedef {object} StoredLevel
 * @property {string} key
 * @property {number[]} boxes
 * @property {number} layout
 * @property {number} pitch
 * @property {number[][]} tensors On each link.
 * @property {string[]} labels
 * @property {Record<number, number>} entries Which one each tensor takes.
 * @property {Record<number, number>} exits
 * @property {number} headerWidth
 * @property {boolean} isSmall
 * @property {boolean} isAside
 */
/**
 * Its items, its levels' boxes and their tensors arrive as steps.
 * @typedef {{ faces: number[], items: number[][], boxes: number[][], names: string[], changes: Record<number, string>,
 *   levels: StoredLevel[], firstOpen: number[], mostOpen: number[], caption: string }} StoredGraph
 * @typedef {{ key: string, title: string, note: string, legend: Swatch[], marks: Mark[],
 *   boxes: Record<number, number[]> }} Colouring
 */
/**
 * What render/html/drawing_data.py writes.
 * @typedef {object} StoredDrawings
 * @property {number} home
 * @property {Record<number, NodeAddress | undefined>} callers
 * @property {Record<string, NodeAddress>} blocks
 * @property {Record<number, StoredGraph | undefined>} graphs
 * @property {string} absence
 * @property {Face[]} faces
 * @property {Layout[]} layouts
 * @property {Colouring[]} colourings
 * @property {Swatch[]} outlines
 * @property {string} style
 * @property {string} endColour
 * @property {string} activationColour
 */
/**
 * @typedef {{ number: number, kind: BoxKind, item: number, target: string, title: string, name: string,
 *   lines: string[], activation: string, width: number, height: number, change?: string, parent?: Box,
 *   level?: StoredLevel }} Box
 * @typedef {{ kind: ItemKind, index: number }} Item
 * @typedef {{ graph: number, box?: Box, item?: Item }} Place What a target names.
 */

reportgen.Drawings = (() => {
  const { unstepped } = reportgen.core;

  class DrawnGraph {
    /** @param {StoredDrawings} all @param {number} index @param {StoredGraph} stored */
    constructor(all, index, stored) {
      this.index = index;
      const boxes = unstepped(stored.boxes);
      const levels = stored.levels.map((each, at) => ({ ...each, boxes: boxes[at], tensors: unstepped(each.tensors) }));
      this.stored = { ...stored, levels };
      this.layouts = all.layouts;
      /** @type {Box[]} */
      this.boxes = unstepped(stored.items)[0].map((item, number) => {
        const [kind, title, lines, activation, width, height] = all.faces[stored.faces[number]];
        const level = kind === "group" ? levels[item] : undefined;
        const target = level ? `group=${level.key}` : `${kind === "node" ? kind : "tensor"}-${index}-${item}`;
        const [name, change] = [stored.names[number], stored.changes[number]];
        return { number, kind, item, target, title, name, lines, activation, width, height, change, level };
      });
      for (const box of this.boxes) for (const inner of this.inside(box)) inner.parent = box;
      this.byTarget = new Map(this.boxes.toReversed().map((box) => [box.target, box]));
    }

    /** @param {Box} box */
    inside(box) {
      return (box.level?.boxes ?? []).map((number) => this.boxes[number]);
    }

    /**
     * The groups around a box, from the outside in.
     * @param {Box} [box]
     * @returns {Box[]}
     */
    around(box) {
      return box?.parent ? [...this.around(box.parent), box.parent] : [];
    }

    /** @param {Box} box @returns {string[]} A group's key, and those of all groups in it. */
    keysUnder(box) {
      return box.level ? [box.level.key, ...this.inside(box).flatMap((inner) => this.keysUnder(inner))] : [];
    }

    /** @param {Box} box */
    keysOpenedBy(box) {
      return box.level && !box.level.isSmall ? [box.level.key] : this.keysUnder(box);
    }

    /** @param {number[]} levels */
    keysOf(levels) {
      return levels.map((level) => this.stored.levels[level].key);
    }
  }

  return class Drawings {
    /** @param {ModelData} data */
    constructor(data) {
      this.data = data;
      this.stored = data.stored.drawn;
      /** @type {Map<number, DrawnGraph>} */
      this.made = new Map();
      /** @type {Map<string, number>} */
      this.graphOfKey = new Map();
      for (const [index, graph] of Object.entries(this.stored.graphs))
        for (const { key } of graph?.levels.slice(1) ?? []) this.graphOfKey.set(key, Number(index));
    }

    /** @param {number} index */
    graph(index) {
      const stored = this.stored.graphs[index];
      if (stored && !this.made.has(index)) this.made.set(index, new DrawnGraph(this.stored, index, stored));
      return this.made.get(index);
    }

    /** @param {string} key */
    group(key) {
      const graph = this.graph(this.graphOfKey.get(key) ?? -1);
      const box = graph?.byTarget.get(`group=${key}`);
      return graph && box && { graph, box };
    }

    /**
     * Takes graph, graph-G, node-G-I, tensor-G-I, block=ID or group=KEY.
     * @param {string} target
     * @returns {Place | undefined}
     */
    place(target) {
      const [, key] = target.split("=");
      if (key !== undefined) return this.placeOfBlock(key);
      const [kind, ...numbers] = target.split("-");
      const [graph = this.stored.home, index] = numbers.map(Number);
      if (kind !== "node" && kind !== "tensor") return this.data.graphs[graph] && { graph };
      if (!this.data.has(kind, graph, index)) return undefined;
      return {
        graph,
        item: { kind, index },
        box: this.graph(graph)?.byTarget.get(target) ?? this.host(graph, kind, index),
      };
    }

    /** @param {string} key A block of one op has no group, and stands for that op. */
    placeOfBlock(key) {
      const group = this.group(key);
      if (group) return { graph: group.graph.index, box: group.box };
      return Object.hasOwn(this.stored.blocks, key)
        ? this.place(`node-${this.stored.blocks[key].join("-")}`)
        : undefined;
    }

    /** @param {number} graph @param {ItemKind} kind @param {number} index */
    host(graph, kind, index) {
      const [node] = kind === "node" ? [index] : Object.values(this.data.ends(graph, index)).flat();
      if (node === undefined) return undefined;
      return this.graph(graph)?.byTarget.get(`node-${graph}-${this.data.node(graph, node).host}`);
    }

    /**
     * The calls that lead to a graph, outermost first, unless the reader came another way.
     * @param {number} graph
     * @returns {NodeAddress[]}
     */
    callsTo(graph) {
      const call = this.stored.callers[graph];
      return call ? [...this.callsTo(call[0]), call] : [];
    }

    /** @param {Colouring} colouring @param {number} graph @param {Box} box @returns {Mark} */
    mark(colouring, graph, box) {
      return colouring.marks[colouring.boxes[graph][box.number]] ?? [this.stored.endColour, "", ""];
    }
  };
})();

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

// A scene as SVG elements, like those of draw/svg.py. Boxes are kept from one scene to the next, and only moved.
"use strict";

reportgen.Painter = (() => {
  const { shape } = reportgen.core;
  const { HEADER_HEIGHT } = reportgen.layout;
  const LINE_HEIGHT = 14;
  const ACTIVATION_HEIGHT = 18;

  /** @param {Element} layer @param {Element[]} children */
  function refill(layer, children) {
    layer.replaceChildren();
    for (const child of children) layer.append(child);
  }

  /** @param {Element | null} part @param {string} colour Setting it, even to what it is, makes the browser restyle. */
  function fill(part, colour) {
    if (part && part.getAttribute("fill") !== colour) part.setAttribute("fill", colour);
  }

  /** @param {Box} box */
  function contents({ name, lines, activation, width, height }) {
    const texts = (name ? [name, ...lines] : lines).map((line, row) =>
      shape("text", { x: 8, y: HEADER_HEIGHT + (row + 1) * LINE_HEIGHT - 1 }, line),
    );
    if (name) texts[0].classList.add("layer");
    if (!activation) return texts;
    const band = { class: "band", y: height - ACTIVATION_HEIGHT, width, height: ACTIVATION_HEIGHT, rx: 5 };
    return [...texts, shape("rect", band), shape("text", { class: "fused", x: 8, y: height - 5 }, activation)];
  }

  /** One box's elements. Of an open group, that is its header. */
  class Sprite {
    /** @param {Placed} placed @param {string} tooltip */
    constructor({ box, isOpen, width, height }, tooltip) {
      this.isOpen = isOpen;
      this.width = width;
      this.head = shape("rect", { class: "head", width, height: HEADER_HEIGHT, rx: 5 });
      this.figure = shape("text", { class: "figure", x: 2, y: -4 });
      const title = shape("text", { class: "op", x: 8, y: 15 }, box.title);
      const body = shape("rect", { class: "body", width, height: isOpen ? HEADER_HEIGHT : height, rx: 5 });
      const classes = ["node", box.kind, isOpen && "open", box.change].filter(Boolean).join(" ");
      this.element = shape("g", { class: classes, "data-target": box.target }, shape("title", {}, tooltip));
      if (box.level && !isOpen) this.element.append(shape("rect", { class: "body", x: 4, y: 4, width, height, rx: 5 }));
      this.element.append(body, this.head, title, this.figure, ...(isOpen ? [] : contents(box)));
      this.band = this.element.querySelector(".band");
      if (isOpen) title.append(shape("tspan", { class: "layer", dx: 8 }, box.name));
      if (box.level) this.element.append(shape("text", { class: "op", x: width - 15, y: 15 }, isOpen ? "−" : "+"));
    }

    /** @param {Mark} mark @param {string} [bandColour] */
    colour([colour, figure], bandColour = colour) {
      fill(this.head, colour);
      fill(this.band, bandColour);
      if (this.figure.textContent !== figure) this.figure.textContent = figure;
    }
  }

  /**
   * Whether a wire is on the way into a box, or out of it.
   * @param {Wire} wire @param {Placed} placed @param {Box[]} around
   */
  function touches({ tensors, source, target }, { box, takes, gives }, around) {
    if (source === box || target === box || tensors.some((tensor) => gives.has(tensor))) return true;
    const leadsHere = target ? around.includes(target) : !around.some((group) => group === source?.parent);
    return leadsHere && tensors.some((tensor) => takes.has(tensor));
  }

  return class Painter {
    static shape = shape;
    /** @type {Map<Box, Sprite>} */
    sprites = new Map();
    frames = shape("g", { class: "frames" });
    edges = shape("g", { class: "edges" });
    labels = shape("g", { class: "edge-labels" });
    boxes = shape("g", {});

    /** @param {Drawings} drawings */
    constructor(drawings) {
      this.drawings = drawings;
      const style = shape("style", {}, drawings.stored.style);
      this.svg = shape(
        "svg",
        { class: "drawing", role: "img" },
        style,
        this.frames,
        this.edges,
        this.labels,
        this.boxes,
      );
    }

    /** @param {Scene} scene */
    paint({ graph, placed, wires }) {
      this.svg.setAttribute("aria-label", `Graph of ${this.drawings.data.graphs[graph.index].name}`);
      for (const [box, sprite] of this.sprites) {
        const now = placed.get(box);
        if (now?.isOpen === sprite.isOpen && now.width === sprite.width) continue;
        sprite.element.remove();
        this.sprites.delete(box);
      }
      for (const one of placed.values()) {
        const { element } = this.sprites.get(one.box) ?? this.add(graph.index, one);
        element.setAttribute("transform", `translate(${Math.round(one.x)} ${Math.round(one.y)})`);
      }
      const open = [...placed.values()].filter(({ isOpen }) => isOpen);
      const frames = open.map(({ x, y, width, height }) =>
        shape("rect", { x: Math.round(x), y: Math.round(y), width, height, rx: 5 }),
      );
      const edges = wires.map(({ path, isDashed }) =>
        shape("path", { class: isDashed ? "edge dashed" : "edge", d: path }),
      );
      const labels = wires
        .filter(({ label }) => label)
        .map(({ label, labelAt: [x, y] }) => shape("text", { x, y }, label));
      refill(this.frames, frames);
      refill(this.edges, edges);
      refill(this.labels, labels);
    }

    /** @param {number} graph @param {Placed} placed */
    add(graph, placed) {
      const { kind, item, title, name } = placed.box;
      const { data } = this.drawings;
      const tooltip =
        kind === "group" ? `${title} ${name}` : data.cells(kind === "node" ? kind : "tensor", graph, item).name;
      const sprite = new Sprite(placed, String(tooltip));
      this.sprites.set(placed.box, sprite);
      this.boxes.append(sprite.element);
      return sprite;
    }

    /** @param {Scene} scene @param {Colouring} colouring */
    colour({ graph }, colouring) {
      // A fused activation has its own colour only among the ops'. Elsewhere that would read as a value.
      const { colourings, activationColour } = this.drawings.stored;
      const band = colouring === colourings[0] ? activationColour : undefined;
      for (const [box, sprite] of this.sprites) sprite.colour(this.drawings.mark(colouring, graph.index, box), band);
    }

    /** @param {Scene} scene @param {Place} place */
    select({ graph, placed, wires }, { box, item }) {
      for (const lit of this.svg.querySelectorAll(".selected, .lit")) lit.classList.remove("selected", "lit");
      const chosen = box && placed.get(box);
      if (!chosen) return;
      this.sprites.get(box)?.element.classList.add("selected");
      const around = graph.around(box);
      [...this.edges.children].forEach((edge, at) => {
        const wire = wires[at];
        if (
          item?.kind === "tensor" ? wire.tensors.includes(item.index) : !chosen.isOpen && touches(wire, chosen, around)
        )
          edge.classList.add("lit");
      });
    }

    /** @param {Event} event */
    boxAt(event) {
      const path = event.composedPath();
      return [...this.sprites].find(([, { element }]) => path.includes(element))?.[0];
    }
  };
})();

// The drawing on screen as an SVG file, with its title and legend beside it.
"use strict";

reportgen.svgFile = (() => {
  const { shape } = reportgen.Painter;
  const LEGEND_WIDTH = 280;
  const ROW_HEIGHT = 18;

  /** @param {string} text Broken between words where it can be, to fit the legend's width. */
  const wrap = (text) => text.match(/\S.{0,37}(?=\s|$)|\S{38}/gu) ?? [];

  /**
   * @param {SVGSVGElement} drawing
   * @param {Scene} scene
   * @param {{ headings: string[], swatches: Swatch[], notes: string[] }} legend
   */
  function svgFile(drawing, scene, { headings, swatches, notes }) {
    const key = shape("g", { class: "legend" });
    let y = 8;
    /** @param {string} text @param {Record<string, string | number>} attributes */
    const write = (text, attributes = {}) => {
      for (const line of wrap(text)) {
        y += ROW_HEIGHT;
        key.append(shape("text", { y, ...attributes }, line));
      }
    };
    for (const heading of headings) write(heading, { class: "layer" });
    for (const [label, fill] of swatches) {
      key.append(shape("rect", { y: y + ROW_HEIGHT - 9, width: 10, height: 10, rx: 2, fill }));
      write(label, { x: 16 });
    }
    for (const note of notes) write(note);

    const left = Math.ceil(scene.width);
    const [width, height] = [left + LEGEND_WIDTH, Math.ceil(Math.max(scene.height, y + ROW_HEIGHT))];
    key.setAttribute("transform", `translate(${left} 0)`);
    const parts = [...drawing.children].map((part) => part.cloneNode(true));
    const size = { width, height, viewBox: `0 0 ${width} ${height}` };
    const [title, paper] = [shape("title", {}, headings.join(", ")), shape("rect", { class: "paper", width, height })];
    const file = shape("svg", { class: "drawing", role: "img", ...size }, title, paper, ...parts, key);
    return new Blob([new XMLSerializer().serializeToString(file)], { type: "image/svg+xml" });
  }

  return svgFile;
})();

// Dragging, pinching, the wheel and clicks, on the viewer's frame.
"use strict";

reportgen.Gestures = (() => {
  const DRAG_THRESHOLD = 4;
  const LONGEST_WHEEL_STEP = 60;

  /** @param {PointerEvent} a @param {PointerEvent} b */
  const distance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);

  return class Gestures {
    /** @type {Map<number, PointerEvent>} */
    pointers = new Map();
    isDragging = false;

    /** @param {Camera} camera @param {() => void} onMoved @param {(event: MouseEvent) => void} onClick */
    constructor(camera, onMoved, onClick) {
      this.camera = camera;
      this.onMoved = onMoved;
      const { frame } = camera;
      frame.addEventListener("pointerdown", (event) => this.press(event));
      frame.addEventListener("pointermove", (event) => this.drag(event));
      for (const type of /** @type {const} */ (["pointerup", "pointercancel", "pointerleave"]))
        frame.addEventListener(type, (event) => this.pointers.delete(event.pointerId));
      frame.addEventListener("click", (event) => this.isDragging || onClick(event));
      frame.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    }

    /** @param {PointerEvent} event */
    press(event) {
      if (event.button !== 0) return;
      this.pointers.set(event.pointerId, event);
      this.isDragging = this.pointers.size > 1;
    }

    /** @param {PointerEvent} event */
    drag(event) {
      const before = this.pointers.get(event.pointerId);
      if (!before || (!this.isDragging && distance(event, before) < DRAG_THRESHOLD)) return;
      this.isDragging = true;
      // Only now, since a captured pointer's click would not tell which box it was on.
      this.camera.frame.setPointerCapture(event.pointerId);
      this.pointers.set(event.pointerId, event);
      const other = [...this.pointers.values()].find((pointer) => pointer !== event);
      if (other) this.zoomAt(other, distance(event, other) / (distance(before, other) || 1));
      else this.camera.pan(before.clientX - event.clientX, before.clientY - event.clientY);
      this.onMoved();
    }

    /** @param {WheelEvent} event */
    wheel(event) {
      // Someone who is only scrolling down the page must not get caught in the graph.
      if (!event.ctrlKey && !event.metaKey && !this.camera.frame.closest(".viewer")?.matches(":focus-within")) return;
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 20 : 1);
      const step = Math.min(Math.max(pixels, -LONGEST_WHEEL_STEP), LONGEST_WHEEL_STEP);
      if (event.shiftKey) this.camera.pan(0, pixels || event.deltaX);
      else this.zoomAt(event, Math.exp(-step * (event.ctrlKey ? 0.01 : 0.004)));
      this.onMoved();
    }

    /** @param {MouseEvent} point @param {number} factor */
    zoomAt({ clientX, clientY }, factor) {
      const { left, top } = this.camera.frame.getBoundingClientRect();
      this.camera.zoom(factor, clientX - left, clientY - top);
    }
  };
})();

// The whole drawing in a strip beside the frame, where it hides nothing.
"use strict";

reportgen.Minimap = class {
  /** @param {HTMLCanvasElement} strip @param {Camera} camera @param {() => void} onMoved */
  constructor(strip, camera, onMoved) {
    this.strip = strip;
    this.camera = camera;
    /** @param {PointerEvent} event */
    const jump = (event) => {
      if (!event.buttons) return;
      const { left, across, down } = this.mapping();
      camera.moveTo({ ...camera.position, x: (event.offsetX - left) / across, y: event.offsetY / down });
      onMoved();
    };
    strip.addEventListener("pointerdown", jump);
    strip.addEventListener("pointermove", jump);
  }

  measure() {
    this.strip.width = this.strip.clientWidth;
    this.strip.height = this.strip.clientHeight;
  }

  /** Each axis has its own scale: a network is often a hundred times as tall as it is wide. */
  mapping() {
    const { drawing, size } = this.camera;
    const across = this.strip.width / Math.max(drawing.width, size.width / 2);
    const down = this.strip.height / Math.max(drawing.height, size.height);
    return { left: (this.strip.width - drawing.width * across) / 2, across, down };
  }

  /** @param {Iterable<Placed>} boxes @param {Area} view */
  draw(boxes, view) {
    const pen = this.strip.getContext("2d");
    if (!pen) return;
    const { left, across, down } = this.mapping();
    /** @param {Area} area @param {number} least @returns {[number, number, number, number]} */
    const mapped = ({ x, y, width, height }, least) => [
      left + x * across,
      y * down,
      Math.max(width * across, 1),
      Math.max(height * down, least),
    ];
    pen.clearRect(0, 0, this.strip.width, this.strip.height);
    for (const placed of boxes) {
      pen.fillStyle = placed.isOpen ? "#8791a326" : "#8791a3aa";
      pen.fillRect(...mapped(placed, 0.6));
    }
    pen.fillStyle = "#3b82f626";
    pen.strokeStyle = "#3b82f6";
    pen.fillRect(...mapped(view, 3));
    pen.strokeRect(...mapped(view, 3));
  }
};

// The viewer's whole state, and its form in the address. Only what the target does not imply is written.
"use strict";

/**
 * @typedef {object} State
 * @property {Place} place
 * @property {Set<string>} open The keys of the open groups, in every graph.
 * @property {Colouring} colouring
 * @property {NodeAddress[]} calls Those that led to this graph, outermost first.
 * @property {Position} [position] Without one, the camera finds the place.
 */
/** @typedef {(target: string, call?: number) => string} LinkTo */

reportgen.Addresses = class {
  /** @param {string} fragment */
  static owns(fragment) {
    return /^((node|tensor)-\d+-\d+|graph(-\d+)?|(block|group)=[^&]*)(&|$)/.test(fragment);
  }

  /** @param {Drawings} drawings */
  constructor(drawings) {
    this.drawings = drawings;
    this.graphs = Object.values(drawings.stored.graphs);
  }

  /**
   * What is open unless the address says otherwise.
   * @param {Place} place @param {boolean} opensIt @param {boolean} opensAll
   */
  implied({ graph: index, box }, opensIt, opensAll) {
    const open = new Set(
      this.graphs.flatMap((graph) => graph?.firstOpen.map((level) => graph.levels[level].key) ?? []),
    );
    const graph = this.drawings.graph(index);
    if (!graph) return open;
    for (const key of opensAll ? graph.keysOf(graph.stored.mostOpen) : []) open.add(key);
    for (const { level } of graph.around(box)) if (level) open.add(level.key);
    for (const key of box && opensIt ? graph.keysOpenedBy(box) : []) open.add(key);
    return open;
  }

  /** @param {Set<string>} open @param {string} key Closes a group, with all that is in it. */
  shut(open, key) {
    const group = this.drawings.group(key);
    for (const inner of group?.graph.keysUnder(group.box) ?? []) open.delete(inner);
  }

  /**
   * The state with another target. It opens what that needs, and leaves the rest as it is.
   * @param {State} state
   * @param {string} target
   * @param {number} [call] The node of the present graph that calls the target's.
   * @returns {State | undefined}
   */
  moved(state, target, call) {
    const place = this.drawings.place(target);
    if (!place) return undefined;
    const graph = this.drawings.graph(place.graph);
    const open = new Set(state.open);
    for (const { level } of graph?.around(place.box) ?? []) if (level) open.add(level.key);
    if (graph && place.box?.level && target.startsWith("block=") && !open.has(place.box.level.key))
      for (const key of graph.keysOpenedBy(place.box)) open.add(key);
    return { place, open, colouring: state.colouring, calls: this.callsAfter(state, place.graph, call) };
  }

  /** @param {State} state @param {number} graph @param {number} [call] @returns {NodeAddress[]} */
  callsAfter({ place, calls }, graph, call) {
    const depth = [...calls.map(([caller]) => caller), place.graph].indexOf(graph);
    if (depth >= 0) return calls.slice(0, depth);
    return call === undefined ? this.drawings.callsTo(graph) : [...calls, [place.graph, call]];
  }

  /** @param {string} fragment @returns {State | undefined} */
  read(fragment) {
    const [target, ...rest] = fragment.split("&");
    const options = new URLSearchParams(rest.join("&"));
    const place = this.drawings.place(target);
    if (!place) return undefined;
    const list = (/** @type {string} */ name) => options.get(name)?.split(",") ?? [];
    const open = this.implied(place, target.startsWith("block="), list("open").includes("all"));
    for (const key of list("open")) if (this.drawings.graphOfKey.has(key)) open.add(key);
    for (const key of list("shut")) this.shut(open, key);
    for (const { level } of this.drawings.graph(place.graph)?.around(place.box) ?? []) if (level) open.add(level.key);
    const { colourings } = this.drawings.stored;
    const colouring = colourings.find(({ key }) => key === options.get("colour")) ?? colourings[0];
    const [x, y, scale] = list("at").map(Number);
    const position = [x, y, scale].every(Number.isFinite) && scale > 0 ? { x, y, scale } : undefined;
    return { place, open, colouring, position, calls: this.readCalls(list("from"), place.graph) };
  }

  /** @param {string[]} written @param {number} graph */
  readCalls(written, graph) {
    const { data } = this.drawings;
    const calls = written.map((call) => /** @type {NodeAddress} */ (call.split("-", 2).map(Number)));
    const leadsOn = calls.every(([caller, node], at) => {
      const next = calls[at + 1]?.[0] ?? graph;
      return data.has("node", caller, node) && data.node(caller, node).calls.some(([, callee]) => callee === next);
    });
    return calls.length && leadsOn ? calls : this.drawings.callsTo(graph);
  }

  /** @param {State} state */
  write({ place, open, colouring, calls, position }) {
    const { graph, box, item } = place;
    const isOpen = Boolean(box?.level && open.has(box.level.key));
    let target = graph === this.drawings.stored.home ? "graph" : `graph-${graph}`;
    if (box?.level) target = `${isOpen ? "block" : "group"}=${box.level.key}`;
    if (item) target = `${item.kind}-${graph}-${item.index}`;
    const [some, all] = [false, true].map((opensAll) => this.difference(open, this.implied(place, isOpen, opensAll)));
    all.open.unshift("all");
    const options = {
      ...(Object.values(all).join().length < Object.values(some).join().length ? all : some),
      colour: colouring === this.drawings.stored.colourings[0] ? [] : [colouring.key],
      from: String(calls) === String(this.drawings.callsTo(graph)) ? [] : calls.map((call) => call.join("-")),
      at: position ? [Math.round(position.x), Math.round(position.y), Number(position.scale.toPrecision(4))] : [],
    };
    const stated = Object.entries(options).filter(([, values]) => values.length);
    return [target, ...stated.map(([name, values]) => `${name}=${values}`)].join("&");
  }

  /** @param {Set<string>} open @param {Set<string>} implied */
  difference(open, implied) {
    /** @param {string} key Closing a group closes all in it, so those go unsaid. */
    const isInSight = (key) => {
      const parent = this.drawings.group(key)?.box.parent?.level;
      return !parent || open.has(parent.key);
    };
    return {
      open: [...open].filter((key) => !implied.has(key)).sort(),
      shut: [...implied].filter((key) => !open.has(key) && isInSight(key)).sort(),
    };
  }
};

// Where each key leads from the selected box.
"use strict";

reportgen.Steps = (() => {
  /** @param {Area} area */
  const middle = ({ x, width }) => x + width / 2;

  /** @param {Set<number>} one @param {Set<number>} other */
  const overlap = (one, other) => [...one].some((tensor) => other.has(tensor));

  /** @param {Placed} one @param {Placed} other */
  const inReadingOrder = (one, other) => one.y - other.y || one.x - other.x;

  return class Steps {
    /**
     * The boxes that the last step along an edge could have led to.
     * @type {Placed[]}
     */
    choices = [];

    /** @param {Scene} scene */
    constructor(scene) {
      this.scene = scene;
      this.closed = [...scene.placed.values()].filter(({ isOpen }) => !isOpen).sort(inReadingOrder);
    }

    /** @param {Placed} from @param {number} direction 1 for its consumers, -1 for its producers. */
    joined(from, direction) {
      return this.closed.filter(
        (to) => to !== from && (direction > 0 ? overlap(from.gives, to.takes) : overlap(from.takes, to.gives)),
      );
    }

    /**
     * Along an edge, to the nearest box. Down from an open group's title is its first box.
     * @param {Placed | undefined} from @param {number} direction
     */
    along(from, direction) {
      if (!from) return this.closed[0];
      if (from.isOpen && direction > 0)
        return this.closed.find(({ box }) => this.scene.graph.around(box).includes(from.box));
      const choices = this.joined(from, direction);
      if (!choices.length) return undefined;
      this.choices = choices;
      /** @param {Placed} to */
      const distance = (to) => Math.hypot(to.y - from.y, (middle(to) - middle(from)) / 100);
      return choices.reduce((best, to) => (distance(to) < distance(best) ? to : best));
    }

    /**
     * To another of the last step's choices, or else to another box that is fed as this one is.
     * @param {Placed | undefined} from @param {number} direction
     */
    across(from, direction) {
      if (!from) return this.closed[0];
      if (this.choices.length < 2 || !this.choices.includes(from))
        this.choices = this.closed.filter((to) => to === from || overlap(from.takes, to.takes));
      const ordered = this.choices.toSorted((one, other) => middle(one) - middle(other) || one.y - other.y);
      return ordered.at((ordered.indexOf(from) + direction) % ordered.length);
    }

    /**
     * The next or the previous box from top to bottom, joined or not.
     * @param {Placed | undefined} from @param {number} direction
     */
    next(from, direction) {
      if (!from) return this.closed[0];
      if (direction > 0) return this.closed.find((to) => inReadingOrder(from, to) < 0);
      return this.closed.findLast((to) => inReadingOrder(from, to) > 0);
    }
  };
})();

// The viewer's search. It goes through the tables' rows, so it reaches into closed groups and unused functions.
"use strict";

reportgen.searchModel = (() => {
  const [NAMED, OF_THE_OP, WITH_THE_OP, CONTAINING] = [0, 1, 2, 3];

  /** @typedef {{ target: string, text: string, note: string, rank: number }} Match */

  /** @param {string} op So that Conv2D finds CONV_2D too. */
  const plain = (op) => op.toLowerCase().replaceAll("_", "");

  /** @param {ModelData} data @param {string} query @returns {Match[]} */
  function nodeMatches(data, query) {
    const [wanted, words] = [query.toLowerCase(), query.split(/\s+/)];
    /** @type {Map<string, ((text: string) => boolean) | undefined>} For each op named, a test of the other words. */
    const ofOp = new Map(
      words.map((word) => [plain(word), reportgen.search.matcher(words.filter((other) => other !== word).join(" "))]),
    );
    const matches = reportgen.search.matcher(query);
    return data.rows("node").flatMap(({ id, cells: { name, op, index } }) => {
      const names = [`${name}`, `${op} ${name}`, `${op} ${index}`, `node ${index}`];
      let rank = CONTAINING;
      if (plain(`${op}`) === plain(query)) rank = OF_THE_OP;
      else if (names.some((text) => text.toLowerCase() === wanted)) rank = NAMED;
      else if (ofOp.get(plain(`${op}`))?.(`${name}`.replaceAll(`${op}`, ""))) rank = WITH_THE_OP;
      else if (!matches(`${op} ${name}`)) return [];
      return { target: id, text: `${name || op}`, note: `node ${index}, ${op}`, rank };
    });
  }

  /** @param {ModelData} data @param {string} query @returns {Match[]} */
  function tensorMatches(data, query) {
    const { tensorsGoByIndex } = data.stored;
    const matches = reportgen.search.matcher(query);
    const wanted = query.toLowerCase().replace(/^(#|tensor )(?=\d+$)/, "");
    return data.rows("tensor").flatMap(({ id, cells: { name, index, dtype, shape } }) => {
      // A tensor that is named after its node would only repeat it, unless it is asked for as one.
      const own = tensorsGoByIndex || /:\d+$/.test(`${name}`) ? `${name}` : `${name}:0`;
      const isNamed = [own, `${index}`, `${index} ${name}`].some((text) => text.toLowerCase() === wanted);
      if (!isNamed && !((tensorsGoByIndex || query.includes(":")) && matches(own))) return [];
      return { target: id, text: own, note: `tensor ${index}, ${dtype} ${shape}`, rank: isNamed ? NAMED : CONTAINING };
    });
  }

  /** @param {Drawings} drawings @param {string} query @returns {Match[]} */
  function groupMatches(drawings, query) {
    const matches = reportgen.search.matcher(query);
    return [...drawings.graphOfKey.keys()].flatMap((key) => {
      const box = drawings.group(key)?.box;
      if (!box || !matches(`${box.title} ${box.name}`)) return [];
      return { target: `block=${key}`, text: `${box.title} ${box.name}`.trim(), note: "group", rank: CONTAINING };
    });
  }

  /** @param {Drawings} drawings @param {Match} match The network comes before what it does not use. */
  function located(drawings, match) {
    const place = drawings.place(match.target);
    const graph = drawings.graph(place?.graph ?? -1);
    const [outermost = place?.box] = graph?.around(place?.box) ?? [];
    const isAside = Boolean(outermost?.level?.isAside);
    const notes = [match.note];
    if (isAside && outermost !== place?.box) notes.push(`${outermost?.title}`);
    if (place && place.graph !== drawings.stored.home) notes.push(`in ${drawings.data.graphs[place.graph].name}`);
    const distance = !graph ? 3 : isAside ? 2 : graph.index === drawings.stored.home ? 0 : 1;
    return { ...match, note: notes.join(", "), distance };
  }

  /** @param {Drawings} drawings @param {string} query @param {LinkTo} linkTo @returns {Hit[]} */
  function searchModel(drawings, query, linkTo) {
    const { data } = drawings;
    return [...nodeMatches(data, query), ...groupMatches(drawings, query), ...tensorMatches(data, query)]
      .map((match) => located(drawings, match))
      .sort((one, other) => one.rank - other.rank || one.distance - other.distance)
      .map(({ target, text, note, rank }) => ({
        // Only the few that are listed need an address.
        get href() {
          return linkTo(target);
        },
        text,
        note,
        isExact: rank === NAMED,
      }));
  }

  return searchModel;
})();

// What stands around the drawing: breadcrumbs, the colour menu, the legend, the caption and the panel.
"use strict";

reportgen.Bars = (() => {
  const { element, find, addCopyButtons } = reportgen.core;

  return class Bars {
    /** @param {HTMLElement} root @param {string} page @param {Drawings} drawings @param {LinkTo} linkTo */
    constructor(root, page, drawings, linkTo) {
      this.root = root;
      this.page = page;
      this.drawings = drawings;
      this.linkTo = linkTo;
      this.panel = find(root, ".panel", HTMLElement);
      this.menu = find(root, "select", HTMLSelectElement);
      const { colourings } = drawings.stored;
      this.menu.replaceChildren(...colourings.map(({ key, title }) => new Option(`Colour by ${title}`, key)));
    }

    /** @param {State} state @param {() => void} onClose */
    show(state, onClose) {
      const { graph, box } = state.place;
      this.menu.value = state.colouring.key;
      const crumbs = this.crumbs(state).map(([text, target]) => element("a", { href: this.linkTo(target) }, text));
      const trail = find(this.root, ".crumbs", HTMLElement);
      trail.replaceChildren(...crumbs);
      trail.scrollLeft = trail.scrollWidth;
      find(this.root, ".spoken", HTMLElement).textContent = box ? `${box.title} ${box.name}` : "";
      this.root.parentElement?.querySelector(".caption")?.replaceChildren(this.caption(graph));
      this.showLegend(state.colouring);
      this.showPanel(state.place, onClose);
    }

    /** @param {number} graph */
    caption(graph) {
      return this.drawings.stored.graphs[graph]?.caption ?? "";
    }

    /**
     * Each caller leads back to its call, so that going up keeps one's place.
     * @param {State} state
     * @returns {[text: string, target: string][]}
     */
    crumbs({ place: { graph, box }, calls }) {
      const { graphs } = this.drawings.data;
      const groups = [...(this.drawings.graph(graph)?.around(box) ?? []), ...(box?.level ? [box] : [])];
      /** @type {(text: string, target: string) => [string, string]} */
      const crumb = (text, target) => [text, target];
      return [
        ...calls.map(([caller, node]) => crumb(graphs[caller].name, `node-${caller}-${node}`)),
        crumb(graphs[graph].name, `graph-${graph}`),
        ...groups.map((group) => crumb(group.title, group.target)),
      ];
    }

    /** @param {Colouring} colouring */
    swatches(colouring) {
      return [...colouring.legend, ...this.drawings.stored.outlines];
    }

    /** @param {Colouring} colouring */
    showLegend(colouring) {
      const swatches = this.swatches(colouring).map(([label, colour]) => {
        const sample = element("i");
        sample.style.background = colour;
        return element("span", {}, sample, label);
      });
      find(this.root, "p.legend", HTMLElement).replaceChildren(...swatches, colouring.note);
    }

    /** @param {Place} place @param {() => void} onClose */
    showPanel(place, onClose) {
      const { graph, item } = place;
      const hadFocus = this.panel.contains(document.activeElement);
      this.panel.hidden = !item && Boolean(this.drawings.graph(graph));
      this.panel.replaceChildren();
      if (hadFocus) find(this.root, ".canvas", HTMLElement).focus({ preventScroll: true });
      if (this.panel.hidden) return;
      const panel = new reportgen.Panel(this.drawings.data, graph, this.page, this.linkTo);
      const close = element("button", { type: "button", className: "close", ariaLabel: "Close the details" }, "×");
      close.onclick = onClose;
      const content = item ? panel.describe(item, this.remarks(place)) : panel.allNodes();
      this.panel.append(element("div", {}, item && close, content));
      addCopyButtons(this.panel);
    }

    /** @param {Place} place @returns {[string, string][]} */
    remarks({ graph, box, item }) {
      if (!box || item?.kind !== "node") return [];
      return this.drawings.stored.colourings.flatMap((colouring) => {
        const [, , detail] = this.drawings.mark(colouring, graph, box);
        return detail ? [[colouring.title, detail]] : [];
      });
    }

    /** @param {State} state @param {Scene} scene @param {SVGSVGElement} drawing */
    save({ place: { graph, box }, colouring }, scene, drawing) {
      const { graphs } = this.drawings.data;
      const model = this.root.closest("main")?.dataset.title ?? "";
      const group = box?.level ? box : box?.parent;
      const headings = [model, graphs.length > 1 ? graphs[graph].name : "", `Colour by ${colouring.title}`].filter(
        Boolean,
      );
      const legend = { headings, swatches: this.swatches(colouring), notes: [colouring.note, this.caption(graph)] };
      const words = [graphs.length > 1 ? graphs[graph].name : "graph", group?.title ?? "", `by ${colouring.key}`];
      const name = words.join(" ").match(/[\p{L}\p{N}]+/gu) ?? [];
      const file = reportgen.svgFile(drawing, scene, legend);
      reportgen.core.save(reportgen.core.fileName(this.root, `${name.join("-").slice(-100)}.svg`), file);
    }
  };
})();

// Puts a state's graph in the frame: its scene, painted, and the camera on it.
"use strict";

reportgen.Stage = class {
  /** @type {Scene | undefined} */
  scene;
  /** @type {InstanceType<typeof reportgen.Steps> | undefined} */
  steps;
  /** What the scene was made for. */
  shown = "";

  /**
   * @param {HTMLElement} root
   * @param {Drawings} drawings
   * @param {() => void} onMoved
   * @param {(box?: Box) => void} onPick
   */
  constructor(root, drawings, onMoved, onPick) {
    const { find } = reportgen.core;
    this.drawings = drawings;
    this.frame = find(root, ".canvas", HTMLElement);
    this.painter = new reportgen.Painter(drawings);
    /** @type {Camera} */
    this.camera = new reportgen.Camera(this.frame, find(root, ".panel", HTMLElement), (view) => this.look(view));
    this.minimap = new reportgen.Minimap(find(root, ".minimap", HTMLCanvasElement), this.camera, onMoved);
    new reportgen.Gestures(this.camera, onMoved, (event) => {
      const box = this.painter.boxAt(event);
      // The second half of a double click would undo the first.
      if (event.detail < 2 || box?.kind === "node") onPick(box);
    });
    this.frame.classList.add("live");
    new ResizeObserver(() => this.resize()).observe(this.frame);
  }

  resize() {
    if (!this.frame.isConnected) return;
    this.camera.measure();
    this.minimap.measure();
    this.camera.moveTo(this.camera.position);
  }

  /** @param {Area} view */
  look(view) {
    this.painter.svg.setAttribute("viewBox", `${view.x} ${view.y} ${view.width} ${view.height}`);
    this.minimap.draw(this.scene?.placed.values() ?? [], view);
  }

  /** @param {Box} [box] */
  placed(box) {
    return box && this.scene?.placed.get(box);
  }

  /**
   * With an anchor, the camera follows that box, so that it stays in place while the rest moves around it.
   * @param {State} state
   * @param {Box} [anchor]
   */
  show(state, anchor) {
    this.camera.measure();
    const before = this.placed(anchor);
    this.compose(state);
    if (this.scene) {
      this.painter.colour(this.scene, state.colouring);
      this.painter.select(this.scene, state.place);
    }
    const [after, chosen] = [this.placed(anchor), this.placed(state.place.box)];
    if (!before || !after) return this.camera.moveTo(state.position ?? this.camera.opening(chosen));
    const { x, y, scale } = this.camera.position;
    const sideways = after.x + after.width / 2 - before.x - before.width / 2;
    const kept = { x: x + sideways, y: y + after.y - before.y, scale };
    this.camera.moveTo(chosen ? this.camera.revealing(kept, chosen) : kept);
  }

  /** @param {State} state */
  compose({ place, open }) {
    const wanted = `${place.graph} ${[...open].sort()}`;
    if (wanted === this.shown) return;
    this.shown = wanted;
    const graph = this.drawings.graph(place.graph);
    this.scene = graph && reportgen.layout.sceneOf(graph, open);
    this.steps = this.scene && new reportgen.Steps(this.scene);
    if (!this.scene) {
      this.frame.replaceChildren(reportgen.core.element("p", { className: "note" }, this.drawings.stored.absence));
      return;
    }
    this.camera.drawing = this.scene;
    this.painter.paint(this.scene);
    if (!this.frame.contains(this.painter.svg)) this.frame.replaceChildren(this.painter.svg);
  }

  /** @param {Place} place The camera's position, unless the place implies it. */
  positionFor(place) {
    const { camera } = this;
    const isImplied = !this.scene || camera.isSame(camera.position, camera.opening(this.placed(place.box)));
    return isImplied ? undefined : camera.position;
  }
};

// A viewer with its data: its state, what changes that, and the history.
"use strict";

reportgen.Session = (() => {
  const { address } = reportgen.core;
  // Browsers limit how often the address may change.
  const SETTLING_MS = 150;

  return class Session {
    settling = 0;

    /** @param {HTMLElement} root @param {string} page @param {ModelData} data */
    constructor(root, page, data) {
      this.root = root;
      this.page = page;
      this.drawings = new reportgen.Drawings(data);
      this.addresses = new reportgen.Addresses(this.drawings);
      this.start = /** @type {State} */ (this.addresses.read("graph"));
      this.state = this.start;
      this.bars = new reportgen.Bars(root, page, this.drawings, this.linkTo);
      /** @type {Stage} */
      this.stage = new reportgen.Stage(root, this.drawings, this.moved, (box) => this.pick(box));
    }

    /** @type {LinkTo} */
    linkTo = (target, call) =>
      address(this.page, this.addresses.write(this.addresses.moved(this.state, target, call) ?? this.state));

    /** @param {State} state @param {Box} [anchor] */
    show(state, anchor) {
      clearTimeout(this.settling);
      this.settling = 0;
      this.state = state;
      this.bars.show(state, () => this.deselect());
      this.stage.show(state, anchor);
    }

    /** @param {"pushState" | "replaceState"} how */
    record(how) {
      clearTimeout(this.settling);
      this.settling = 0;
      const fragment = this.addresses.write({ ...this.state, position: this.stage.positionFor(this.state.place) });
      if (this.root.isConnected) history[how](null, "", address(this.page, fragment).replace(/^[^#]*/, ""));
    }

    /** The reader has moved the camera. */
    moved = () => {
      clearTimeout(this.settling);
      this.settling = setTimeout(() => this.record("replaceState"), SETTLING_MS);
    };

    /**
     * Selecting is no step in the history, or Back would take all day. Anything else is.
     * @param {State | undefined} state
     * @param {Box} [anchor]
     */
    change(state, anchor) {
      if (!state) return;
      const { place, open, colouring } = this.state;
      const isSameView =
        state.place.graph === place.graph && state.colouring === colouring && state.open.size === open.size;
      if (this.settling) this.record("replaceState");
      this.show(state, anchor);
      this.record(isSameView ? "replaceState" : "pushState");
    }

    /** Any box will do to keep the camera still while none moves. */
    get still() {
      return this.stage.steps?.closed[0]?.box;
    }

    /** @param {Box} [box] */
    select(box) {
      if (box) this.change(this.addresses.moved(this.state, box.target), box);
    }

    deselect() {
      this.change({ ...this.state, place: { graph: this.state.place.graph }, position: undefined }, this.still);
    }

    /** @param {Box} [box] A second click on a call goes into it. */
    pick(box) {
      if (!box) this.deselect();
      else if (box.level || (box === this.state.place.box && this.callee() !== undefined)) this.enter(box);
      else this.select(box);
    }

    /** The largest of the graphs that the selected node calls: a loop's body, rather than its condition. */
    callee() {
      const { graph, item } = this.state.place;
      const { data } = this.drawings;
      const callees = item?.kind === "node" ? data.node(graph, item.index).calls.map(([, callee]) => callee) : [];
      return callees.sort((one, other) => data.graphs[other].counts.node - data.graphs[one].counts.node).at(0);
    }

    /** Opens or closes a group, or goes into a call. */
    enter(box = this.state.place.box) {
      const callee = this.callee();
      if (box?.level && this.state.open.has(box.level.key)) this.close(box);
      else if (box?.level) this.change(this.addresses.moved(this.state, `block=${box.level.key}`), box);
      else if (callee !== undefined)
        this.change(this.addresses.moved(this.state, `graph-${callee}`, this.state.place.item?.index));
    }

    /** @param {Box} group */
    close(group) {
      const state = this.addresses.moved(this.state, group.target);
      if (state && group.level) this.addresses.shut(state.open, group.level.key);
      this.change(state, group);
    }

    /** Closes the group around the selection, or goes back to the call. */
    leave() {
      const { box } = this.state.place;
      const group = this.stage.placed(box)?.isOpen ? box : box?.parent;
      const call = this.state.calls.at(-1);
      if (group) this.close(group);
      else if (call) this.change(this.addresses.moved(this.state, `node-${call.join("-")}`));
    }

    openAll() {
      const graph = this.stage.scene?.graph;
      if (!graph) return;
      const open = new Set([...this.state.open, ...graph.keysOf(graph.stored.mostOpen)]);
      this.change({ ...this.state, open, position: undefined }, this.state.place.box);
    }

    closeAll() {
      const { graph } = this.state.place;
      const open = new Set([...this.state.open].filter((key) => this.drawings.graphOfKey.get(key) !== graph));
      this.change({ ...this.state, place: { graph }, open, position: undefined });
    }

    /** @param {string} key */
    colourBy(key) {
      const colouring = this.drawings.stored.colourings.find((each) => each.key === key) ?? this.state.colouring;
      this.change({ ...this.state, colouring, position: this.stage.camera.position });
    }

    /** @param {"along" | "across" | "next"} way @param {number} direction */
    step(way, direction) {
      this.select(this.stage.steps?.[way](this.stage.placed(this.state.place.box), direction)?.box);
    }

    save() {
      if (this.stage.scene) this.bars.save(this.state, this.stage.scene, this.stage.painter.svg);
    }
  };
})();

// A model's nodes and tensors, for the tables and the viewer.
"use strict";

/** @typedef {"node" | "tensor"} ItemKind */
/**
 * A pick counts from 1, and 0 is the next new value.
 * @typedef {Column & { values: Cell[], picks: number[] }} StoredColumn
 */
/**
 * @typedef {object} StoredNodes
 * @property {number[][]} inputs As steps, like the outputs.
 * @property {number[][]} outputs
 * @property {Record<number, number[] | undefined>} controls
 * @property {number[]} hosts How far on the node is that each is folded into.
 * @property {number[]} descriptions
 */
/**
 * What render/html/viewer_data.py writes.
 * @typedef {object} StoredModel
 * @property {Record<ItemKind, StoredColumn[]>} tables
 * @property {string[]} scales In the column of scales, a cell's details are the number of one of these.
 * @property {StoredDrawings} drawn
 * @property {boolean} tensorsGoByIndex
 * @property {boolean} nodesHaveNames
 * @property {{ tensors: number[], advice: string }} probe
 * @property {{ name: string, tensorCount: number, nodes: StoredNodes }[]} graphs
 * @property {{ roles: string[], options: [string, string][], calls: [string, number][] }[]} descriptions
 */

reportgen.ModelData = class {
  /** @param {StoredModel} stored */
  constructor(stored) {
    this.stored = stored;
    /** @param {Cell} cell @returns {Cell} */
    const withScales = (cell) => (Array.isArray(cell) && cell[2] ? [cell[0], cell[1], stored.scales[+cell[2]]] : cell);
    /** @param {StoredColumn} column */
    const unpack = ({ key, values, picks }) => {
      let seen = 0;
      const whole = key === "scale" ? values.map(withScales) : values;
      return { key, cells: picks.map((pick) => whole[pick ? pick - 1 : seen++]) };
    };
    this.columns = { node: stored.tables.node.map(unpack), tensor: stored.tables.tensor.map(unpack) };
    const next = { node: 0, tensor: 0 };
    this.graphs = stored.graphs.map((graph) => {
      const starts = { ...next };
      const counts = { node: graph.nodes.inputs.length, tensor: graph.tensorCount };
      next.node += counts.node;
      next.tensor += counts.tensor;
      const [inputs, outputs] = [graph.nodes.inputs, graph.nodes.outputs].map(reportgen.core.unstepped);
      return { ...graph, nodes: { ...graph.nodes, inputs, outputs }, starts, counts };
    });
    // The name is the first column. A tensor that has none there has its node's.
    this.names = { node: this.columns.node[0].cells, tensor: this.columns.tensor[0].cells };
    for (const { nodes, starts } of this.graphs) {
      nodes.outputs.forEach(([first], index) => {
        if (first >= 0) this.names.tensor[starts.tensor + first] ??= this.names.node[starts.node + index];
      });
    }
    /** @type {Partial<Record<ItemKind, Row[]>>} */
    this.allRows = {};
    /** @type {Map<number, { producers: number[], consumers: number[] }[]>} */
    this.allEnds = new Map();
  }

  /** @param {ItemKind} kind @param {number} graph @param {number} index */
  has(kind, graph, index) {
    return index < this.graphs[graph]?.counts[kind];
  }

  /**
   * By their columns' keys.
   * @param {ItemKind} kind
   * @param {number} graph
   * @param {number} index
   */
  cells(kind, graph, index) {
    const row = this.graphs[graph].starts[kind] + index;
    /** @type {Record<string, Cell>} */
    const cells = { index };
    for (const column of this.columns[kind]) cells[column.key] = column.cells[row];
    if (kind === "node") cells.inputs = this.inputNames(graph, index).join(", ");
    return cells;
  }

  /** @param {number} graph @param {number} index */
  inputNames(graph, index) {
    const { nodes, starts } = this.graphs[graph];
    if (this.stored.tensorsGoByIndex) return nodes.inputs[index].map((tensor) => (tensor < 0 ? "–" : tensor));
    const controls = (nodes.controls[index] ?? []).map((node) => `^${this.names.node[starts.node + node]}`);
    return [...nodes.inputs[index].map((tensor) => this.names.tensor[starts.tensor + tensor]), ...controls];
  }

  /** @param {ItemKind} kind */
  rows(kind) {
    this.allRows[kind] ??= this.graphs.flatMap(({ counts }, graph) =>
      Array.from({ length: counts[kind] }, (_, index) => ({
        id: `${kind}-${graph}-${index}`,
        cells: this.cells(kind, graph, index),
      })),
    );
    return this.allRows[kind];
  }

  /** @param {number} graph @param {number} index */
  node(graph, index) {
    const { inputs, outputs, controls, hosts, descriptions } = this.graphs[graph].nodes;
    const edges = { inputs: inputs[index], outputs: outputs[index], controls: controls[index] ?? [] };
    return { ...edges, host: index + hosts[index], ...this.stored.descriptions[descriptions[index]] };
  }

  /** @param {number} graph @param {number} tensor */
  ends(graph, tensor) {
    const found = this.allEnds.get(graph) ?? this.findEnds(graph);
    this.allEnds.set(graph, found);
    return found[tensor];
  }

  /** @param {number} graph */
  findEnds(graph) {
    const { nodes, tensorCount } = this.graphs[graph];
    /** @type {{ producers: number[], consumers: number[] }[]} */
    const found = Array.from({ length: tensorCount }, () => ({ producers: [], consumers: [] }));
    nodes.inputs.forEach((inputs, index) => {
      for (const tensor of inputs) if (found[tensor]?.consumers.at(-1) !== index) found[tensor]?.consumers.push(index);
      for (const tensor of nodes.outputs[index]) found[tensor].producers.push(index);
    });
    return found;
  }
};

// The camera: which part of a drawing is in the frame. It knows areas, not boxes or models.
"use strict";

/** @typedef {{ x: number, y: number, scale: number }} Position The point in the middle of the frame, and the zoom. */

reportgen.Camera = (() => {
  const MAX_SCALE = 3;
  const READABLE_SCALE = 0.8;
  const SMALLEST_REVEALING_SCALE = 0.6;
  const MARGIN = 28;

  /** @param {number} value @param {number} low @param {number} high */
  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

  /**
   * How far to move a window along one axis so that it holds a stretch. Of one too long, it shows the part nearest.
   * @param {number} start @param {number} length @param {number} from @param {number} room
   */
  function shiftToShow(start, length, from, room) {
    const [toStart, toEnd] = [start - from, start + length - from - room];
    return clamp(0, Math.min(toStart, toEnd), Math.max(toStart, toEnd));
  }

  return class Camera {
    /** @type {Position} */
    position = { x: 0, y: 0, scale: 1 };
    drawing = { width: 1, height: 1 };
    size = { width: 1, height: 1 };
    /** The part of the frame, from its top left, that the panel leaves free. */
    free = { width: 1, height: 1 };

    /** @param {HTMLElement} frame @param {HTMLElement} panel @param {(view: Area) => void} onMove */
    constructor(frame, panel, onMove) {
      this.frame = frame;
      this.panel = panel;
      this.onMove = onMove;
    }

    /** Kept, because asking for a size after a change makes the browser lay the drawing out twice. */
    measure() {
      const [width, height] = [this.frame.clientWidth || 1, this.frame.clientHeight || 1];
      const { offsetWidth, offsetHeight } = this.panel;
      this.size = { width, height };
      this.free =
        offsetWidth < width ? { width: width - offsetWidth, height } : { width, height: height - offsetHeight };
    }

    /** @param {Position} position @returns {Area} */
    viewFrom({ x, y, scale }) {
      const [width, height] = [this.size.width / scale, this.size.height / scale];
      return { x: x - width / 2, y: y - height / 2, width, height };
    }

    /** @param {Position} position Some of the drawing always stays in view. */
    moveTo({ x, y, scale: wanted }) {
      const scale = clamp(wanted, Math.min(this.fitted().scale, 0.3), MAX_SCALE);
      const { width, height } = this.viewFrom({ x, y, scale });
      this.position = {
        x: clamp(x, -0.45 * width, this.drawing.width + 0.45 * width),
        y: clamp(y, -0.45 * height, this.drawing.height + 0.45 * height),
        scale,
      };
      this.onMove(this.viewFrom(this.position));
    }

    /** @param {number} dx @param {number} dy In pixels of the frame. */
    pan(dx, dy) {
      const { x, y, scale } = this.position;
      this.moveTo({ x: x + dx / scale, y: y + dy / scale, scale });
    }

    /** @param {number} factor Keeps the point at (left, top) of the frame in place. */
    zoom(factor, left = this.size.width / 2, top = this.size.height / 2) {
      const { x, y, scale } = this.position;
      const next = clamp(scale * factor, Math.min(this.fitted().scale, 0.3), MAX_SCALE);
      const change = 1 / scale - 1 / next;
      const [dx, dy] = [left - this.size.width / 2, top - this.size.height / 2];
      this.moveTo({ x: x + dx * change, y: y + dy * change, scale: next });
    }

    /** @returns {Position} */
    fitted() {
      const { width, height } = this.drawing;
      return { x: width / 2, y: height / 2, scale: Math.min(this.size.width / width, this.size.height / height, 1) };
    }

    /**
     * Where an address without a position leads: the whole drawing or its top, unless that hides what is chosen.
     * @param {Area} [chosen]
     * @returns {Position}
     */
    opening(chosen) {
      const whole = this.fitted();
      const scale = clamp(this.size.width / this.drawing.width, READABLE_SCALE, 1);
      const start = whole.scale >= READABLE_SCALE ? whole : { x: whole.x, y: this.size.height / 2 / scale, scale };
      if (!chosen) return start;
      const near = this.revealing(start, chosen);
      if (this.isSame(near, start)) return start;
      const [across, down] = [this.free.width / near.scale, this.free.height / near.scale];
      const above = Math.max((down - chosen.height) / 2, MARGIN);
      const view = this.viewFrom(near);
      const x = chosen.x + (chosen.width - across + view.width) / 2;
      return { x, y: Math.max(chosen.y - above, 0) + view.height / 2, scale: near.scale };
    }

    /**
     * The least move from a position that shows an area, or as much of it as can be read.
     * @param {Position} position
     * @param {Area} area
     * @returns {Position}
     */
    revealing(position, area) {
      const [width, height] = [area.width + MARGIN, area.height + MARGIN];
      const scale = Math.max(Math.min(position.scale, this.free.width / width), SMALLEST_REVEALING_SCALE);
      const view = this.viewFrom({ ...position, scale });
      const [across, down] = [this.free.width / scale, this.free.height / scale];
      const middle = area.x + area.width / 2;
      const shown = Math.min(width, across);
      return {
        x: position.x + shiftToShow(middle - shown / 2, shown, view.x, across),
        y: position.y + shiftToShow(area.y - MARGIN / 2, Math.min(height, down), view.y, down),
        scale,
      };
    }

    /** @param {Position} one @param {Position} other */
    isSame(one, other) {
      return Math.hypot(one.x - other.x, one.y - other.y) < 1 && Math.abs(one.scale / other.scale - 1) < 0.005;
    }
  };
})();
