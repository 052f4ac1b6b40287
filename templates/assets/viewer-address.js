// The viewer's whole state, and its form in the address. Only what the target does not imply is written.
"use strict";

/**
 * @typedef {object} State
 * @property {Place} place
 * @property {Set<string>} open The keys of the open groups, in every graph.
 * @property {Colouring} colouring
 * @property {NodeAddress[]} calls Those that led to this graph, outermost first.
 * @property {Position} [position] Without one, the camera finds the place.
 */
/** @typedef {(target: string, call?: number) => string} LinkTo */

reportgen.Addresses = class {
  /** @param {string} fragment */
  static owns(fragment) {
    return /^((node|tensor)-\d+-\d+|graph(-\d+)?|(block|group)=[^&]*)(&|$)/.test(fragment);
  }

  /** @param {Drawings} drawings */
  constructor(drawings) {
    this.drawings = drawings;
    this.graphs = Object.values(drawings.stored.graphs);
  }

  /**
   * What is open unless the address says otherwise.
   * @param {Place} place @param {boolean} opensIt @param {boolean} opensAll
   */
  implied({ graph: index, box }, opensIt, opensAll) {
    const open = new Set(
      this.graphs.flatMap((graph) => graph?.firstOpen.map((level) => graph.levels[level].key) ?? []),
    );
    const graph = this.drawings.graph(index);
    if (!graph) return open;
    for (const key of opensAll ? graph.keysOf(graph.stored.mostOpen) : []) open.add(key);
    for (const { level } of graph.around(box)) if (level) open.add(level.key);
    for (const key of box && opensIt ? graph.keysOpenedBy(box) : []) open.add(key);
    return open;
  }

  /** @param {Set<string>} open @param {string} key Closes a group, with all that is in it. */
  shut(open, key) {
    const group = this.drawings.group(key);
    for (const inner of group?.graph.keysUnder(group.box) ?? []) open.delete(inner);
  }

  /**
   * The state with another target. It opens what that needs, and leaves the rest as it is.
   * @param {State} state
   * @param {string} target
   * @param {number} [call] The node of the present graph that calls the target's.
   * @returns {State | undefined}
   */
  moved(state, target, call) {
    const place = this.drawings.place(target);
    if (!place) return undefined;
    const graph = this.drawings.graph(place.graph);
    const open = new Set(state.open);
    for (const { level } of graph?.around(place.box) ?? []) if (level) open.add(level.key);
    if (graph && place.box?.level && target.startsWith("block=") && !open.has(place.box.level.key))
      for (const key of graph.keysOpenedBy(place.box)) open.add(key);
    return { place, open, colouring: state.colouring, calls: this.callsAfter(state, place.graph, call) };
  }

  /** @param {State} state @param {number} graph @param {number} [call] @returns {NodeAddress[]} */
  callsAfter({ place, calls }, graph, call) {
    const depth = [...calls.map(([caller]) => caller), place.graph].indexOf(graph);
    if (depth >= 0) return calls.slice(0, depth);
    return call === undefined ? this.drawings.callsTo(graph) : [...calls, [place.graph, call]];
  }

  /** @param {string} fragment @returns {State | undefined} */
  read(fragment) {
    const [target, ...rest] = fragment.split("&");
    const options = new URLSearchParams(rest.join("&"));
    const place = this.drawings.place(target);
    if (!place) return undefined;
    const list = (/** @type {string} */ name) => options.get(name)?.split(",") ?? [];
    const open = this.implied(place, target.startsWith("block="), list("open").includes("all"));
    for (const key of list("open")) if (this.drawings.graphOfKey.has(key)) open.add(key);
    for (const key of list("shut")) this.shut(open, key);
    for (const { level } of this.drawings.graph(place.graph)?.around(place.box) ?? []) if (level) open.add(level.key);
    const { colourings } = this.drawings.stored;
    const colouring = colourings.find(({ key }) => key === options.get("colour")) ?? colourings[0];
    const [x, y, scale] = list("at").map(Number);
    const position = [x, y, scale].every(Number.isFinite) && scale > 0 ? { x, y, scale } : undefined;
    return { place, open, colouring, position, calls: this.readCalls(list("from"), place.graph) };
  }

  /** @param {string[]} written @param {number} graph */
  readCalls(written, graph) {
    const { data } = this.drawings;
    const calls = written.map((call) => /** @type {NodeAddress} */ (call.split("-", 2).map(Number)));
    const leadsOn = calls.every(([caller, node], at) => {
      const next = calls[at + 1]?.[0] ?? graph;
      return data.has("node", caller, node) && data.node(caller, node).calls.some(([, callee]) => callee === next);
    });
    return calls.length && leadsOn ? calls : this.drawings.callsTo(graph);
  }

  /** @param {State} state */
  write({ place, open, colouring, calls, position }) {
    const { graph, box, item } = place;
    const isOpen = Boolean(box?.level && open.has(box.level.key));
    let target = graph === this.drawings.stored.home ? "graph" : `graph-${graph}`;
    if (box?.level) target = `${isOpen ? "block" : "group"}=${box.level.key}`;
    if (item) target = `${item.kind}-${graph}-${item.index}`;
    const [some, all] = [false, true].map((opensAll) => this.difference(open, this.implied(place, isOpen, opensAll)));
    all.open.unshift("all");
    const options = {
      ...(Object.values(all).join().length < Object.values(some).join().length ? all : some),
      colour: colouring === this.drawings.stored.colourings[0] ? [] : [colouring.key],
      from: String(calls) === String(this.drawings.callsTo(graph)) ? [] : calls.map((call) => call.join("-")),
      at: position ? [Math.round(position.x), Math.round(position.y), Number(position.scale.toPrecision(4))] : [],
    };
    const stated = Object.entries(options).filter(([, values]) => values.length);
    return [target, ...stated.map(([name, values]) => `${name}=${values}`)].join("&");
  }

  /** @param {Set<string>} open @param {Set<string>} implied */
  difference(open, implied) {
    /** @param {string} key Closing a group closes all in it, so those go unsaid. */
    const isInSight = (key) => {
      const parent = this.drawings.group(key)?.box.parent?.level;
      return !parent || open.has(parent.key);
    };
    return {
      open: [...open].filter((key) => !implied.has(key)).sort(),
      shut: [...implied].filter((key) => !open.has(key) && isInSight(key)).sort(),
    };
  }
};
