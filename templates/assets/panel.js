// A model's data for the viewer, and the panel that describes one node or tensor.
"use strict";
(() => {
  const { element, cellContent } = reportgen;
  const MOST_LINKS = 60;
  const [NAME, OP] = [1, 2];

  class ModelData {
    constructor(data) {
      Object.assign(this, data);
      const starts = { node: 0, tensor: 0 };
      for (const graph of this.graphs) {
        graph.starts = { ...starts };
        graph.counts = { node: graph.nodes.length, tensor: graph.tensorCount };
        for (const kind in starts) starts[kind] += graph.counts[kind];
      }
    }

    has(kind, graph, index) {
      return index < this.graphs[graph]?.counts[kind];
    }

    row(kind, graph, index) {
      return [index, ...this.tables[kind].rows[this.graphs[graph].starts[kind] + index].map((at) => this.cells[at])];
    }

    /** Every row with its address. */
    items(kind) {
      return (this.tables[kind].items ??= this.graphs.flatMap((graph, at) =>
        Array.from({ length: graph.counts[kind] }, (_, index) => ({ id: `${kind}-${at}-${index}`, cells: this.row(kind, at, index) })),
      ));
    }

    /** The cells of a row by their headings. */
    facts(kind, graph, index) {
      const row = this.row(kind, graph, index);
      return Object.fromEntries(this.tables[kind].columns.map(([heading], at) => [heading, row[at]]).filter(([, cell]) => cell !== ""));
    }

    node(graph, index) {
      const [inputs, outputs, controls, description, host, view] = this.graphs[graph].nodes[index];
      return { inputs, outputs, controls, host, view, ...this.descriptions[description] };
    }

    /** A scan takes a millisecond even for 50,000 nodes, which is less than building an index. */
    ends(graph, tensor) {
      const found = { producers: [], consumers: [] };
      this.graphs[graph].nodes.forEach((node, index) => {
        if (node[0].includes(tensor)) found.consumers.push(index);
        if (node[1].includes(tensor)) found.producers.push(index);
      });
      return found;
    }
  }

  function describe(data, kind, graph, index, linkTo) {
    const link = (target, ...content) => element("a", { href: linkTo(target) }, ...content);
    const section = (title, content) => [element("h4", {}, title), content];
    const factList = (pairs) =>
      element("dl", { className: "facts" }, pairs.map(([key, cell]) => [element("dt", {}, key), element("dd", {}, cellContent(cell))]));

    function list(title, items, show) {
      if (!items.length) return [];
      const rest = items.length > MOST_LINKS && element("li", { className: "note" }, `and ${items.length - MOST_LINKS} more`);
      return section(title, element("ul", { className: "plain" }, items.slice(0, MOST_LINKS).map((...item) => element("li", {}, show(...item))), rest));
    }

    function nodeLink(node) {
      const row = data.row("node", graph, node);
      return link(`node-${graph}-${node}`, data.isTflite ? `${row[OP]} ${node}` : element("span", { className: "long" }, `${row[OP]} ${row[NAME]}`));
    }

    function operand(tensor, role, side) {
      if (tensor < 0) return [element("b", {}, role), " omitted"];
      const facts = data.facts("tensor", graph, tensor);
      const brief = (cell) => (Array.isArray(cell) ? cell[0] : cell);
      const neighbours = data.ends(graph, tensor)[side];
      const lines = [
        link(`tensor-${graph}-${tensor}`, element("span", { className: "long" }, `${data.isTflite ? `${tensor} ` : ""}${facts.Name ?? ""}`)),
        facts.Scale && `${Array.isArray(facts.Scale) ? "" : "scale "}${brief(facts.Scale)}, zero point ${brief(facts["Zero point"])}`,
        facts.Range && `range ${brief(facts.Range)}`,
        facts.Contents,
        ...neighbours.slice(0, 6).map((node) => [side === "producers" ? "from " : "to ", nodeLink(node)]),
        neighbours.length > 6 && `and ${neighbours.length - 6} more`,
      ];
      return [element("b", {}, role), ` ${facts.Type} ${facts.Shape}`, lines.filter(Boolean).map((line) => element("div", { className: "note" }, line))];
    }

    const { Name: name, Op: op, "#": _, Inputs, Options, "Output shape": shape, ...facts } = data.facts(kind, graph, index);
    const head = [
      element("h3", {}, op ?? `Tensor ${index}`),
      element("div", {}, element("span", { className: "name" }, name ?? "")),
      element(
        "p",
        { className: "note" },
        link(`row-${kind}-${graph}-${index}`, "Show in the table"),
        " · Link",
        reportgen.copyButton(new URL(linkTo(`${kind}-${graph}-${index}`), location.href).href, "Copy a link to this"),
      ),
      factList(Object.entries(facts)),
    ];
    if (kind === "tensor") {
      const { producers, consumers } = data.ends(graph, index);
      const advice = `A later op may reuse its memory. For its true value, run reportgen probe with --tensor ${index}.`;
      const needsProbe = facts["After invoke()"] === "needs probe" && graph === 0;
      return [head, needsProbe && element("p", {}, advice), list("Producer", producers, nodeLink), list("Consumers", consumers, nodeLink)];
    }
    const node = data.node(graph, index);
    return [
      head,
      node.host !== index && element("p", {}, "Folded into ", nodeLink(node.host)),
      list("Calls", node.calls, ([role, callee]) => [`${role} `, link(`graph-${callee}`, data.graphs[callee].name)]),
      node.options.length > 0 && section("Options", factList(node.options)),
      list("Inputs", node.inputs, (tensor, at) => operand(tensor, node.roles[at] ?? "input", "producers")),
      list("Waits for", node.controls, nodeLink),
      list("Outputs", node.outputs, (tensor) => operand(tensor, "output", "consumers")),
    ];
  }

  Object.assign(reportgen, { ModelData, describe });
})();
