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
