// Turns the pages of a single-file report. site/single_file.py says how it holds them.
"use strict";

reportgen.pages = (() => {
  const store = document.getElementById("other-pages");
  /** @type {Map<string, Node[]>} */
  const visited = new Map();
  /** @type {Map<string, Node[]>} */
  const parts = new Map();
  let shown = "";

  /**
   * Unlike innerHTML, this lets the scripts of a user's template run.
   * @param {Element | null | undefined} holder
   */
  const unpack = (holder) => [...document.createRange().createContextualFragment(holder?.textContent ?? "").childNodes];

  /** @param {string} name */
  function part(name) {
    const nodes = parts.get(name) ?? unpack(store?.querySelector(`[data-part="${name}"]`));
    parts.set(name, nodes);
    return nodes;
  }

  /**
   * Puts the page with this anchor in place of the current one. The first page's is empty.
   * @param {string} anchor
   */
  function show(anchor) {
    if (!store || anchor === shown) return;
    if (store.parentElement !== document.body) document.body.append(store);
    const leaving = [...document.body.childNodes].filter((node) => node !== store);
    visited.set(shown, leaving);
    for (const node of leaving) node.remove();
    const holder = document.getElementById(anchor);
    const added = holder?.dataset.parts?.split(" ").filter(Boolean).flatMap(part) ?? [];
    store.before(...(visited.get(anchor) ?? [...added, ...unpack(holder)]));
    shown = anchor;
    fillImages();
    fillCharts(holder?.dataset.page ?? "");
  }

  /** @param {string} page */
  async function fillCharts(page) {
    const figures = [...document.querySelectorAll("figure[data-chart]:not(:has(.chart))")];
    if (!figures.length) return;
    const charts = await reportgen.core.load(`${reportgen.core.folderOf(page)}charts.json`);
    for (const figure of figures.filter((each) => !each.querySelector(".chart"))) {
      figure.insertAdjacentHTML("afterbegin", charts[Number(figure.getAttribute("data-chart"))]);
    }
  }

  /** A style shows an image that pages share. With its address as well, it can be saved and copied. */
  function fillImages() {
    for (const image of document.querySelectorAll("img[data-image]")) {
      image.setAttribute("src", getComputedStyle(image).content.slice('url("'.length, -'")'.length));
    }
  }

  if (store) fillImages();
  return { show };
})();

// What tables do with their cells: order them, match them to a filter, and write them as CSV.
"use strict";

reportgen.cells = (() => {
  const { withCommas } = reportgen.core;
  // "[1, 8", "1, 8, 8" or "1x8x8", and so also "2,048".
  const SHAPE = /\[[\d?, ]*\]?|(?<![\w.])[\d?]+(?:(?:, ?|[x×])[\d?]+)+\]?/g;

  /** @param {Cell} cell */
  function fullText(cell) {
    if (!Array.isArray(cell)) return String(cell ?? "unknown");
    const [text, , details] = cell;
    return details || text;
  }

  /**
   * As it shows, and as it is copied.
   * @param {Cell} cell
   */
  function everyText(cell) {
    if (typeof cell === "number") return `${cell}\n${withCommas(cell)}`;
    return Array.isArray(cell) ? `${cell[0]}\n${cell[2]}` : fullText(cell);
  }

  /**
   * Null for what has no place in the order.
   * @param {Cell} cell
   */
  function sortKey(cell) {
    if (!Array.isArray(cell)) return cell === "" ? null : cell;
    const [, order] = cell;
    return order;
  }

  /**
   * Numbers, then text, then blanks.
   * @template {Row} Item
   * @param {Item[]} rows
   * @param {string} key
   * @param {number} sign
   */
  function sorted(rows, key, sign) {
    // Each distinct value is ranked once, since collation is the slow part.
    const distinct = [...new Set(rows.map((row) => sortKey(row.cells[key])))];
    const numbers = distinct.filter((value) => typeof value === "number").sort((a, b) => a - b);
    const texts = distinct.filter((value) => typeof value === "string");
    texts.sort(new Intl.Collator("en", { numeric: true }).compare);
    /** @type {Map<string | number | null, number>} */
    const ranks = new Map([...numbers, ...texts].map((value, rank) => [value, rank * sign]));
    const ranked = rows.map((row) => ({ row, rank: ranks.get(sortKey(row.cells[key])) ?? distinct.length }));
    return ranked.sort((a, b) => a.rank - b.rank).map(({ row }) => row);
  }

  /**
   * The form in which a filter and a row are compared.
   * @param {string} text
   */
  const searchable = (text) => text.toLowerCase().replace(/(?<=[\d?]), (?=[\d?])/g, ",");

  /**
   * A run of whole sizes: "1,8" is not in "[1,80]".
   * @param {string} shape
   */
  function shapeTest(shape) {
    const sizes = shape
      .replaceAll(" ", "")
      .replace(/[x×]/g, ",")
      .replace(/[[\]?]/g, "\\$&");
    const pattern = new RegExp(
      `${shape.startsWith("[") ? "" : "(?<!\\d)"}${sizes}${/\d$/.test(sizes) ? "(?!\\d)" : ""}`,
    );
    return (/** @type {string} */ text) => pattern.test(text) || (/[x×]/.test(shape) && text.includes(shape));
  }

  /**
   * The items that hold the query as a phrase, such as "axis 0". If none does, those that hold each of its words.
   * @template Item
   * @param {Item[]} items
   * @param {string} query
   * @param {(item: Item) => string} textOf Gives searchable text.
   */
  function matching(items, query, textOf) {
    const lower = query.toLowerCase().trim();
    if (!lower) return items;
    const shapes = (lower.match(SHAPE) ?? []).map(shapeTest);
    const words = lower.replace(SHAPE, " ").split(/\s+/).filter(Boolean);
    const found = items.filter((item) => {
      const text = textOf(item);
      return words.every((word) => text.includes(word)) && shapes.every((test) => test(text));
    });
    const phrases = words.length > 1 ? found.filter((item) => textOf(item).includes(words.join(" "))) : [];
    return phrases.length ? phrases : found;
  }

  /** @param {Cell} cell */
  function csvField(cell) {
    let text = fullText(cell);
    // A spreadsheet would run these as formulas. Plain numbers stay numbers.
    if (/^\s*[=+\-@]|^[\t\r]/.test(text) && !/^-?\d+(\.\d+)?(e[+-]?\d+)?$/.test(text)) text = `'${text}`;
    return `"${text.replaceAll('"', '""')}"`;
  }

  /** @param {Cell[][]} rows */
  function csv(rows) {
    const lines = rows.map((cells) => `${cells.map(csvField).join(",")}\r\n`);
    // The byte-order mark makes Excel read UTF-8.
    return new Blob(["\ufeff", lines.join("")], { type: "text/csv" });
  }

  return { everyText, sorted, searchable, matching, csv };
})();

// Sorting, filtering, paging and CSV for tables. Only one page of rows is ever in the document.
"use strict";

/** @typedef {Row & { element?: HTMLTableRowElement, words?: string }} TableRow */

reportgen.Table = (() => {
  const { element, save, fileName, failure, address, addCopyButtons, cellContent, withCommas } = reportgen.core;
  const { everyText, sorted, searchable, matching, csv } = reportgen.cells;
  const PAGE_SIZE = 25;
  const MOST_ROWS_AT_ONCE = 5000;
  const MOST_PRINTED_ROWS = 2000;

  /** @param {string} text @param {string} ariaLabel @param {() => void} onclick */
  const button = (text, ariaLabel, onclick) => element("button", { type: "button", ariaLabel, onclick }, text);

  /** @param {HTMLTableCellElement | undefined} cell @returns {Cell} */
  function cellValue(cell) {
    if (cell?.dataset.cell) return JSON.parse(cell.dataset.cell);
    return (cell?.querySelector(".value") ?? cell)?.textContent.trim() ?? "";
  }

  class Table {
    /**
     * @param {HTMLTableElement} table
     * @param {string} page
     * @param {(() => Promise<Row[]>) | null} loadRows Without it, a cell's value is its `data-cell` or its text.
     */
    constructor(table, page, loadRows) {
      this.table = table;
      this.page = page;
      this.loadRows = loadRows;
      this.name = table.dataset.table ?? "";
      this.body = table.tBodies[0];
      this.first = 0;
      this.pageSize = Number(table.dataset.pageSize ?? PAGE_SIZE);
      this.columns = [...(table.tHead?.querySelectorAll("th") ?? [])].map((header) => {
        const { key = "", kind = "text" } = header.dataset;
        return { key, kind, header, heading: header.textContent };
      });
      const inPage = [...this.body.rows].filter((row) => !row.matches(".group"));
      /** @type {TableRow[]} */
      this.rows = inPage.map((row, at) => ({ id: row.id || String(at), cells: {}, element: row }));
      // The ids serve links when scripts are off. With them, the browser would jump here instead of to the viewer.
      for (const row of inPage) row.removeAttribute("id");
      this.shown = this.rows;
      this.total = Number(table.dataset.count ?? this.rows.length);
      /** @type {{ key: string, sign: number } | null} */
      this.order = null;
      /** @type {Promise<boolean> | null} */
      this.completion = null;

      const label = `Filter ${this.name}`;
      this.filter = element("input", { type: "search", placeholder: label, ariaLabel: label, autocomplete: "off" });
      this.filter.oninput = () => this.update();
      this.filter.hidden = this.total < Number(table.dataset.filterFrom ?? 0);
      this.status = element("span", { className: "note", role: "status" });
      this.back = button("‹", `Previous ${this.name}`, () => this.turn(-1));
      this.next = button("›", `Next ${this.name}`, () => this.turn(1));
      const download = button("CSV", `Download ${this.name} as CSV`, () => this.download());
      this.tools = element(
        "div",
        { className: "table-tools" },
        this.filter,
        this.status,
        this.back,
        this.next,
        download,
      );
      table.parentElement?.before(this.tools);
      for (const column of this.columns) {
        const onclick = () => this.sortBy(column);
        column.header.replaceChildren(element("button", { type: "button", onclick }, column.heading));
      }
    }

    /** Shows the first page. A long table waits for its rows until it is near the screen. */
    async start() {
      this.draw();
      if (!this.loadRows) return;
      if (this.total <= MOST_ROWS_AT_ONCE) return this.update();
      const watcher = new IntersectionObserver((changes) => {
        if (!changes.some((change) => change.isIntersecting)) return;
        watcher.disconnect();
        if (!this.completion) this.update();
      });
      watcher.observe(this.table);
    }

    /** Gets the cells, the first time that anything needs them. Says whether it could. */
    complete() {
      this.completion ??= this.fillRows().then(
        () => true,
        (error) => {
          this.completion = null;
          this.tools.after(failure(`${error.message}, so only the first rows show.`, () => this.update()));
          return false;
        },
      );
      return this.completion;
    }

    async fillRows() {
      this.tools.parentElement?.querySelector(":scope > .failure")?.remove();
      if (this.loadRows) this.rows = this.shown = (await this.loadRows()).map((row) => ({ ...row }));
      for (const { cells, element: row } of this.loadRows ? [] : this.rows) {
        for (const { key, header } of this.columns) cells[key] = cellValue(row?.cells[header.cellIndex]);
      }
    }

    /**
     * A third click on a heading restores the first order.
     * @param {Column} column
     */
    sortBy({ key, kind }) {
      const sign = kind === "number" ? -1 : 1;
      if (this.order?.key !== key) this.order = { key, sign };
      else this.order = this.order.sign === sign ? { key, sign: -sign } : null;
      return this.update();
    }

    async update() {
      if (!(await this.complete())) return;
      const { order } = this;
      for (const { key, header } of this.columns) {
        if (key === order?.key) header.setAttribute("aria-sort", order.sign > 0 ? "ascending" : "descending");
        else header.removeAttribute("aria-sort");
      }
      const kept = matching(this.rows, this.filter.value, (row) => this.wordsOf(row));
      this.shown = this.arrange(order ? sorted(kept, order.key, order.sign) : kept);
      this.total = this.shown.length;
      this.first = 0;
      this.draw();
    }

    /**
     * A kind of table may leave out more rows, or put them in another order.
     * @param {TableRow[]} rows
     */
    arrange(rows) {
      return rows;
    }

    /** @param {TableRow} _row @param {TableRow | undefined} _above @returns {Element | undefined} */
    headingOver(_row, _above) {
      return undefined;
    }

    /** @param {TableRow} row */
    wordsOf(row) {
      if (row.words === undefined) {
        const searched = this.columns.filter(({ header }) => !("unsearched" in header.dataset));
        const values = searched.map(({ key }) => everyText(row.cells[key]));
        const shown = this.loadRows
          ? []
          : searched.map(({ header }) => row.element?.cells[header.cellIndex].textContent);
        row.words = searchable([...values, ...shown].join("\n"));
      }
      return row.words;
    }

    /** @param {number} pages */
    async turn(pages) {
      if (!(await this.complete())) return;
      this.first += pages * this.pageSize;
      this.draw();
    }

    /** @param {TableRow} row */
    elementOf(row) {
      /** @param {Column} column */
      const makeCell = ({ key, kind }) => {
        if (key === "inputs" && this.loadRows)
          return element("td", {}, element("span", { className: "long scoped" }, String(row.cells[key])));
        if (kind !== "index")
          return element("td", { className: kind === "number" ? kind : "" }, cellContent(row.cells[key], kind));
        const link = element("a", { href: address(this.page, row.id) }, String(row.cells[key]));
        return element("td", { className: "number" }, link);
      };
      row.element ??= element("tr", {}, this.columns.map(makeCell));
      return row.element;
    }

    draw(size = this.pageSize, first = this.first) {
      const visible = this.shown.slice(first, first + size);
      const rows = visible.flatMap((row, at) => [this.headingOver(row, visible[at - 1]) ?? [], this.elementOf(row)]);
      this.body.replaceChildren(...rows.flat());
      this.table.classList.add("paged");
      addCopyButtons(this.body);
      const isPaged = this.total > visible.length;
      const span = isPaged ? `${withCommas(first + 1)}–${withCommas(first + visible.length)} of ` : "";
      this.status.textContent = `${span}${withCommas(this.total)} ${this.total === 1 ? "row" : "rows"}`;
      this.back.hidden = this.next.hidden = !isPaged;
      this.back.disabled = first === 0;
      this.next.disabled = first + size >= this.total;
    }

    /** The count of rows is printed too, so a table that is cut short says so. */
    async drawForPrint() {
      await this.complete();
      this.draw(MOST_PRINTED_ROWS, 0);
    }

    /**
     * Says whether there is such a row.
     * @param {string} id
     */
    async reveal(id) {
      if (!(await this.complete())) return false;
      if (!this.shown.some((row) => row.id === id)) {
        this.filter.value = "";
        await this.update();
      }
      const at = this.shown.findIndex((row) => row.id === id);
      if (at < 0) {
        this.tools.after(failure(`This model has no ${id.replace(/-(\d+)-(\d+)/, " $2 in graph $1")}.`));
        this.tools.scrollIntoView();
        return false;
      }
      this.first = at - (at % this.pageSize);
      this.draw();
      this.marked?.classList.remove("marked");
      this.marked = this.elementOf(this.shown[at]);
      this.marked.classList.add("marked");
      this.marked.scrollIntoView({ block: "center" });
      this.marked.querySelector("a")?.focus({ preventScroll: true });
      return true;
    }

    async download() {
      if (!(await this.complete())) return;
      const headings = this.columns.map(({ heading }) => heading);
      const rows = this.shown.map(({ cells }) => this.columns.map(({ key }) => cells[key]));
      save(fileName(this.table, `${this.name}.csv`), csv([headings, ...rows]));
    }
  }

  return Table;
})();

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

// The index's table of models: its filters and its order, which the address holds, and which columns fit.
"use strict";

reportgen.Catalogue = (() => {
  const { element, find } = reportgen.core;
  const PHONE = matchMedia("(max-width: 860px)");

  class Catalogue extends reportgen.Table {
    /** @param {HTMLTableElement} table @param {string} page */
    constructor(table, page) {
      super(table, page, null);
      const main = table.closest("main") ?? document;
      this.box = /** @type {HTMLElement} */ (table.parentElement);
      this.menus = [...(main.querySelector(".facets")?.querySelectorAll("select") ?? [])];
      this.families = new Map([...this.body.querySelectorAll("tr.group")].map((row) => [row.id, row]));
      this.byFolder = element("input", { type: "checkbox", autocomplete: "off", onchange: () => this.update() });
      for (const menu of this.menus) menu.onchange = () => this.update();
      const section = main.querySelector(".scatter")?.parentElement;
      this.chart = section ? new reportgen.Chart(section, () => this.update()) : null;
      /** @type {Map<string, boolean>} The reader's own choice of columns. */
      this.wanted = new Map();
      this.optional = this.columns.filter(({ header }) => header.dataset.rank);
      this.boxes = new Map(this.optional.map(({ key }) => [key, this.columnBox(key)]));
      this.chooser = element("summary");
    }

    /** @param {string} key */
    columnBox(key) {
      const box = element("input", { type: "checkbox", autocomplete: "off" });
      box.onchange = () => {
        this.wanted.set(key, box.checked);
        this.fitColumns();
      };
      return box;
    }

    async start() {
      const choices = this.optional.map(({ key, heading }) => element("label", {}, this.boxes.get(key), heading));
      this.tools.append(element("details", { className: "chooser" }, this.chooser, element("div", {}, choices)));
      if (this.rows.some((row) => row.element?.dataset.folder)) {
        this.filter.after(element("label", {}, this.byFolder, "Group by folder"));
      }
      addEventListener("resize", () => this.table.isConnected && this.draw());
      addEventListener("popstate", () => this.table.isConnected && this.readAddress());
      await this.readAddress();
    }

    async readAddress() {
      const query = new URLSearchParams(location.search);
      this.filter.value = query.get("q") ?? "";
      this.byFolder.checked = query.get("group") === "folder";
      for (const menu of [...this.menus, ...(this.chart?.menus ?? [])]) {
        const options = [...menu.options];
        const named = options.find(({ value }) => value.toLowerCase() === query.get(menu.name)?.toLowerCase());
        (named ?? options.find((option) => option.defaultSelected) ?? options[0]).selected = true;
      }
      const sort = query.get("sort") ?? "";
      const key = sort.replace(/^-/, "");
      this.order = this.columns.some((column) => column.key === key) ? { key, sign: key === sort ? 1 : -1 } : null;
      await this.update();
    }

    writeAddress() {
      const query = new URLSearchParams();
      if (this.filter.value) query.set("q", this.filter.value);
      for (const menu of [...this.menus, ...(this.chart?.menus ?? [])]) {
        if (menu.value && !menu.selectedOptions[0].defaultSelected) query.set(menu.name, menu.value);
      }
      if (this.order) query.set("sort", (this.order.sign < 0 ? "-" : "") + this.order.key);
      if (this.byFolder.checked) query.set("group", "folder");
      const address = new URL(location.href);
      address.search = String(query);
      if (address.href !== location.href) history.replaceState(history.state, "", address);
    }

    /** @param {TableRow[]} rows */
    arrange(rows) {
      const chosen = this.menus.filter((menu) => menu.value);
      const kept = rows.filter((row) => {
        const facets = chosen.length ? JSON.parse(row.element?.dataset.facets ?? "{}") : {};
        return chosen.every((menu) => facets[menu.name]?.includes(menu.value));
      });
      if (!this.byFolder.checked) return kept;
      const compare = new Intl.Collator("en", { numeric: true }).compare;
      return kept.sort((a, b) => compare(a.element?.dataset.folder ?? "", b.element?.dataset.folder ?? ""));
    }

    async update() {
      for (const menu of this.menus) menu.classList.toggle("chosen", menu.value !== "");
      this.table.classList.toggle("by-folder", this.byFolder.checked);
      this.table.classList.toggle("flat", this.byFolder.checked || this.order !== null);
      await super.update();
      this.writeAddress();
    }

    /** @param {TableRow} row @param {TableRow | undefined} above */
    headingOver(row, above) {
      const [own, other] = [row.element?.dataset, above?.element?.dataset];
      if (this.byFolder.checked && own?.folder !== other?.folder) {
        return element("tr", { className: "group" }, element("td", {}, own?.folder || "top folder"));
      }
      const isInFamilies = !this.byFolder.checked && !this.order;
      return isInFamilies && own?.family !== other?.family ? this.families.get(own?.family ?? "") : undefined;
    }

    /** @param {number} [size] @param {number} [start] */
    draw(size, start) {
      super.draw(size, start);
      this.fitColumns();
      this.chart?.draw(this.shown, this.columns);
    }

    /** Hides the columns that matter least until the table fits, but none that the reader chose or is using. */
    fitColumns() {
      const inUse = [this.order?.key, ...this.menus.filter((menu) => menu.value).map((menu) => menu.name)];
      /** @param {{ header: HTMLElement }} column */
      const rankOf = ({ header }) => Number(header.dataset.rank);
      const spare = this.optional.filter(({ key }) => !this.wanted.has(key) && !inUse.includes(key));
      spare.sort((a, b) => rankOf(a) - rankOf(b));
      for (const column of this.optional) this.showColumn(column, this.wanted.get(column.key) ?? true);
      const fits = () => this.table.offsetWidth <= this.box.clientWidth + 1;
      for (let column = spare.pop(); column && !PHONE.matches && !fits(); column = spare.pop()) {
        this.showColumn(column, false);
      }
      this.box.classList.toggle("fits", fits());
      const hidden = this.optional.filter(({ header }) => header.hidden).length;
      this.chooser.textContent = hidden ? `Columns (${hidden} hidden)` : "Columns";
    }

    /** @param {{ key: string, header: HTMLTableCellElement }} column @param {boolean} isShown */
    showColumn({ key, header }, isShown) {
      header.hidden = !isShown;
      const box = this.boxes.get(key);
      if (box) box.checked = isShown;
      const width = this.columns.filter((column) => !column.header.hidden).length;
      for (const row of this.body.rows) {
        if (row.matches(".group")) find(row, "td", HTMLTableCellElement).colSpan = width;
        else row.cells[header.cellIndex].hidden = !isShown;
      }
    }

    /**
     * Turns to the page of the table that holds a family.
     * @param {string} id
     */
    async reveal(id) {
      const first = this.rows.find((row) => row.element?.dataset.family === id);
      if (!first) return false;
      if (!this.shown.includes(first)) for (const menu of this.menus) menu.value = "";
      return super.reveal(first.id);
    }
  }

  return Catalogue;
})();
