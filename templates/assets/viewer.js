// The graph viewer: which view is open, what is selected, and its controls.
"use strict";

/** @typedef {InstanceType<typeof reportgen.ModelData>} ModelData */
/** @typedef {{ kind: ItemKind, graph: number, index: number }} Item */

reportgen.Viewer = (() => {
  const { element, find, load, address, folderOf, save, addCopyButtons } = reportgen.core;
  const PAN_STEP = 80;
  const ZOOM_STEP = 1.3;

  class Viewer {
    /** @param {HTMLElement} root @param {string} page @param {() => Promise<ModelData>} loadData */
    constructor(root, page, loadData) {
      this.root = root;
      this.page = page;
      this.loadData = loadData;
      this.view = 0;
      this.requests = 0;
      /**
       * The views that lead to the open one.
       * @type {number[]}
       */
      this.above = [];
      this.panel = find(root, ".panel", HTMLElement);
      this.frame = find(root, ".canvas", HTMLElement);
      this.overview = this.frame.querySelector("svg");
      const minimap = find(root, ".minimap", HTMLCanvasElement);
      this.canvas = new reportgen.Canvas(this.frame, minimap, (target) => (target ? this.go(target) : this.close()));
      for (const button of root.querySelectorAll("button")) button.onclick = () => this.act(button.dataset.action);
      const colours = find(root, "select", HTMLSelectElement);
      colours.onchange = () => {
        root.dataset.colour = colours.value;
      };
      root.addEventListener("keydown", (event) => this.key(event));
      const { attachFinder, searchModel } = reportgen.search;
      attachFinder(find(root, ".finder", HTMLElement), async (query) =>
        searchModel(await loadData(), query, this.linkTo),
      );
    }

    /** @param {string} target */
    linkTo = (target) => address(this.page, target);

    /**
     * Opening a group is a step in the history. Selecting is not, or Back would take all day.
     * @param {string} target
     */
    go(target) {
      if (target.startsWith("view-")) history.pushState(null, "", this.linkTo(target));
      else history.replaceState(null, "", this.linkTo(target));
      this.show(target);
    }

    /**
     * Selects the next or the previous box, and leaves a group closed.
     * @param {number} direction
     */
    step(direction) {
      const target = this.canvas.neighbour(direction);
      if (target?.startsWith("view-")) {
        this.panel.hidden = true;
        this.canvas.select(target);
      } else if (target) this.go(target);
    }

    /**
     * Takes node-G-I, tensor-G-I, graph-G or view-N. Says whether there is such a thing.
     * @param {string} target
     */
    async show(target) {
      const request = ++this.requests;
      const data = await this.loadData();
      const place = this.placeOf(data, target);
      if (!place) return false;
      const { view, item, boxes } = place;
      const isAnother = view !== null && view !== this.view;
      const drawing = isAnother ? await this.drawingOf(data, view) : null;
      if (request !== this.requests) return true;
      this.panel.hidden = !item;
      if (item) this.fillPanel(new reportgen.Panel(data, item.graph, this.linkTo).describe(item.kind, item.index));
      if (isAnother) this.view = view;
      if (isAnother || !this.canvas.svg) this.canvas.open(drawing);
      this.showCrumbs(data);
      this.canvas.select(...boxes);
      return true;
    }

    /**
     * The view that shows a target, and the boxes that may stand for it there.
     * @param {ModelData} data
     * @param {string} target
     * @returns {{ view: number | null, item?: Item, boxes: string[] } | null}
     */
    placeOf(data, target) {
      const [kind, ...numbers] = target.split("-");
      if (kind !== "node" && kind !== "tensor") {
        const [number] = numbers.map(Number);
        const view = kind === "view" ? number : data.graphs[number]?.view;
        return view !== null && data.stored.views[view] ? { view, boxes: [] } : null;
      }
      const [graph, index] = numbers.map(Number);
      if (!data.has(kind, graph, index)) return null;
      const [nearest] = kind === "node" ? [index] : Object.values(data.ends(graph, index)).flat();
      const node = nearest === undefined ? null : data.node(graph, nearest);
      const view = this.canvas.boxOf(target) ? this.view : (node?.view ?? data.graphs[graph].view);
      return { view, item: { kind, graph, index }, boxes: node ? [target, `node-${graph}-${node.host}`] : [target] };
    }

    /** @param {ModelData} data @param {number} view @returns {Promise<string | SVGSVGElement | null>} */
    async drawingOf(data, view) {
      if (view === 0) return this.overview;
      const drawings = await load(folderOf(this.page) + data.stored.views[view].file);
      return drawings[view];
    }

    /** @param {Content} content */
    fillPanel(content) {
      const close = element("button", { type: "button", className: "close", ariaLabel: "Close the details" }, "×");
      close.onclick = () => this.close();
      this.panel.replaceChildren(element("div", {}, close, content));
      this.panel.scrollTop = 0;
      addCopyButtons(this.panel);
    }

    close() {
      if (this.panel.contains(document.activeElement)) this.frame.focus({ preventScroll: true });
      this.panel.hidden = true;
      this.canvas.select();
      history.replaceState(null, "", this.linkTo(this.view ? `view-${this.view}` : "graph"));
    }

    /** @param {ModelData} data */
    showCrumbs(data) {
      const { views } = data.stored;
      if (!views.length) return;
      const trail = [this.view];
      for (let view = views[this.view].parent; view !== null; view = views[view].parent) trail.unshift(view);
      if (!trail.includes(0)) trail.unshift(0);
      this.above = trail.slice(0, -1);
      const links = trail.map((view) => element("a", { href: this.linkTo(`view-${view}`) }, views[view].title));
      find(this.root, ".crumbs", HTMLElement).replaceChildren(...links);
      this.root.parentElement?.querySelector(".caption")?.replaceChildren(views[this.view].caption);
    }

    goUp() {
      const parent = this.above.at(-1);
      if (parent !== undefined) this.go(`view-${parent}`);
    }

    toggleFullScreen() {
      if (!document.fullscreenEnabled) this.root.classList.toggle("filling");
      else if (document.fullscreenElement) document.exitFullscreen();
      else this.root.requestFullscreen().then(() => this.frame.focus());
    }

    /** @param {string | undefined} action */
    act(action) {
      if (!this.canvas.svg) return;
      if (action === "in") this.canvas.zoom(ZOOM_STEP);
      if (action === "out") this.canvas.zoom(1 / ZOOM_STEP);
      if (action === "fit") this.canvas.fit();
      if (action === "full") this.toggleFullScreen();
      if (action === "save") save(`graph-${this.view}.svg`, this.canvas.asFile());
    }

    /** @param {KeyboardEvent} event */
    key(event) {
      if (event.key === "Escape" && !(event.target instanceof HTMLInputElement)) return this.close();
      if (event.target !== this.frame || event.ctrlKey || event.metaKey || event.altKey || !this.canvas.svg) return;
      /** @type {Record<string, () => unknown>} */
      const actions = {
        ArrowLeft: () => this.canvas.pan(-PAN_STEP, 0),
        ArrowRight: () => this.canvas.pan(PAN_STEP, 0),
        ArrowUp: () => this.canvas.pan(0, -PAN_STEP),
        ArrowDown: () => this.canvas.pan(0, PAN_STEP),
        "+": () => this.act("in"),
        "=": () => this.act("in"),
        "-": () => this.act("out"),
        0: () => this.act("fit"),
        f: () => this.act("full"),
        n: () => this.step(1),
        p: () => this.step(-1),
        Enter: () => this.canvas.selected && this.go(this.canvas.selected.target),
        Backspace: () => this.goUp(),
      };
      const action = actions[event.key.length === 1 ? event.key.toLowerCase() : event.key];
      if (!action) return;
      event.preventDefault();
      action();
    }
  }

  return Viewer;
})();
