// The graph viewer: which view is open, what is selected, and its controls.
"use strict";
(() => {
  const { element, load, Canvas, describe } = reportgen;
  const PAN_STEP = 80;
  const ZOOM_STEP = 1.3;

  class Viewer {
    /** `loadData` gives the ModelData. */
    constructor(root, page, loadData) {
      Object.assign(this, { root, page, loadData, view: 0, requests: 0 });
      this.panel = root.querySelector(".panel");
      this.frame = root.querySelector(".canvas");
      this.overview = this.frame.querySelector("svg");
      this.canvas = new Canvas(this.frame, root.querySelector(".minimap"), (target) => (target ? this.go(target) : this.close()));
      root.addEventListener("click", (event) => this.act(event.target.closest("button")?.dataset.action));
      root.querySelector("select").onchange = (event) => (root.dataset.colour = event.target.value);
      root.addEventListener("keydown", (event) => this.key(event));
      reportgen.attachFinder(root.querySelector(".finder"), (query) => this.search(query));
    }

    linkTo(target) {
      return reportgen.address(this.page, target);
    }

    /** Opening a group is a step in the history. Selecting is not, or Back would take all day. */
    go(target, { open = true } = {}) {
      if (target.startsWith("view-") && !open) {
        this.panel.hidden = true;
        return this.canvas.select(target);
      }
      history[target.startsWith("view-") ? "pushState" : "replaceState"](null, "", this.linkTo(target));
      return this.show(target);
    }

    /** Takes node-G-I, tensor-G-I, graph-G or view-N. Says whether there is such a thing. */
    async show(target) {
      const request = ++this.requests;
      const data = await this.loadData();
      const [kind, ...numbers] = target.split("-");
      const [first, index] = numbers.map(Number);
      const isItem = kind === "node" || kind === "tensor";
      if (isItem && !data.has(kind, first, index)) return false;
      const ends = kind === "tensor" ? data.ends(first, index) : { producers: [index], consumers: [] };
      const node = isItem ? [...ends.producers, ...ends.consumers][0] : undefined;
      const place = node === undefined ? null : data.node(first, node);
      const hasOwnBox = isItem && this.canvas.boxes.some((box) => box.node.dataset.target === target && !box.node.matches(".stub"));
      const view = kind === "view" ? first : hasOwnBox ? this.view : (place?.view ?? data.graphs[first]?.view);
      if (!isItem && !data.views[view]) return false;
      const markup = view && view !== this.view ? (await load(reportgen.folderOf(this.page) + data.views[view].file))[view] : null;
      if (request !== this.requests) return true;
      this.panel.hidden = !isItem;
      if (isItem) this.fillPanel(describe(data, kind, first, index, (address) => this.linkTo(address)));
      if (data.views[view] && view !== this.view) {
        this.view = view;
        this.canvas.open(markup ?? this.overview);
      } else if (!this.canvas.svg) this.canvas.open();
      this.showCrumbs(data);
      this.canvas.select(...(isItem ? [target, `node-${first}-${place?.host}`] : []));
      return true;
    }

    fillPanel(content) {
      const close = element("button", { type: "button", className: "close", ariaLabel: "Close the details", onclick: () => this.close() }, "×");
      this.panel.replaceChildren(element("div", {}, close, content.flat(2)));
      this.panel.scrollTop = 0;
      reportgen.addCopyButtons(this.panel);
    }

    close() {
      if (this.panel.contains(document.activeElement)) this.frame.focus({ preventScroll: true });
      this.panel.hidden = true;
      this.canvas.select();
      history.replaceState(null, "", this.linkTo(this.view ? `view-${this.view}` : "graph"));
    }

    showCrumbs(data) {
      if (!data.views.length) return;
      const trail = [];
      for (let view = this.view; view !== null; view = data.views[view].parent) trail.unshift(view);
      if (trail[0] !== 0) trail.unshift(0);
      const links = trail.map((view) => element("a", { href: this.linkTo(`view-${view}`) }, data.views[view].title));
      this.root.querySelector(".crumbs").replaceChildren(...links);
      this.root.parentElement.querySelector(".caption").textContent = data.views[this.view].caption;
    }

    act(action) {
      if (!this.canvas.svg) return;
      if (action === "in" || action === "out") this.canvas.zoom(action === "in" ? ZOOM_STEP : 1 / ZOOM_STEP);
      if (action === "fit") this.canvas.fit();
      if (action === "save") reportgen.save(`graph-${this.view}.svg`, this.canvas.asFile());
      if (action !== "full") return;
      if (!document.fullscreenEnabled) this.root.classList.toggle("filling");
      else if (document.fullscreenElement) document.exitFullscreen();
      else this.root.requestFullscreen().then(() => this.frame.focus());
    }

    key(event) {
      if (event.key === "Escape" && !event.target.matches("input")) return this.close();
      if (event.target !== this.frame || event.ctrlKey || event.metaKey || event.altKey || !this.canvas.svg) return;
      const step = (direction) => this.go(this.canvas.neighbour(direction), { open: false });
      const action = {
        ArrowLeft: () => this.canvas.pan(-PAN_STEP, 0),
        ArrowRight: () => this.canvas.pan(PAN_STEP, 0),
        ArrowUp: () => this.canvas.pan(0, -PAN_STEP),
        ArrowDown: () => this.canvas.pan(0, PAN_STEP),
        "+": () => this.act("in"),
        "=": () => this.act("in"),
        "-": () => this.act("out"),
        0: () => this.act("fit"),
        f: () => this.act("full"),
        n: () => step(1),
        p: () => step(-1),
        Enter: () => this.canvas.selected && this.go(this.canvas.selected.node.dataset.target),
        Backspace: () => this.root.querySelector(".crumbs a:nth-last-child(2)")?.click(),
      }[event.key.length === 1 ? event.key.toLowerCase() : event.key];
      if (!action) return;
      event.preventDefault();
      action();
    }

    /** Goes through the tables' rows, so it reaches into closed groups. */
    async search(query) {
      const data = await this.loadData();
      const matches = reportgen.matcher(query);
      const hit = (item, note) => ({ href: this.linkTo(item.id), text: item.cells[1] || item.id, note, isExact: item.cells[1] === query });
      const tensorHit = (item) => hit(item, `tensor ${item.cells[0]}, ${item.cells[2]} ${item.cells[3]}`);
      const number = /^#?\d+$/.test(query) ? Number(query.replace("#", "")) : null;
      const byIndex = data.items("tensor").filter((item) => item.cells[0] === number);
      const nodes = data.items("node").filter(({ cells }) => matches(cells[1]) || matches(cells[2]));
      const tensors = data.items("tensor").filter(({ cells }) => matches(cells[1]) && (data.isTflite || cells[1].includes(":")));
      return [
        ...byIndex.map((item) => ({ ...tensorHit(item), isExact: true })),
        ...nodes.map((item) => hit(item, `node ${item.cells[0]}, ${item.cells[2]}`)),
        ...tensors.map(tensorHit),
      ];
    }
  }

  reportgen.Viewer = Viewer;
})();
