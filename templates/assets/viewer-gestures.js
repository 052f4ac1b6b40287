// Dragging, pinching, the wheel and clicks, on the viewer's frame.
"use strict";

reportgen.Gestures = (() => {
  const DRAG_THRESHOLD = 4;
  const LONGEST_WHEEL_STEP = 60;

  /** @param {PointerEvent} a @param {PointerEvent} b */
  const distance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);

  return class Gestures {
    /** @type {Map<number, PointerEvent>} */
    pointers = new Map();
    isDragging = false;

    /** @param {Camera} camera @param {() => void} onMoved @param {(event: MouseEvent) => void} onClick */
    constructor(camera, onMoved, onClick) {
      this.camera = camera;
      this.onMoved = onMoved;
      const { frame } = camera;
      frame.addEventListener("pointerdown", (event) => this.press(event));
      frame.addEventListener("pointermove", (event) => this.drag(event));
      for (const type of /** @type {const} */ (["pointerup", "pointercancel", "pointerleave"]))
        frame.addEventListener(type, (event) => this.pointers.delete(event.pointerId));
      frame.addEventListener("click", (event) => this.isDragging || onClick(event));
      frame.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    }

    /** @param {PointerEvent} event */
    press(event) {
      if (event.button !== 0) return;
      this.pointers.set(event.pointerId, event);
      this.isDragging = this.pointers.size > 1;
    }

    /** @param {PointerEvent} event */
    drag(event) {
      const before = this.pointers.get(event.pointerId);
      if (!before || (!this.isDragging && distance(event, before) < DRAG_THRESHOLD)) return;
      this.isDragging = true;
      // Only now, since a captured pointer's click would not tell which box it was on.
      this.camera.frame.setPointerCapture(event.pointerId);
      this.pointers.set(event.pointerId, event);
      const other = [...this.pointers.values()].find((pointer) => pointer !== event);
      if (other) this.zoomAt(other, distance(event, other) / (distance(before, other) || 1));
      else this.camera.pan(before.clientX - event.clientX, before.clientY - event.clientY);
      this.onMoved();
    }

    /** @param {WheelEvent} event */
    wheel(event) {
      // Someone who is only scrolling down the page must not get caught in the graph.
      if (!event.ctrlKey && !event.metaKey && !this.camera.frame.closest(".viewer")?.matches(":focus-within")) return;
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 20 : 1);
      const step = Math.min(Math.max(pixels, -LONGEST_WHEEL_STEP), LONGEST_WHEEL_STEP);
      if (event.shiftKey) this.camera.pan(0, pixels || event.deltaX);
      else this.zoomAt(event, Math.exp(-step * (event.ctrlKey ? 0.01 : 0.004)));
      this.onMoved();
    }

    /** @param {MouseEvent} point @param {number} factor */
    zoomAt({ clientX, clientY }, factor) {
      const { left, top } = this.camera.frame.getBoundingClientRect();
      this.camera.zoom(factor, clientX - left, clientY - top);
    }
  };
})();
