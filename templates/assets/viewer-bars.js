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
