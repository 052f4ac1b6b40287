// The index's chart of any two figures. render/html/scatter.py gives each model its place on each axis.
"use strict";

/** @typedef {[title: string, ticks: [share: number, text: string][]]} Scale */
/** @typedef {{ left: number, right: number, top: number, bottom: number }} Room */
/** @typedef {{ row: HTMLTableRowElement, cells: HTMLTableCellElement[], at: number[] }} Dot */

reportgen.Chart = (() => {
  const { find, shape, withCommas } = reportgen.core;
  const RADIUS = 5;
  const LETTER_WIDTH = 6.2;
  const LINE_HEIGHT = 13;
  const MOST_LABELS = 120;
  const TICK_SPACING = [80, 44];

  /**
   * The part of an axis that holds these places, spread over so many pixels.
   * @param {Scale} scale @param {number[]} places @param {number} length @param {number} spacing
   */
  function zoomed([title, ticks], places, length, spacing) {
    const below = ticks.findLastIndex(([share]) => share < Math.min(...places));
    const above = ticks.findIndex(([share]) => share > Math.max(...places));
    const kept = places.length ? ticks.slice(Math.max(below, 0), above < 0 ? undefined : above + 1) : ticks;
    const [[low], [high]] = [kept[0], kept[kept.length - 1]];
    const stride = Math.ceil((kept.length * spacing) / Math.max(length + spacing, 1));
    /** @param {number} share */
    const pixel = (share) => Math.round((length * (share - low)) / (high - low || 1));
    return { title, pixel, ticks: kept.filter((_, at) => at % stride === 0) };
  }

  /** @param {Room} a @param {Room} b */
  const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

  /**
   * Beside its dot, clear of all else, and inside the chart.
   * @param {string} text @param {number} x @param {number} y @param {Room[]} taken @param {number} chartWidth
   */
  function roomFor(text, x, y, taken, chartWidth) {
    const width = text.length * LETTER_WIDTH;
    const beside = [x + 2 * RADIUS, x - 2 * RADIUS - width];
    const over = Math.max(Math.min(x - width / 2, chartWidth - width), 0);
    const corners = [
      ...beside.map((left) => [left, y - LINE_HEIGHT / 2]),
      ...[...beside, over].flatMap((left) => [y - RADIUS - LINE_HEIGHT, y + RADIUS].map((top) => [left, top])),
    ];
    return corners
      .map(([left, top]) => ({ left, top, right: left + width, bottom: top + LINE_HEIGHT }))
      .find((room) => room.left >= 0 && room.right <= chartWidth && !taken.some((other) => overlap(room, other)));
  }

  /** @param {Dot} dot @param {number} x @param {number} y @param {Room | undefined} room */
  function mark({ row, cells }, x, y, room) {
    const link = find(row, "a", HTMLAnchorElement);
    const figures = cells.map((cell) => `${cell.dataset.label}: ${cell.firstChild?.textContent}`);
    const doubt = cells.some((cell) => "qualified" in cell.dataset) ? " qualified" : "";
    const attributes = { class: `mark ${row.dataset.style}${doubt}`, "data-href": link.getAttribute("href") ?? "" };
    const title = shape("title", {}, [link.textContent, ...figures].join("\n"));
    const group = shape("g", attributes, title, shape("circle", { cx: x, cy: y, r: RADIUS }));
    if (room) {
      const place = room.right < x ? { x: room.right, "text-anchor": "end" } : { x: room.left, "text-anchor": "start" };
      group.append(shape("text", { ...place, y: room.bottom - 3 }, row.dataset.point ?? ""));
    }
    return group;
  }

  class Chart {
    /** @param {HTMLElement} section @param {() => void} onChange */
    constructor(section, onChange) {
      this.menus = ["x", "y"].map((name) => find(section, `select[name="${name}"]`, HTMLSelectElement));
      for (const menu of this.menus) menu.onchange = onChange;
      this.status = find(section, '[role="status"]', HTMLElement);
      this.frame = find(section, ".chart", HTMLElement);
      this.svg = find(section, "svg", SVGSVGElement);
    }

    /** @param {TableRow[]} rows @param {{ key: string, header: HTMLTableCellElement }[]} columns @returns {Dot[]} */
    dotsOf(rows, columns) {
      const indices = this.menus.map((menu) => columns.find(({ key }) => key === menu.value)?.header.cellIndex ?? 0);
      return rows.flatMap(({ element: row }) => {
        const cells = row ? indices.map((index) => row.cells[index]) : [];
        const at = cells.map((cell) => Number(cell.dataset.at));
        return row && !at.some(Number.isNaN) ? [{ row, cells, at }] : [];
      });
    }

    /** @param {TableRow[]} rows @param {{ key: string, header: HTMLTableCellElement }[]} columns */
    draw(rows, columns) {
      const dots = this.dotsOf(rows, columns);
      const { width, height } = this.svg.getBoundingClientRect();
      const [across, up] = this.menus.map((menu, side) => {
        const scale = JSON.parse(menu.selectedOptions[0].dataset.scale ?? "");
        const places = dots.map(({ at }) => at[side]);
        return zoomed(scale, places, [width, height][side], TICK_SPACING[side]);
      });
      const centres = dots.map(({ at }) => [across.pixel(at[0]), height - up.pixel(at[1])]);
      const taken = centres.map(([x, y]) => ({ left: x - 4, right: x + 4, top: y - 4, bottom: y + 4 }));
      const marks = centres.map(([x, y], at) => {
        const hasRoom = taken.length < dots.length + MOST_LABELS;
        const room = hasRoom ? roomFor(dots[at].row.dataset.point ?? "", x, y, taken, width) : undefined;
        if (room) taken.push(room);
        return mark(dots[at], x, y, room);
      });
      this.svg.replaceChildren(
        ...up.ticks.flatMap(([share, text]) => {
          const y = height - up.pixel(share);
          return [shape("line", { x2: "100%", y1: y, y2: y }), shape("text", { class: "y", y }, text)];
        }),
        ...across.ticks.map(([share, text]) => shape("text", { class: "x", x: across.pixel(share), y: "100%" }, text)),
        shape("text", { class: "x title", x: "50%", y: "100%" }, across.title),
        shape("text", { class: "y title" }, up.title),
        ...marks,
      );
      this.frame.setAttribute("aria-label", `${up.title} against ${across.title}`);
      const unlabelled = 2 * dots.length - taken.length;
      const hint = unlabelled ? " Point at a dot for its name, or filter." : "";
      this.status.textContent = `${withCommas(dots.length)} of ${withCommas(rows.length)} are plotted.${hint}`;
    }
  }

  return Chart;
})();
