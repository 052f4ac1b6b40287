// A model's nodes and tensors, for the tables and the viewer.
"use strict";

/** @typedef {"node" | "tensor"} ItemKind */
/** @typedef {[inputs: number[], outputs: number[], controls: number[], description: number,
 *   host: number | null]} StoredNode */
/**
 * What render/html/viewer_data.py writes. A table's rows hold positions in `cells`.
 * @typedef {object} StoredModel
 * @property {Record<ItemKind, { columns: Column[], rows: number[][] }>} tables
 * @property {Cell[]} cells
 * @property {StoredDrawings} drawn
 * @property {boolean} tensorsGoByIndex
 * @property {boolean} nodesHaveNames
 * @property {{ tensors: number[], advice: string }} probe
 * @property {{ name: string, tensorCount: number, nodes: StoredNode[] }[]} graphs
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
    const [inputs, outputs, controls, description, host] = this.graphs[graph].nodes[index];
    return { inputs, outputs, controls, host: host ?? index, ...this.stored.descriptions[description] };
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
    nodes.forEach(([inputs, outputs], index) => {
      for (const tensor of inputs) if (found[tensor]?.consumers.at(-1) !== index) found[tensor]?.consumers.push(index);
      for (const tensor of outputs) found[tensor].producers.push(index);
    });
    return found;
  }
};
