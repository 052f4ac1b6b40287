// The camera: which part of a drawing is in the frame. It knows areas, not boxes or models.
"use strict";

/** @typedef {{ x: number, y: number, scale: number }} Position The point in the middle of the frame, and the zoom. */

reportgen.Camera = (() => {
  const MAX_SCALE = 3;
  const READABLE_SCALE = 0.8;
  const SMALLEST_REVEALING_SCALE = 0.6;
  const MARGIN = 28;

  /** @param {number} value @param {number} low @param {number} high */
  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

  /**
   * How far to move a window along one axis so that it holds a stretch. Of one too long, it shows the part nearest.
   * @param {number} start @param {number} length @param {number} from @param {number} room
   */
  function shiftToShow(start, length, from, room) {
    const [toStart, toEnd] = [start - from, start + length - from - room];
    return clamp(0, Math.min(toStart, toEnd), Math.max(toStart, toEnd));
  }

  return class Camera {
    /** @type {Position} */
    position = { x: 0, y: 0, scale: 1 };
    drawing = { width: 1, height: 1 };
    size = { width: 1, height: 1 };
    /** The part of the frame, from its top left, that the panel leaves free. */
    free = { width: 1, height: 1 };

    /** @param {HTMLElement} frame @param {HTMLElement} panel @param {(view: Area) => void} onMove */
    constructor(frame, panel, onMove) {
      this.frame = frame;
      this.panel = panel;
      this.onMove = onMove;
    }

    /** Kept, because asking for a size after a change makes the browser lay the drawing out twice. */
    measure() {
      const [width, height] = [this.frame.clientWidth || 1, this.frame.clientHeight || 1];
      const { offsetWidth, offsetHeight } = this.panel;
      this.size = { width, height };
      this.free =
        offsetWidth < width ? { width: width - offsetWidth, height } : { width, height: height - offsetHeight };
    }

    /** @param {Position} position @returns {Area} */
    viewFrom({ x, y, scale }) {
      const [width, height] = [this.size.width / scale, this.size.height / scale];
      return { x: x - width / 2, y: y - height / 2, width, height };
    }

    /** @param {Position} position Some of the drawing always stays in view. */
    moveTo({ x, y, scale: wanted }) {
      const scale = clamp(wanted, Math.min(this.fitted().scale, 0.3), MAX_SCALE);
      const { width, height } = this.viewFrom({ x, y, scale });
      this.position = {
        x: clamp(x, -0.45 * width, this.drawing.width + 0.45 * width),
        y: clamp(y, -0.45 * height, this.drawing.height + 0.45 * height),
        scale,
      };
      this.onMove(this.viewFrom(this.position));
    }

    /** @param {number} dx @param {number} dy In pixels of the frame. */
    pan(dx, dy) {
      const { x, y, scale } = this.position;
      this.moveTo({ x: x + dx / scale, y: y + dy / scale, scale });
    }

    /** @param {number} factor Keeps the point at (left, top) of the frame in place. */
    zoom(factor, left = this.size.width / 2, top = this.size.height / 2) {
      const { x, y, scale } = this.position;
      const next = clamp(scale * factor, Math.min(this.fitted().scale, 0.3), MAX_SCALE);
      const change = 1 / scale - 1 / next;
      const [dx, dy] = [left - this.size.width / 2, top - this.size.height / 2];
      this.moveTo({ x: x + dx * change, y: y + dy * change, scale: next });
    }

    /** @returns {Position} */
    fitted() {
      const { width, height } = this.drawing;
      return { x: width / 2, y: height / 2, scale: Math.min(this.size.width / width, this.size.height / height, 1) };
    }

    /**
     * Where an address without a position leads: the whole drawing or its top, unless that hides what is chosen.
     * @param {Area} [chosen]
     * @returns {Position}
     */
    opening(chosen) {
      const whole = this.fitted();
      const scale = clamp(this.size.width / this.drawing.width, READABLE_SCALE, 1);
      const start = whole.scale >= READABLE_SCALE ? whole : { x: whole.x, y: this.size.height / 2 / scale, scale };
      if (!chosen) return start;
      const near = this.revealing(start, chosen);
      if (this.isSame(near, start)) return start;
      const [across, down] = [this.free.width / near.scale, this.free.height / near.scale];
      const above = Math.max((down - chosen.height) / 2, MARGIN);
      const view = this.viewFrom(near);
      const x = chosen.x + (chosen.width - across + view.width) / 2;
      return { x, y: Math.max(chosen.y - above, 0) + view.height / 2, scale: near.scale };
    }

    /**
     * The least move from a position that shows an area, or as much of it as can be read.
     * @param {Position} position
     * @param {Area} area
     * @returns {Position}
     */
    revealing(position, area) {
      const [width, height] = [area.width + MARGIN, area.height + MARGIN];
      const scale = Math.max(Math.min(position.scale, this.free.width / width), SMALLEST_REVEALING_SCALE);
      const view = this.viewFrom({ ...position, scale });
      const [across, down] = [this.free.width / scale, this.free.height / scale];
      const middle = area.x + area.width / 2;
      const shown = Math.min(width, across);
      return {
        x: position.x + shiftToShow(middle - shown / 2, shown, view.x, across),
        y: position.y + shiftToShow(area.y - MARGIN / 2, Math.min(height, down), view.y, down),
        scale,
      };
    }

    /** @param {Position} one @param {Position} other */
    isSame(one, other) {
      return Math.hypot(one.x - other.x, one.y - other.y) < 1 && Math.abs(one.scale / other.scale - 1) < 0.005;
    }
  };
})();
