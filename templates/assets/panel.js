// A model's data for the viewer, and the panel that describes one node or tensor.
"use strict";

/** @typedef {"node" | "tensor"} ItemKind */
/** @typedef {[inputs: number[], outputs: number[], controls: number[], description: number, host: number,
 *   view: number | null]} StoredNode */
/**
 * What render/html/viewer_data.py writes. A table's rows hold positions in `cells`.
 * @typedef {object} StoredModel
 * @property {Record<ItemKind, { columns: Column[], rows: number[][] }>} tables
 * @property {Cell[]} cells
 * @property {{ title: string, parent: number | null, graph: number, file: string, caption: string }[]} views
 * @property {boolean} tensorsGoByIndex
 * @property {boolean} nodesHaveNames
 * @property {{ tensors: number[], advice: string }} probe
 * @property {{ name: string, view: number | null, tensorCount: number, nodes: StoredNode[] }[]} graphs
 * @property {{ roles: string[], options: [string, string][], calls: [string, number][] }[]} descriptions
 */

reportgen.ModelData = class {
  /** @param {StoredModel} stored */
  constructor(stored) {
    this.stored = stored;
    const next = { node: 0, tensor: 0 };
    this.graphs = stored.graphs.map((graph) => {
      const starts = { ...next };
      const counts = { node: graph.nodes.length, tensor: graph.tensorCount };
      next.node += counts.node;
      next.tensor += counts.tensor;
      return { ...graph, starts, counts };
    });
    /** @type {Partial<Record<ItemKind, Row[]>>} */
    this.allRows = {};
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
    const { columns, rows } = this.stored.tables[kind];
    const row = rows[this.graphs[graph].starts[kind] + index];
    /** @type {Record<string, Cell>} */
    const cells = { index };
    for (let at = 0; at < columns.length; at++) cells[columns[at].key] = this.stored.cells[row[at]];
    return cells;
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
    const [inputs, outputs, controls, description, host, view] = this.graphs[graph].nodes[index];
    return { inputs, outputs, controls, host, view, ...this.stored.descriptions[description] };
  }

  /**
   * A scan takes a millisecond even for 50,000 nodes, which is less than building an index.
   * @param {number} graph @param {number} tensor
   */
  ends(graph, tensor) {
    /** @type {{ producers: number[], consumers: number[] }} */
    const found = { producers: [], consumers: [] };
    this.graphs[graph].nodes.forEach(([inputs, outputs], index) => {
      if (inputs.includes(tensor)) found.consumers.push(index);
      if (outputs.includes(tensor)) found.producers.push(index);
    });
    return found;
  }
};

reportgen.Panel = (() => {
  const { element, cellContent, copyButton } = reportgen.core;
  const MOST_LINKS = 60;
  const MOST_NEIGHBOURS = 6;
  const SHOWN_ELSEWHERE = new Set(["name", "op", "inputs", "options", "output_shape"]);

  /** @param {string} title @param {Node} content */
  const section = (title, content) => [element("h4", {}, title), content];

  /** @param {[string, Cell][]} pairs */
  function factList(pairs) {
    const items = pairs.map(([term, cell]) => [element("dt", {}, term), element("dd", {}, cellContent(cell))]);
    return element("dl", { className: "facts" }, items);
  }

  /** @template Item @param {string} title @param {Item[]} items @param {(item: Item, at: number) => Content} show */
  function list(title, items, show) {
    if (!items.length) return [];
    const shown = items.slice(0, MOST_LINKS).map((item, at) => element("li", {}, show(item, at)));
    const hidden = items.length - shown.length;
    if (hidden) shown.push(element("li", { className: "note" }, `and ${hidden} more`));
    return section(title, element("ul", { className: "plain" }, shown));
  }

  /** @param {Cell} cell */
  function brief(cell) {
    const [text] = Array.isArray(cell) ? cell : [String(cell)];
    return text;
  }

  /** @param {Record<string, Cell>} tensor */
  function valueLines({ scale, zero_point: zeroPoint, range, contents }) {
    const lines = [];
    if (scale) {
      const [, , details] = Array.isArray(scale) ? scale : [];
      // A summary of several scales says what they are.
      lines.push(`${details ? "" : "scale "}${brief(scale)}${zeroPoint ? `, zero point ${brief(zeroPoint)}` : ""}`);
    }
    if (range) lines.push(`range ${brief(range)}`);
    if (contents) lines.push(brief(contents));
    return lines;
  }

  /** Describes the nodes and tensors of one graph. */
  class Panel {
    /** @param {ModelData} data @param {number} graph @param {(target: string) => string} linkTo */
    constructor(data, graph, linkTo) {
      this.data = data;
      this.graph = graph;
      this.linkTo = linkTo;
    }

    /** @param {ItemKind} kind @param {number} index */
    describe(kind, index) {
      return [this.head(kind, index), ...(kind === "node" ? this.node(index) : this.tensor(index))];
    }

    /** @param {string} target @param {Content} content */
    link(target, content) {
      return element("a", { href: this.linkTo(target) }, content);
    }

    /** @param {ItemKind} kind @param {number} index */
    head(kind, index) {
      const cells = this.data.cells(kind, this.graph, index);
      const target = `${kind}-${this.graph}-${index}`;
      const copier = copyButton(new URL(this.linkTo(target), location.href).href, "Copy a link to this");
      const { columns } = this.data.stored.tables[kind];
      const facts = columns.filter(({ key }) => !SHOWN_ELSEWHERE.has(key) && cells[key] !== "");
      return [
        element("h3", {}, kind === "node" ? String(cells.op) : `Tensor ${index}`),
        element("div", {}, element("span", { className: "name" }, String(cells.name))),
        element("p", { className: "note" }, this.link(`row-${target}`, "Show in the table"), " · Link", copier),
        factList(facts.map(({ key, heading }) => [heading, cells[key]])),
      ];
    }

    /** @param {number} index */
    tensor(index) {
      const { producers, consumers } = this.data.ends(this.graph, index);
      const { probe } = this.data.stored;
      const needsProbe = this.graph === 0 && probe.tensors.includes(index);
      return [
        needsProbe && element("p", {}, probe.advice.replace("{index}", String(index))),
        list("Producer", producers, (node) => this.nodeLink(node)),
        list("Consumers", consumers, (node) => this.nodeLink(node)),
      ];
    }

    /** @param {number} index */
    node(index) {
      const { host, calls, options, inputs, roles, controls, outputs } = this.data.node(this.graph, index);
      return [
        host !== index && element("p", {}, "Folded into ", this.nodeLink(host)),
        list("Calls", calls, ([role, graph]) => [
          `${role} `,
          this.link(`graph-${graph}`, this.data.graphs[graph].name),
        ]),
        options.length > 0 && section("Options", factList(options)),
        list("Inputs", inputs, (tensor, at) => this.operand(tensor, roles[at] ?? "input", "producers")),
        list("Waits for", controls, (node) => this.nodeLink(node)),
        list("Outputs", outputs, (tensor) => this.operand(tensor, "output", "consumers")),
      ];
    }

    /** @param {number} index */
    nodeLink(index) {
      const { op, name } = this.data.cells("node", this.graph, index);
      const target = `node-${this.graph}-${index}`;
      if (!this.data.stored.nodesHaveNames) return this.link(target, `${op} ${index}`);
      return this.link(target, element("span", { className: "long" }, `${op} ${name}`));
    }

    /** @param {number} index @param {string} role @param {"producers" | "consumers"} side */
    operand(index, role, side) {
      if (index < 0) return [element("b", {}, role), " omitted"];
      const cells = this.data.cells("tensor", this.graph, index);
      const label = this.data.stored.tensorsGoByIndex ? `${index} ${cells.name}` : String(cells.name);
      const neighbours = this.data.ends(this.graph, index)[side];
      const direction = side === "producers" ? "from " : "to ";
      const lines = [
        this.link(`tensor-${this.graph}-${index}`, element("span", { className: "long" }, label)),
        ...valueLines(cells),
        ...neighbours.slice(0, MOST_NEIGHBOURS).map((node) => [direction, this.nodeLink(node)]),
      ];
      if (neighbours.length > MOST_NEIGHBOURS) lines.push(`and ${neighbours.length - MOST_NEIGHBOURS} more`);
      const notes = lines.map((line) => element("div", { className: "note" }, line));
      return [element("b", {}, role), ` ${cells.dtype} ${cells.shape}`, ...notes];
    }
  }

  return Panel;
})();
