// The panel that describes one node or tensor, or a graph that is not drawn.
"use strict";

reportgen.Panel = (() => {
  const { element, cellContent, copyButton, withCommas, address } = reportgen.core;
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
    const rows = (from = 0, to = items.length) =>
      items.slice(from, to).map((item, at) => element("li", {}, show(item, from + at)));
    const shown = element("ul", { className: "plain" }, rows(0, MOST_LINKS));
    const more = element("button", { type: "button" }, `Show all ${withCommas(items.length)}`);
    more.onclick = () => {
      for (const row of rows(MOST_LINKS)) shown.append(row);
      shown.children[MOST_LINKS].querySelector("a")?.focus();
      more.remove();
    };
    return [...section(title, shown), items.length > MOST_LINKS && more];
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
    /** @param {ModelData} data @param {number} graph @param {string} page @param {LinkTo} linkTo */
    constructor(data, graph, page, linkTo) {
      this.page = page;
      this.data = data;
      this.graph = graph;
      this.linkTo = linkTo;
    }

    /** @param {Item} item @param {[string, string][]} remarks What the colourings say of it, under their titles. */
    describe({ kind, index }, remarks) {
      const said = remarks.flatMap(([title, text]) => section(title, element("p", {}, text)));
      return [this.head(kind, index), said, ...(kind === "node" ? this.node(index) : this.tensor(index))];
    }

    allNodes() {
      const { name, nodes } = this.data.graphs[this.graph];
      return [element("h3", {}, name), list("Nodes", nodes.inputs, (_, index) => this.nodeLink(index))];
    }

    /** @param {string} target @param {Content} content @param {number} [call] The node that leads to another graph. */
    link(target, content, call) {
      return element("a", { href: this.linkTo(target, call) }, content);
    }

    /** @param {ItemKind} kind @param {number} index */
    head(kind, index) {
      const cells = this.data.cells(kind, this.graph, index);
      const target = `${kind}-${this.graph}-${index}`;
      const copier = copyButton(new URL(this.linkTo(target), location.href).href, "Copy a link to this");
      const toRow = element("a", { href: address(this.page, `row-${target}`) }, "Show in the table");
      const columns = this.data.stored.tables[kind];
      const facts = columns.filter(({ key }) => !SHOWN_ELSEWHERE.has(key) && cells[key] !== "");
      return [
        element("h3", {}, kind === "node" ? String(cells.op) : `Tensor ${index}`),
        element("div", {}, element("span", { className: "name" }, String(cells.name))),
        element("p", { className: "note" }, toRow, " · Link", copier),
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
          this.link(`graph-${graph}`, this.data.graphs[graph].name, index),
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
      return this.link(target, `${op} ${name}`);
    }

    /** @param {number} index @param {string} role @param {"producers" | "consumers"} side */
    operand(index, role, side) {
      if (index < 0) return [element("b", {}, role), " omitted"];
      const cells = this.data.cells("tensor", this.graph, index);
      const label = this.data.stored.tensorsGoByIndex ? `${index} ${cells.name}` : String(cells.name);
      const neighbours = this.data.ends(this.graph, index)[side];
      const direction = side === "producers" ? "from " : "to ";
      const lines = [
        this.link(`tensor-${this.graph}-${index}`, label),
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
