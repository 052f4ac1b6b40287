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
