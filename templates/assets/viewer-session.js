// A viewer with its data: its state, what changes that, and the history.
"use strict";

reportgen.Session = (() => {
  const { address } = reportgen.core;
  // Browsers limit how often the address may change.
  const SETTLING_MS = 150;

  return class Session {
    settling = 0;

    /** @param {HTMLElement} root @param {string} page @param {ModelData} data */
    constructor(root, page, data) {
      this.root = root;
      this.page = page;
      this.drawings = new reportgen.Drawings(data);
      this.addresses = new reportgen.Addresses(this.drawings);
      this.start = /** @type {State} */ (this.addresses.read("graph"));
      this.state = this.start;
      this.bars = new reportgen.Bars(root, page, this.drawings, this.linkTo);
      /** @type {Stage} */
      this.stage = new reportgen.Stage(root, this.drawings, this.moved, (box) => this.pick(box));
    }

    /** @type {LinkTo} */
    linkTo = (target, call) =>
      address(this.page, this.addresses.write(this.addresses.moved(this.state, target, call) ?? this.state));

    /** @param {State} state @param {Box} [anchor] */
    show(state, anchor) {
      clearTimeout(this.settling);
      this.settling = 0;
      this.state = state;
      this.bars.show(state, () => this.deselect());
      this.stage.show(state, anchor);
    }

    /** @param {"pushState" | "replaceState"} how */
    record(how) {
      clearTimeout(this.settling);
      this.settling = 0;
      const fragment = this.addresses.write({ ...this.state, position: this.stage.positionFor(this.state.place) });
      if (this.root.isConnected) history[how](null, "", address(this.page, fragment).replace(/^[^#]*/, ""));
    }

    /** The reader has moved the camera. */
    moved = () => {
      clearTimeout(this.settling);
      this.settling = setTimeout(() => this.record("replaceState"), SETTLING_MS);
    };

    /**
     * Selecting is no step in the history, or Back would take all day. Anything else is.
     * @param {State | undefined} state
     * @param {Box} [anchor]
     */
    change(state, anchor) {
      if (!state) return;
      const { place, open, colouring } = this.state;
      const isSameView =
        state.place.graph === place.graph && state.colouring === colouring && state.open.size === open.size;
      if (this.settling) this.record("replaceState");
      this.show(state, anchor);
      this.record(isSameView ? "replaceState" : "pushState");
    }

    /** Any box will do to keep the camera still while none moves. */
    get still() {
      return this.stage.steps?.closed[0]?.box;
    }

    /** @param {Box} [box] */
    select(box) {
      if (box) this.change(this.addresses.moved(this.state, box.target), box);
    }

    deselect() {
      this.change({ ...this.state, place: { graph: this.state.place.graph }, position: undefined }, this.still);
    }

    /** @param {Box} [box] A second click on a call goes into it. */
    pick(box) {
      if (!box) this.deselect();
      else if (box.level || (box === this.state.place.box && this.callee() !== undefined)) this.enter(box);
      else this.select(box);
    }

    /** The largest of the graphs that the selected node calls: a loop's body, rather than its condition. */
    callee() {
      const { graph, item } = this.state.place;
      const { data } = this.drawings;
      const callees = item?.kind === "node" ? data.node(graph, item.index).calls.map(([, callee]) => callee) : [];
      return callees.sort((one, other) => data.graphs[other].counts.node - data.graphs[one].counts.node).at(0);
    }

    /** Opens or closes a group, or goes into a call. */
    enter(box = this.state.place.box) {
      const callee = this.callee();
      if (box?.level && this.state.open.has(box.level.key)) this.close(box);
      else if (box?.level) this.change(this.addresses.moved(this.state, `block=${box.level.key}`), box);
      else if (callee !== undefined)
        this.change(this.addresses.moved(this.state, `graph-${callee}`, this.state.place.item?.index));
    }

    /** @param {Box} group */
    close(group) {
      const state = this.addresses.moved(this.state, group.target);
      if (state && group.level) this.addresses.shut(state.open, group.level.key);
      this.change(state, group);
    }

    /** Closes the group around the selection, or goes back to the call. */
    leave() {
      const { box } = this.state.place;
      const group = this.stage.placed(box)?.isOpen ? box : box?.parent;
      const call = this.state.calls.at(-1);
      if (group) this.close(group);
      else if (call) this.change(this.addresses.moved(this.state, `node-${call.join("-")}`));
    }

    openAll() {
      const graph = this.stage.scene?.graph;
      if (!graph) return;
      const open = new Set([...this.state.open, ...graph.keysOf(graph.stored.mostOpen)]);
      this.change({ ...this.state, open, position: undefined }, this.state.place.box);
    }

    closeAll() {
      const { graph } = this.state.place;
      const open = new Set([...this.state.open].filter((key) => this.drawings.graphOfKey.get(key) !== graph));
      this.change({ ...this.state, place: { graph }, open, position: undefined });
    }

    /** @param {string} key */
    colourBy(key) {
      const colouring = this.drawings.stored.colourings.find((each) => each.key === key) ?? this.state.colouring;
      this.change({ ...this.state, colouring, position: this.stage.camera.position });
    }

    /** @param {"along" | "across" | "next"} way @param {number} direction */
    step(way, direction) {
      this.select(this.stage.steps?.[way](this.stage.placed(this.state.place.box), direction)?.box);
    }

    save() {
      if (this.stage.scene) this.bars.save(this.state, this.stage.scene, this.stage.painter.svg);
    }
  };
})();
