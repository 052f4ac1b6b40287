// Sorting, filtering, paging and CSV for tables. Only one page of rows is ever in the document.
"use strict";

/** @typedef {Row & { group?: string, element?: HTMLTableRowElement, words?: string }} TableRow */

reportgen.Table = (() => {
  const { element, save, address, addCopyButtons, cellContent, withCommas } = reportgen.core;
  const PAGE_SIZE = 25;
  // Intl takes 20 ms to start, so a page does not touch it while it loads.
  const naturalOrder = () => new Intl.Collator("en", { numeric: true }).compare;

  /** @param {Cell} cell */
  function fullText(cell) {
    if (!Array.isArray(cell)) return String(cell ?? "unknown");
    const [text, , details] = cell;
    return details || text;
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
   * @param {TableRow[]} rows
   * @param {string} key
   * @param {number} sign
   */
  function sorted(rows, key, sign) {
    // Each distinct value is ranked once, since collation is the slow part.
    const distinct = [...new Set(rows.map((row) => sortKey(row.cells[key])))];
    const numbers = distinct.filter((value) => typeof value === "number").sort((a, b) => a - b);
    const texts = distinct.filter((value) => typeof value === "string").sort(naturalOrder());
    /** @type {Map<string | number | null, number>} */
    const ranks = new Map([...numbers, ...texts].map((value, rank) => [value, rank * sign]));
    const ranked = rows.map((row) => ({ row, rank: ranks.get(sortKey(row.cells[key])) ?? distinct.length }));
    return ranked.sort((a, b) => a.rank - b.rank).map(({ row }) => row);
  }

  /** @param {Cell} cell */
  function csvField(cell) {
    let text = fullText(cell);
    // A spreadsheet would run these as formulas. Plain numbers stay numbers.
    if (/^\s*[=+\-@]|^[\t\r]/.test(text) && !/^-?\d+(\.\d+)?(e[+-]?\d+)?$/.test(text)) text = `'${text}`;
    return `"${text.replaceAll('"', '""')}"`;
  }

  /** @param {string} text @param {string} ariaLabel @param {() => void} onclick */
  const button = (text, ariaLabel, onclick) => element("button", { type: "button", ariaLabel, onclick }, text);

  class Table {
    /**
     * @param {HTMLTableElement} table
     * @param {string} page
     * @param {(() => Promise<Row[]>) | null} loadRows Without it, each cell holds its value in `data-cell`.
     */
    constructor(table, page, loadRows) {
      this.table = table;
      this.page = page;
      this.loadRows = loadRows;
      this.name = table.dataset.table ?? "";
      this.body = table.tBodies[0];
      this.start = 0;
      this.pageSize = Number(table.dataset.pageSize ?? PAGE_SIZE);
      this.columns = [...(table.tHead?.querySelectorAll("th") ?? [])].map((header) => {
        const { key = "", kind = "text" } = header.dataset;
        return { key, kind, header, heading: header.textContent };
      });
      /** @type {TableRow[]} */
      this.rows = [...this.body.rows].map((row) => ({ id: row.id, cells: {}, group: row.dataset.group, element: row }));
      // The ids serve links when scripts are off. With them, the browser would jump here instead of to the viewer.
      for (const row of this.body.rows) row.removeAttribute("id");
      this.ordered = this.shown = this.rows;
      this.total = Number(table.dataset.count ?? this.rows.length);
      /** @type {{ key: string, sign: number } | null} */
      this.order = null;
      /** @type {Promise<void> | null} */
      this.completion = null;

      const label = `Filter ${this.name}`;
      const update = () => this.update();
      this.filter = element("input", { type: "search", placeholder: label, ariaLabel: label, oninput: update });
      this.filter.hidden = this.total < Number(table.dataset.filterFrom ?? 0);
      this.grouping = element("input", { type: "checkbox", onchange: update });
      this.status = element("span", { className: "note", role: "status" });
      this.back = button("‹", `Previous ${this.name}`, () => this.turn(-1));
      this.next = button("›", `Next ${this.name}`, () => this.turn(1));
      this.addTools();
      table.classList.add("paged");
      this.draw();
    }

    addTools() {
      const hasFolders = "grouped" in this.table.dataset && this.rows.some((row) => row.group);
      const grouping = hasFolders && element("label", {}, this.grouping, "Group by folder");
      const download = button("CSV", `Download ${this.name} as CSV`, () => this.download());
      const tools = [this.filter, grouping, this.status, this.back, this.next, download];
      this.table.parentElement?.before(element("div", { className: "table-tools" }, tools));
      for (const column of this.columns) {
        const onclick = () => this.sortBy(column);
        column.header.replaceChildren(element("button", { type: "button", onclick }, column.heading));
      }
    }

    /** Gets the cells, the first time that anything needs them. */
    complete() {
      this.completion ??= this.fillRows();
      return this.completion;
    }

    async fillRows() {
      if (this.loadRows) {
        const inPage = new Map(this.rows.map((row) => [row.id, row.element]));
        this.rows = (await this.loadRows()).map((row) => ({ ...row, element: inPage.get(row.id) }));
        this.ordered = this.shown = this.rows;
        return;
      }
      for (const row of this.rows) {
        for (const { key, header } of this.columns) {
          row.cells[key] = JSON.parse(row.element?.cells[header.cellIndex].dataset.cell ?? '""');
        }
      }
    }

    /** @param {Column & { header: HTMLElement }} column */
    async sortBy({ key, kind, header }) {
      const firstSign = kind === "number" ? -1 : 1;
      const sign = this.order?.key === key ? -this.order.sign : firstSign;
      this.order = { key, sign };
      for (const column of this.columns) column.header.removeAttribute("aria-sort");
      header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      await this.complete();
      this.ordered = sorted(this.rows, key, sign);
      await this.update();
    }

    async update() {
      await this.complete();
      const words = this.filter.value.toLowerCase().split(/\s+/).filter(Boolean);
      this.shown = this.ordered.filter((row) => words.every((word) => this.wordsOf(row).includes(word)));
      if (this.grouping.checked) {
        const compare = naturalOrder();
        this.shown.sort((a, b) => compare(a.group ?? "", b.group ?? ""));
      }
      this.table.classList.toggle("grouped", this.grouping.checked);
      this.total = this.shown.length;
      this.start = 0;
      this.draw();
    }

    /** @param {TableRow} row */
    wordsOf(row) {
      row.words ??= this.columns
        .filter(({ header }) => !header.hidden)
        .map(({ key }) => fullText(row.cells[key]))
        .join("\n")
        .toLowerCase();
      return row.words;
    }

    /** @param {number} pages */
    async turn(pages) {
      await this.complete();
      this.start += pages * this.pageSize;
      this.draw();
    }

    /** @param {TableRow} row */
    elementOf(row) {
      /** @param {Column} column */
      const makeCell = ({ key, kind }) => {
        if (kind !== "index")
          return element("td", { className: kind === "number" ? kind : "" }, cellContent(row.cells[key], kind));
        const link = element("a", { href: address(this.page, row.id) }, String(row.cells[key]));
        return element("td", { className: "number" }, link);
      };
      row.element ??= element("tr", {}, this.columns.map(makeCell));
      return row.element;
    }

    draw(size = this.pageSize, start = this.start) {
      const visible = this.shown.slice(start, start + size);
      const rows = visible.flatMap((row, at) => {
        if (!this.grouping.checked || row.group === visible[at - 1]?.group) return this.elementOf(row);
        const title = element("td", { colSpan: this.columns.length }, row.group || "top folder");
        return [element("tr", { className: "group" }, title), this.elementOf(row)];
      });
      // Rows that are already in place keep their layout.
      if (rows.every((row, at) => row === this.body.rows[at])) {
        for (const row of [...this.body.rows].slice(rows.length)) row.remove();
      } else this.body.replaceChildren(...rows);
      addCopyButtons(this.body);
      const isPaged = this.total > this.pageSize;
      const span = isPaged ? `${withCommas(start + 1)}–${withCommas(start + visible.length)} of ` : "";
      this.status.textContent = `${span}${withCommas(this.total)} ${this.total === 1 ? "row" : "rows"}`;
      this.back.hidden = this.next.hidden = !isPaged;
      this.back.disabled = start === 0;
      this.next.disabled = start + size >= this.total;
    }

    /** @param {string} id */
    async reveal(id) {
      await this.complete();
      if (!this.shown.some((row) => row.id === id)) {
        this.filter.value = "";
        await this.update();
      }
      const at = this.shown.findIndex((row) => row.id === id);
      if (at < 0) return;
      this.start = at - (at % this.pageSize);
      this.draw();
      this.marked?.classList.remove("marked");
      this.marked = this.elementOf(this.shown[at]);
      this.marked.classList.add("marked");
      this.marked.scrollIntoView({ block: "center" });
      this.marked.querySelector("a")?.focus({ preventScroll: true });
    }

    async download() {
      await this.complete();
      const headings = this.columns.map(({ heading }) => heading);
      const rows = this.shown.map(({ cells }) => this.columns.map(({ key }) => cells[key]));
      const lines = [headings, ...rows].map((cells) => `${cells.map(csvField).join(",")}\r\n`);
      // The byte-order mark makes Excel read UTF-8.
      save(`${this.name}.csv`, new Blob(["\ufeff", lines.join("")], { type: "text/csv" }));
    }
  }

  return Table;
})();
