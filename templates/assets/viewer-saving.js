// The drawing on screen as an SVG file, with its title and legend beside it.
"use strict";

reportgen.svgFile = (() => {
  const { shape } = reportgen.Painter;
  const LEGEND_WIDTH = 280;
  const ROW_HEIGHT = 18;

  /** @param {string} text Broken between words where it can be, to fit the legend's width. */
  const wrap = (text) => text.match(/\S.{0,37}(?=\s|$)|\S{38}/gu) ?? [];

  /**
   * @param {SVGSVGElement} drawing
   * @param {Scene} scene
   * @param {{ headings: string[], swatches: Swatch[], notes: string[] }} legend
   */
  function svgFile(drawing, scene, { headings, swatches, notes }) {
    const key = shape("g", { class: "legend" });
    let y = 8;
    /** @param {string} text @param {Record<string, string | number>} attributes */
    const write = (text, attributes = {}) => {
      for (const line of wrap(text)) {
        y += ROW_HEIGHT;
        key.append(shape("text", { y, ...attributes }, line));
      }
    };
    for (const heading of headings) write(heading, { class: "layer" });
    for (const [label, fill] of swatches) {
      key.append(shape("rect", { y: y + ROW_HEIGHT - 9, width: 10, height: 10, rx: 2, fill }));
      write(label, { x: 16 });
    }
    for (const note of notes) write(note);

    const left = Math.ceil(scene.width);
    const [width, height] = [left + LEGEND_WIDTH, Math.ceil(Math.max(scene.height, y + ROW_HEIGHT))];
    key.setAttribute("transform", `translate(${left} 0)`);
    const parts = [...drawing.children].map((part) => part.cloneNode(true));
    const size = { width, height, viewBox: `0 0 ${width} ${height}` };
    const [title, paper] = [shape("title", {}, headings.join(", ")), shape("rect", { class: "paper", width, height })];
    const file = shape("svg", { class: "drawing", role: "img", ...size }, title, paper, ...parts, key);
    return new Blob([new XMLSerializer().serializeToString(file)], { type: "image/svg+xml" });
  }

  return svgFile;
})();
