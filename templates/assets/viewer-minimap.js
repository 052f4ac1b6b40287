// The whole drawing in a strip beside the frame, where it hides nothing.
"use strict";

reportgen.Minimap = class {
  /** @param {HTMLCanvasElement} strip @param {Camera} camera @param {() => void} onMoved */
  constructor(strip, camera, onMoved) {
    this.strip = strip;
    this.camera = camera;
    /** @param {PointerEvent} event */
    const jump = (event) => {
      if (!event.buttons) return;
      const { left, across, down } = this.mapping();
      camera.moveTo({ ...camera.position, x: (event.offsetX - left) / across, y: event.offsetY / down });
      onMoved();
    };
    strip.addEventListener("pointerdown", jump);
    strip.addEventListener("pointermove", jump);
  }

  measure() {
    this.strip.width = this.strip.clientWidth;
    this.strip.height = this.strip.clientHeight;
  }

  /** Each axis has its own scale: a network is often a hundred times as tall as it is wide. */
  mapping() {
    const { drawing, size } = this.camera;
    const across = this.strip.width / Math.max(drawing.width, size.width / 2);
    const down = this.strip.height / Math.max(drawing.height, size.height);
    return { left: (this.strip.width - drawing.width * across) / 2, across, down };
  }

  /** @param {Iterable<Placed>} boxes @param {Area} view */
  draw(boxes, view) {
    const pen = this.strip.getContext("2d");
    if (!pen) return;
    const { left, across, down } = this.mapping();
    /** @param {Area} area @param {number} least @returns {[number, number, number, number]} */
    const mapped = ({ x, y, width, height }, least) => [
      left + x * across,
      y * down,
      Math.max(width * across, 1),
      Math.max(height * down, least),
    ];
    pen.clearRect(0, 0, this.strip.width, this.strip.height);
    for (const placed of boxes) {
      pen.fillStyle = placed.isOpen ? "#8791a326" : "#8791a3aa";
      pen.fillRect(...mapped(placed, 0.6));
    }
    pen.fillStyle = "#3b82f626";
    pen.strokeStyle = "#3b82f6";
    pen.fillRect(...mapped(view, 3));
    pen.strokeRect(...mapped(view, 3));
  }
};
