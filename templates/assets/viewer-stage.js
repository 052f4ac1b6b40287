// Puts a state's graph in the frame: its scene, painted, and the camera on it.
"use strict";

reportgen.Stage = class {
  /** @type {Scene | undefined} */
  scene;
  /** @type {InstanceType<typeof reportgen.Steps> | undefined} */
  steps;
  /** What the scene was made for. */
  shown = "";

  /**
   * @param {HTMLElement} root
   * @param {Drawings} drawings
   * @param {() => void} onMoved
   * @param {(box?: Box) => void} onPick
   */
  constructor(root, drawings, onMoved, onPick) {
    const { find } = reportgen.core;
    this.drawings = drawings;
    this.frame = find(root, ".canvas", HTMLElement);
    this.painter = new reportgen.Painter(drawings);
    /** @type {Camera} */
    this.camera = new reportgen.Camera(this.frame, find(root, ".panel", HTMLElement), (view) => this.look(view));
    this.minimap = new reportgen.Minimap(find(root, ".minimap", HTMLCanvasElement), this.camera, onMoved);
    new reportgen.Gestures(this.camera, onMoved, (event) => {
      const box = this.painter.boxAt(event);
      // The second half of a double click would undo the first.
      if (event.detail < 2 || box?.kind === "node") onPick(box);
    });
    this.frame.classList.add("live");
    new ResizeObserver(() => this.resize()).observe(this.frame);
  }

  resize() {
    if (!this.frame.isConnected) return;
    this.camera.measure();
    this.minimap.measure();
    this.camera.moveTo(this.camera.position);
  }

  /** @param {Area} view */
  look(view) {
    this.painter.svg.setAttribute("viewBox", `${view.x} ${view.y} ${view.width} ${view.height}`);
    this.minimap.draw(this.scene?.placed.values() ?? [], view);
  }

  /** @param {Box} [box] */
  placed(box) {
    return box && this.scene?.placed.get(box);
  }

  /**
   * With an anchor, the camera follows that box, so that it stays in place while the rest moves around it.
   * @param {State} state
   * @param {Box} [anchor]
   */
  show(state, anchor) {
    this.camera.measure();
    const before = this.placed(anchor);
    this.compose(state);
    if (this.scene) {
      this.painter.colour(this.scene, state.colouring);
      this.painter.select(this.scene, state.place);
    }
    const [after, chosen] = [this.placed(anchor), this.placed(state.place.box)];
    if (!before || !after) return this.camera.moveTo(state.position ?? this.camera.opening(chosen));
    const { x, y, scale } = this.camera.position;
    const sideways = after.x + after.width / 2 - before.x - before.width / 2;
    const kept = { x: x + sideways, y: y + after.y - before.y, scale };
    this.camera.moveTo(chosen ? this.camera.revealing(kept, chosen) : kept);
  }

  /** @param {State} state */
  compose({ place, open }) {
    const wanted = `${place.graph} ${[...open].sort()}`;
    if (wanted === this.shown) return;
    this.shown = wanted;
    const graph = this.drawings.graph(place.graph);
    this.scene = graph && reportgen.layout.sceneOf(graph, open);
    this.steps = this.scene && new reportgen.Steps(this.scene);
    if (!this.scene) {
      this.frame.replaceChildren(reportgen.core.element("p", { className: "note" }, this.drawings.stored.absence));
      return;
    }
    this.camera.drawing = this.scene;
    this.painter.paint(this.scene);
    if (!this.frame.contains(this.painter.svg)) this.frame.replaceChildren(this.painter.svg);
  }

  /** @param {Place} place The camera's position, unless the place implies it. */
  positionFor(place) {
    const { camera } = this;
    const isImplied = !this.scene || camera.isSame(camera.position, camera.opening(this.placed(place.box)));
    return isImplied ? undefined : camera.position;
  }
};
