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
