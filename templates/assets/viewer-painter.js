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
