// Brings a page to life, and follows the address bar.
"use strict";
(() => {
  const { load, folderOf, isSingleFile, Table, Viewer, ModelData } = reportgen;
  const root = document.documentElement;
  const pages = new Map();
  let current;

  function activate(main) {
    const page = main.dataset.page;
    let data;
    const loadData = () => (data ??= load(`${folderOf(page)}data.js`).then((loaded) => new ModelData(loaded)));
    const tables = {};
    for (const table of main.querySelectorAll("table[data-table]")) {
      const kind = table.dataset.rows;
      const loadRows = async () => {
        const model = await loadData();
        return { rows: model.items(kind), kinds: model.tables[kind].columns.map(([, style]) => style) };
      };
      tables[table.dataset.table] = new Table(table, page, kind && loadRows);
    }
    reportgen.addCopyButtons(main);
    const frame = main.querySelector(".viewer");
    const viewer = frame && new Viewer(frame, page, loadData);
    (viewer ? loadData().then((model) => viewer.showCrumbs(model)) : Promise.resolve()).then(() => {
      requestAnimationFrame(() => setTimeout(() => (main.dataset.ready = "")));
    });
    return { main, tables, viewer };
  }

  /** In a single file, puts the page with this anchor in place of the current one. */
  function turnTo(anchor) {
    if (pages.get(anchor) === current) return false;
    const template = document.createElement("template");
    if (!pages.has(anchor)) template.innerHTML = document.getElementById(anchor).textContent;
    const main = pages.get(anchor)?.main ?? template.content.firstElementChild;
    current.main.replaceWith(main);
    if (!pages.has(anchor)) pages.set(anchor, activate(main));
    current = pages.get(anchor);
    document.title = main.dataset.title;
    return true;
  }

  async function follow() {
    let fragment = location.hash.slice(1);
    if (isSingleFile) {
      const [first, rest = ""] = fragment.split("~");
      const isPage = document.getElementById(first)?.matches("noscript");
      if (turnTo(isPage ? first : "")) scrollTo(0, 0);
      fragment = isPage ? rest : fragment;
    }
    const { tables, viewer } = current;
    const row = fragment.match(/^row-((node|tensor)-\d+-\d+)$/);
    if (row) {
      if (document.fullscreenElement) await document.exitFullscreen();
      return tables[`${row[2]}s`]?.reveal(row[1]);
    }
    if (/^((node|tensor)-\d+-\d+|(view|graph)-\d+)$/.test(fragment) && (await viewer?.show(fragment))) {
      viewer.root.scrollIntoView({ block: "nearest" });
      return viewer.frame.focus({ preventScroll: true });
    }
    if (viewer?.view && (!fragment || fragment === "graph")) await viewer.show("view-0");
    if (isSingleFile && fragment) document.getElementById(fragment)?.scrollIntoView();
  }

  document.addEventListener("click", async (event) => {
    const link = event.target.closest("a[href], [data-href]");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    const file = link.dataset.file;
    const target = new URL(link.dataset.href ?? link.href, location.href);
    const isHere = target.href.split("#")[0].replace(/index\.html$/, "") === location.href.split(/[?#]/)[0].replace(/index\.html$/, "");
    if (file) {
      event.preventDefault();
      reportgen.save(file.split("/").pop(), await reportgen.embeddedFile(file).blob());
    } else if (isHere && /[#~](row|node|tensor|view|graph)-/.test(target.hash)) {
      // The browser would jump to the table row of that id, and would ignore a link to where it already is.
      event.preventDefault();
      if (target.hash !== location.hash) history.pushState(null, "", target.hash);
      follow();
    } else if (link.dataset.href) location.href = target.href;
  });

  document.getElementById("theme")?.addEventListener("click", () => {
    const isDark = (root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light")) === "dark";
    root.dataset.theme = isDark ? "light" : "dark";
    try {
      localStorage.reportgenTheme = root.dataset.theme;
    } catch {
      // The choice then lasts for this page only.
    }
  });

  const MOST_PRINTED_ROWS = 2000;
  addEventListener("beforeprint", () => {
    for (const table of Object.values(current.tables)) table.draw(MOST_PRINTED_ROWS, 0);
  });
  addEventListener("afterprint", () => {
    for (const table of Object.values(current.tables)) table.draw();
  });

  const finder = document.querySelector(".top .finder");
  if (finder) reportgen.attachFinder(finder, reportgen.searchSite);
  current = activate(document.querySelector("main"));
  pages.set("", current);
  addEventListener("hashchange", follow);
  follow();
})();
