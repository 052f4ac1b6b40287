// Sorting, filtering, paging and CSV for tables. Only one page of rows is ever in the document.
"use strict";
(() => {
  const { element, save, addCopyButtons } = reportgen;
  // Intl takes 20 ms to start, so a page does not touch it while it loads.
  const naturalOrder = () => new Intl.Collator("en", { numeric: true }).compare;
  const withCommas = (number) => String(number).replace(/\B(?=(\d{3})+$)/g, ",");
  const FEW_ROWS = 12;

  /** A cell is text, a number, null for unknown, or [summary, details]. */
  const cellText = (cell) => (Array.isArray(cell) ? cell[1] : String(cell ?? "unknown"));

  function cellContent(cell, kind) {
    if (Array.isArray(cell)) return element("details", {}, element("summary", {}, cell[0]), cell[1]);
    if (typeof cell !== "string") return cell === null ? "unknown" : withCommas(cell);
    return cell && (kind === "name" || kind === "long") ? element("span", { className: kind }, cell) : cell;
  }

  function readCell(cell) {
    const details = cell.querySelector("details");
    if (details) return [details.firstChild.textContent, [...details.childNodes].slice(1).map((node) => node.textContent).join("").trim()];
    const text = cell.dataset.value ?? cell.textContent.trim().replace(/\s*\n\s*/g, "; ");
    if (!cell.classList.contains("number") && !/^[\d.]+$/.test(cell.dataset.value)) return text;
    return text === "unknown" ? null : text && Number(text.replaceAll(",", ""));
  }

  function csvField(cell) {
    let text = cellText(cell);
    // A spreadsheet would run these as formulas. Plain numbers stay numbers.
    if (/^\s*[=+\-@]|^[\t\r]/.test(text) && !/^-?\d+(\.\d+)?(e[+-]?\d+)?$/.test(text)) text = `'${text}`;
    return `"${text.replaceAll('"', '""')}"`;
  }

  const isBlank = (cell) => cell === null || cell === "";

  class Table {
    /** `loadRows` gives all rows of a table that has only its first in the page. */
    constructor(table, page, loadRows) {
      Object.assign(this, { table, page, loadRows, body: table.tBodies[0], start: 0, order: null });
      this.pageSize = Number(table.dataset.pageSize) || (table.matches(".bars") ? 15 : table.matches(".models") ? 100 : 25);
      this.headings = [...table.tHead.rows[0].cells];
      this.rows = [...this.body.rows].map((row) => ({ id: row.id, group: row.dataset.group, row }));
      this.shown = this.rows;
      this.addTools();
      table.classList.add("paged");
      this.draw();
    }

    addTools() {
      const button = (text, ariaLabel, onclick) => element("button", { type: "button", ariaLabel, onclick }, text);
      const name = this.table.dataset.table;
      this.filter = element("input", { type: "search", placeholder: `Filter ${name}`, ariaLabel: `Filter ${name}`, oninput: () => this.update() });
      this.status = element("span", { className: "note", role: "status" });
      this.back = button("‹", `Previous ${name}`, () => this.turn(-1));
      this.next = button("›", `Next ${name}`, () => this.turn(1));
      const hasFolders = "grouped" in this.table.dataset && this.rows.some((row) => row.group);
      this.grouping = hasFolders ? element("input", { type: "checkbox", onchange: () => this.update() }) : null;
      this.filter.hidden = this.rows.length <= FEW_ROWS && this.table.matches(".bars");
      this.table.parentElement.before(
        element(
          "div",
          { className: "table-tools" },
          this.filter,
          this.grouping && element("label", {}, this.grouping, "Group by folder"),
          this.status,
          this.back,
          this.next,
          button("CSV", `Download ${name} as CSV`, () => this.download()),
        ),
      );
      this.headings.forEach((heading, column) => {
        heading.replaceChildren(element("button", { type: "button", onclick: () => this.sortBy(column) }, heading.textContent));
      });
    }

    /** Reads or loads the cells, the first time that anything needs them. */
    complete() {
      this.completion ??= (async () => {
        if (this.loadRows) ({ rows: this.rows, kinds: this.kinds } = await this.loadRows());
        else for (const item of this.rows) item.cells = [...item.row.cells].map(readCell);
        this.shown = this.rows;
        this.draw();
      })();
      return this.completion;
    }

    async sortBy(column) {
      const isFirstClick = this.order?.column !== column;
      const firstSign = this.headings[column].matches(".number") && column > 0 ? -1 : 1;
      this.order = { column, sign: isFirstClick ? firstSign : -this.order.sign };
      for (const heading of this.headings) heading.removeAttribute("aria-sort");
      this.headings[column].setAttribute("aria-sort", this.order.sign > 0 ? "ascending" : "descending");
      await this.complete();
      // Each distinct value is ranked once, since collation is the slow part.
      const keys = this.rows.map(({ cells }) => (Array.isArray(cells[column]) ? cells[column][0] : cells[column]));
      const distinct = [...new Set(keys)].filter((key) => !isBlank(key));
      distinct.sort(distinct.every((key) => Number.isFinite(Number(key))) ? (a, b) => a - b : naturalOrder());
      const ranks = new Map(distinct.map((key, rank) => [key, rank * this.order.sign]));
      this.rows.forEach((item, at) => (item.rank = ranks.get(keys[at]) ?? keys.length));
      this.sorted = [...this.rows].sort((a, b) => a.rank - b.rank);
      await this.update();
    }

    async update() {
      await this.complete();
      const words = this.filter.value.toLowerCase().split(/\s+/).filter(Boolean);
      const textOf = (item) => (item.text ??= item.cells.map(cellText).join("\n").toLowerCase());
      this.shown = (this.sorted ?? this.rows).filter((item) => words.every((word) => textOf(item).includes(word)));
      const compare = this.grouping?.checked && naturalOrder();
      if (compare) this.shown.sort((a, b) => compare(a.group, b.group));
      this.table.classList.toggle("grouped", Boolean(this.grouping?.checked));
      this.start = 0;
      this.draw();
    }

    async turn(pages) {
      await this.complete();
      this.start += pages * this.pageSize;
      this.draw();
    }

    makeRow({ id, cells }) {
      const first = element("td", { className: "number" }, element("a", { href: reportgen.address(this.page, id) }, String(cells[0])));
      const rest = cells.slice(1).map((cell, at) => {
        const kind = this.kinds[at + 1];
        return element("td", { className: kind === "number" ? kind : "" }, cellContent(cell, kind));
      });
      return element("tr", { id }, first, rest);
    }

    draw(size = this.pageSize, start = this.start) {
      const visible = this.shown.slice(start, start + size);
      const rows = visible.flatMap((item, at) => {
        const row = (item.row ??= this.makeRow(item));
        if (!this.grouping?.checked || item.group === visible[at - 1]?.group) return row;
        return [element("tr", { className: "group" }, element("td", { colSpan: this.headings.length }, item.group || "top folder")), row];
      });
      // Rows that are already in place keep their layout.
      if (rows.every((row, at) => row === this.body.rows[at])) [...this.body.rows].slice(rows.length).forEach((row) => row.remove());
      else this.body.replaceChildren(...rows);
      addCopyButtons(this.body);
      const total = this.kinds || !this.loadRows ? this.shown.length : Number(this.table.dataset.count);
      const isPaged = total > this.pageSize;
      const span = `${withCommas(start + 1)}–${withCommas(start + visible.length)} of `;
      this.status.textContent = `${isPaged ? span : ""}${withCommas(total)} ${total === 1 ? "row" : "rows"}`;
      this.back.hidden = this.next.hidden = !isPaged;
      this.back.disabled = start === 0;
      this.next.disabled = start + size >= total;
    }

    async reveal(id) {
      await this.complete();
      if (!this.shown.some((item) => item.id === id)) {
        this.filter.value = "";
        await this.update();
      }
      const at = this.shown.findIndex((item) => item.id === id);
      if (at < 0) return;
      this.start = at - (at % this.pageSize);
      this.draw();
      this.marked?.classList.remove("marked");
      this.marked = this.shown[at].row;
      this.marked.classList.add("marked");
      this.marked.scrollIntoView({ block: "center" });
      this.marked.querySelector("a").focus({ preventScroll: true });
    }

    async download() {
      await this.complete();
      const lines = [this.headings.map((heading) => heading.textContent), ...this.shown.map((item) => item.cells)];
      // The byte-order mark makes Excel read UTF-8.
      const text = `\ufeff${lines.map((cells) => cells.map(csvField).join(",")).join("\r\n")}\r\n`;
      save(`${this.table.dataset.table}.csv`, new Blob([text], { type: "text/csv" }));
    }
  }

  Object.assign(reportgen, { Table, cellContent });
})();
