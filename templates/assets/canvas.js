// Pan, zoom and the minimap for one SVG drawing at a time. It knows boxes and edges, not models.
"use strict";

/** @typedef {{ node: SVGGElement, target: string, isStub: boolean, isStart: boolean } & Area} Box */
/** @typedef {{ x: number, y: number, width: number, height: number }} Area */

reportgen.Canvas = (() => {
  const MAX_SCALE = 3;
  const READABLE_SCALE = 0.8;
  const DRAG_THRESHOLD = 4;

  /** @param {number} value @param {number} low @param {number} high */
  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

  /** @param {PointerEvent} a @param {PointerEvent} b */
  const distance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);

  /**
   * From attributes, since asking for a bounding box would lay the drawing out.
   * @param {SVGGElement} node
   * @returns {Box}
   */
  function readBox(node) {
    const { e: x, f: y } = node.transform.baseVal.getItem(0).matrix;
    const body = reportgen.core.find(node, ".body", SVGRectElement);
    const size = { width: Number(body.getAttribute("width")), height: Number(body.getAttribute("height")) };
    const target = node.dataset.target ?? "";
    return { node, target, isStub: node.matches(".stub"), isStart: node.matches(".start"), x, y, ...size };
  }

  class Canvas {
    x = 0;
    y = 0;
    scale = 1;
    width = 0;
    height = 0;
    frameWidth = 0;
    frameHeight = 0;
    /** @type {SVGSVGElement | null} */
    svg = null;
    /** @type {Box[]} */
    boxes = [];
    /** @type {Box | undefined} */
    selected;
    /** @type {Map<number, PointerEvent>} */
    pointers = new Map();
    /**
     * A press that may still turn out to be a click.
     * @type {{ event: PointerEvent, box?: Box } | null}
     */
    pressed = null;

    /** @param {HTMLElement} frame @param {HTMLCanvasElement} minimap @param {(target?: string) => void} onPick */
    constructor(frame, minimap, onPick) {
      this.frame = frame;
      this.minimap = minimap;
      this.onPick = onPick;
      frame.addEventListener("pointerdown", (event) => this.press(event));
      frame.addEventListener("pointermove", (event) => this.drag(event));
      frame.addEventListener("pointerup", (event) => this.release(event));
      frame.addEventListener("pointercancel", (event) => this.pointers.delete(event.pointerId));
      frame.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
      minimap.addEventListener("pointerdown", (event) => this.jump(event));
      minimap.addEventListener("pointermove", (event) => event.buttons && this.jump(event));
      new ResizeObserver(() => {
        this.measure();
        if (this.svg) this.apply();
        else this.open();
      }).observe(frame);
    }

    /** Kept, because asking for the size after a change makes the browser lay the drawing out twice. */
    measure() {
      this.frameWidth = this.frame.clientWidth;
      this.frameHeight = this.frame.clientHeight;
    }

    /**
     * Takes over the SVG in the frame, after replacing it if markup or an element is given.
     * @param {string | SVGSVGElement | null} [drawing]
     */
    open(drawing) {
      this.measure();
      if (typeof drawing === "string") this.frame.innerHTML = drawing;
      else if (drawing) this.frame.replaceChildren(drawing);
      this.svg = this.frame.querySelector("svg");
      if (!this.svg) return;
      this.width = Number(this.svg.getAttribute("width"));
      this.height = Number(this.svg.getAttribute("height"));
      this.boxes = [.../** @type {NodeListOf<SVGGElement>} */ (this.svg.querySelectorAll(".node"))].map(readBox);
      this.selected = undefined;
      this.frame.classList.add("placed");
      if (this.fitScale() >= READABLE_SCALE) return this.fit();
      const starts = this.boxes.filter((box) => box.isStart);
      const first = (starts.length ? starts : this.boxes).reduce((a, b) => (b.y < a.y ? b : a));
      this.scale = 1;
      const spare = this.width - this.frameWidth;
      this.x = spare < 0 ? spare / 2 : clamp(first.x + (first.width - this.frameWidth) / 2, 0, spare);
      this.y = first.y - 24;
      this.apply();
    }

    fitScale() {
      return Math.min(this.frameWidth / this.width, this.frameHeight / this.height, 1.15);
    }

    fit() {
      this.scale = this.fitScale();
      this.centre(this.width / 2, this.height / 2);
    }

    /** @param {number} x @param {number} y */
    centre(x, y) {
      this.x = x - this.frameWidth / 2 / this.scale;
      this.y = y - this.frameHeight / 2 / this.scale;
      this.apply();
    }

    /** @param {number} dx @param {number} dy */
    pan(dx, dy) {
      this.x += dx / this.scale;
      this.y += dy / this.scale;
      this.apply();
    }

    /**
     * Keeps the point at (x, y) of the frame in place.
     * @param {number} factor
     */
    zoom(factor, x = this.frameWidth / 2, y = this.frameHeight / 2) {
      const scale = clamp(this.scale * factor, Math.min(this.fitScale(), 0.3), MAX_SCALE);
      this.x += x / this.scale - x / scale;
      this.y += y / this.scale - y / scale;
      this.scale = scale;
      this.apply();
    }

    apply() {
      if (!this.svg || !this.frameWidth) return;
      const width = this.frameWidth / this.scale;
      const height = this.frameHeight / this.scale;
      // Some of the drawing always stays in view.
      this.x = clamp(this.x, -0.9 * width, this.width - 0.1 * width);
      this.y = clamp(this.y, -0.9 * height, this.height - 0.1 * height);
      this.svg.setAttribute("viewBox", `${this.x} ${this.y} ${width} ${height}`);
      this.drawMinimap(width, height);
    }

    /** Each axis has its own scale: a network is often a hundred times as tall as it is wide. */
    minimapScales() {
      return [this.minimap.width / Math.max(this.width, 900), this.minimap.height / this.height];
    }

    /** @param {number} width @param {number} height */
    drawMinimap(width, height) {
      const [sx, sy] = this.minimapScales();
      const left = (this.minimap.width - this.width * sx) / 2;
      const pen = this.minimap.getContext("2d");
      if (!pen) return;
      this.minimap.hidden =
        this.x < 1 && this.y < 1 && this.x + width > this.width - 1 && this.y + height > this.height - 1;
      pen.clearRect(0, 0, this.minimap.width, this.minimap.height);
      pen.fillStyle = "#8791a3";
      for (const box of this.boxes)
        pen.fillRect(left + box.x * sx, box.y * sy, Math.max(box.width * sx, 1), Math.max(box.height * sy, 0.6));
      pen.fillStyle = "#3b82f633";
      pen.strokeStyle = "#3b82f6";
      /** @type {[number, number, number, number]} */
      const frame = [left + this.x * sx, this.y * sy, width * sx, Math.max(height * sy, 3)];
      pen.fillRect(...frame);
      pen.strokeRect(...frame);
    }

    /** @param {PointerEvent} event */
    jump(event) {
      const [sx, sy] = this.minimapScales();
      const shrink = this.minimap.width / this.minimap.clientWidth;
      this.centre(
        this.width / 2 + (event.offsetX * shrink - this.minimap.width / 2) / sx,
        (event.offsetY * shrink) / sy,
      );
    }

    /** @param {PointerEvent} event */
    press(event) {
      if (event.button !== 0) return;
      this.frame.setPointerCapture(event.pointerId);
      this.pointers.set(event.pointerId, event);
      const path = event.composedPath();
      const box = this.boxes.find(({ node }) => path.includes(node));
      this.pressed = this.pointers.size === 1 ? { event, box } : null;
    }

    /** @param {PointerEvent} event */
    drag(event) {
      const before = this.pointers.get(event.pointerId);
      if (!before) return;
      if (this.pressed && distance(event, this.pressed.event) < DRAG_THRESHOLD) return;
      this.pressed = null;
      this.pointers.set(event.pointerId, event);
      const other = [...this.pointers.values()].find((pointer) => pointer !== event);
      if (!other) return this.pan(before.clientX - event.clientX, before.clientY - event.clientY);
      const { left, top } = this.frame.getBoundingClientRect();
      this.zoom(distance(event, other) / (distance(before, other) || 1), other.clientX - left, other.clientY - top);
    }

    /** @param {PointerEvent} event */
    release(event) {
      if (this.pointers.delete(event.pointerId) && this.pressed) this.onPick(this.pressed.box?.target);
    }

    /** @param {WheelEvent} event */
    wheel(event) {
      // Someone who is only scrolling down the page must not get caught in the graph.
      if (!event.ctrlKey && !event.metaKey && !this.frame.closest(".viewer")?.matches(":focus-within")) return;
      event.preventDefault();
      const { left, top } = this.frame.getBoundingClientRect();
      const pixels = event.deltaY * (event.deltaMode ? 20 : 1);
      if (event.shiftKey) this.pan(0, pixels || event.deltaX);
      else
        this.zoom(
          Math.exp(-clamp(pixels, -60, 60) * (event.ctrlKey ? 0.01 : 0.004)),
          event.clientX - left,
          event.clientY - top,
        );
    }

    /** @param {string} target */
    boxOf(target) {
      return this.boxes.find((box) => box.target === target && !box.isStub);
    }

    /**
     * Lights up the box with one of these addresses and its edges, and brings it into view.
     * @param {string[]} targets
     */
    select(...targets) {
      for (const lit of this.frame.querySelectorAll(".selected, .lit")) lit.classList.remove("selected", "lit");
      const box = targets.map((target) => this.boxOf(target)).find(Boolean);
      this.selected = box;
      if (!box) return;
      this.measure();
      box.node.classList.add("selected");
      const number = box.node.dataset.box;
      for (const edge of this.frame.querySelectorAll(`[data-from="${number}"], [data-to="${number}"]`))
        edge.classList.add("lit");
      const [right, bottom] = [this.x + this.frameWidth / this.scale, this.y + this.frameHeight / this.scale];
      const isInView = box.x >= this.x && box.y >= this.y && box.x + box.width <= right && box.y + box.height <= bottom;
      if (isInView && this.scale >= 0.5) return;
      this.scale = Math.max(this.scale, 1);
      this.centre(box.x + box.width / 2, box.y + box.height / 2);
    }

    /**
     * The address of the box after or before the selected one, from top to bottom.
     * @param {number} step
     */
    neighbour(step) {
      const ordered = this.boxes.filter((box) => !box.isStub).sort((a, b) => a.y + a.height / 2 - b.y - b.height / 2);
      const at = this.selected ? ordered.indexOf(this.selected) : -1;
      return ordered[clamp(at + step, 0, ordered.length - 1)]?.target;
    }

    /** The whole drawing as a file, in the colours that it has alone. */
    asFile() {
      const copy = /** @type {SVGSVGElement} */ (this.svg?.cloneNode(true));
      copy.setAttribute("viewBox", `0 0 ${this.width} ${this.height}`);
      return new Blob([new XMLSerializer().serializeToString(copy)], { type: "image/svg+xml" });
    }
  }

  return Canvas;
})();
