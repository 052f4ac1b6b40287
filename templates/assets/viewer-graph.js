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
