// Brings a page to life, and follows the address bar.
"use strict";
(() => {
  const { find, load, folderOf, isSingleFile, addCopyButtons, embeddedFile, save } = reportgen.core;
  const MOST_PRINTED_ROWS = 2000;

  /** @param {HTMLElement} main */
  function activate(main) {
    const page = main.dataset.page ?? "";
    /** @type {Promise<ModelData> | undefined} */
    let data;
    const loadData = () => {
      data ??= load(`${folderOf(page)}data.js`).then((stored) => new reportgen.ModelData(stored));
      return data;
    };
    const sortable = [...main.querySelectorAll("table")].filter((table) => table.dataset.table);
    const tables = sortable.map((table) => {
      const kind = /** @type {ItemKind | undefined} */ (table.dataset.rows);
      return new reportgen.Table(table, page, kind ? async () => (await loadData()).rows(kind) : null);
    });
    addCopyButtons(main);
    const frame = main.querySelector(".viewer");
    const viewer = frame instanceof HTMLElement ? new reportgen.Viewer(frame, page, loadData) : null;
    const ready = viewer ? loadData().then((model) => viewer.showCrumbs(model)) : Promise.resolve();
    ready.then(() => requestAnimationFrame(() => setTimeout(() => main.setAttribute("data-ready", ""))));
    return { main, tables, viewer };
  }

  /**
   * In a single file, puts the page with this anchor in place of the current one.
   * @param {string} anchor
   */
  function turnTo(anchor) {
    const known = pages.get(anchor);
    if (known === current) return;
    const main = known?.main ?? unpack(anchor);
    current.main.replaceWith(main);
    current = known ?? activate(main);
    pages.set(anchor, current);
    document.title = main.dataset.title ?? "";
    scrollTo(0, 0);
  }

  /** @param {string} anchor */
  function unpack(anchor) {
    const template = document.createElement("template");
    template.innerHTML = document.getElementById(anchor)?.textContent ?? "";
    return find(template.content, "main", HTMLElement);
  }

  async function follow() {
    let fragment = location.hash.slice(1);
    if (isSingleFile) {
      const [first, rest = ""] = fragment.split("~");
      const isPage = document.getElementById(first)?.matches("noscript");
      turnTo(isPage ? first : "");
      fragment = isPage ? rest : fragment;
    }
    const { tables, viewer } = current;
    const row = fragment.match(/^row-(?<id>(?<kind>node|tensor)-\d+-\d+)$/)?.groups;
    if (row) {
      if (document.fullscreenElement) await document.exitFullscreen();
      return tables.find(({ table }) => table.dataset.rows === row.kind)?.reveal(row.id);
    }
    if (viewer && /^((node|tensor)-\d+-\d+|(view|graph)-\d+)$/.test(fragment) && (await viewer.show(fragment))) {
      viewer.root.scrollIntoView({ block: "nearest" });
      return viewer.frame.focus({ preventScroll: true });
    }
    if (viewer?.view && (!fragment || fragment === "graph")) await viewer.show("view-0");
    if (isSingleFile && fragment) document.getElementById(fragment)?.scrollIntoView();
  }

  /** @param {URL} target */
  function isOnThisPage(target) {
    const [there] = target.href.split("#");
    const [here] = location.href.split(/[?#]/);
    return there.replace(/index\.html$/, "") === here.replace(/index\.html$/, "");
  }

  /** @param {MouseEvent} event */
  async function followClick(event) {
    const link = event.target instanceof Element && event.target.closest("a[href], [data-href]");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    const file = link.getAttribute("data-file");
    const chartLink = link.getAttribute("data-href");
    const target = new URL(chartLink ?? link.getAttribute("href") ?? "", location.href);
    if (file) {
      event.preventDefault();
      save(file.slice(folderOf(file).length), await embeddedFile(file).blob());
    } else if (isOnThisPage(target) && /[#~](row|node|tensor|view|graph)-/.test(target.hash)) {
      // The browser would jump to the table row of that id, and would ignore a link to where it already is.
      event.preventDefault();
      if (target.hash !== location.hash) history.pushState(null, "", target.hash);
      follow();
    } else if (chartLink) location.href = target.href;
  }

  function switchTheme() {
    const { dataset } = document.documentElement;
    const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    dataset.theme = isDark ? "light" : "dark";
    try {
      localStorage.reportgenTheme = dataset.theme;
    } catch {
      // The choice then lasts for this page only.
    }
  }

  document.addEventListener("click", followClick);
  document.getElementById("theme")?.addEventListener("click", switchTheme);
  addEventListener("beforeprint", () => {
    for (const table of current.tables) table.draw(MOST_PRINTED_ROWS, 0);
  });
  addEventListener("afterprint", () => {
    for (const table of current.tables) table.draw();
  });

  const finder = document.querySelector(".top .finder");
  if (finder instanceof HTMLElement) reportgen.search.attachFinder(finder, reportgen.search.searchSite);
  let current = activate(find(document, "main", HTMLElement));
  const pages = new Map([["", current]]);
  addEventListener("hashchange", follow);
  follow();
})();
