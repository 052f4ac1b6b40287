// Brings a page to life, and follows the address bar.
"use strict";
(() => {
  const { find, load, folderOf, isSingleFile, addCopyButtons, embeddedFile, save } = reportgen.core;
  /** @type {WeakMap<Element, ReturnType<typeof activate>>} */
  const activated = new WeakMap();

  /** @param {HTMLElement} main */
  function activate(main) {
    const page = main.dataset.page ?? "";
    /** @type {ModelData | undefined} */
    let data;
    const loadData = async () => {
      const stored = await load(`${folderOf(page)}data.js`);
      data ??= new reportgen.ModelData(stored);
      return data;
    };
    const sortable = [...main.querySelectorAll("table")].filter((table) => table.dataset.table);
    const tables = sortable.map((table) => {
      const kind = /** @type {ItemKind | undefined} */ (table.dataset.rows);
      if (table.matches(".models")) return new reportgen.Catalogue(table, page);
      return new reportgen.Table(table, page, kind ? async () => (await loadData()).rows(kind) : null);
    });
    const started = Promise.all(tables.map((table) => table.start()));
    addCopyButtons(main);
    markSections(main);
    const finder = document.querySelector(".top .finder");
    if (finder instanceof HTMLElement) reportgen.search.attachFinder(finder, reportgen.search.searchSite);
    const frame = main.querySelector(".viewer");
    const viewer = frame instanceof HTMLElement ? new reportgen.Viewer(frame, page, loadData) : null;
    return { main, tables, viewer, started };
  }

  /**
   * Underlines the link to the section that is being read.
   * @param {HTMLElement} main
   */
  function markSections(main) {
    const links = [...(main.querySelector(".sections")?.querySelectorAll("a") ?? [])];
    const sections = links.map((link) => main.querySelector(`#${CSS.escape(link.hash.replace(/^#(.*~)?/, ""))}`));
    const mark = () => {
      const reached = sections.findLastIndex((each) => each && each.getBoundingClientRect().top < innerHeight / 3);
      const current = links[Math.max(reached, 0)];
      if (!main.isConnected || !current || current.hasAttribute("aria-current")) return;
      for (const link of links) link.removeAttribute("aria-current");
      current.setAttribute("aria-current", "location");
      current.parentElement?.scrollTo(current.offsetLeft - innerWidth / 3, 0);
    };
    addEventListener("scroll", mark, { passive: true });
    requestAnimationFrame(mark);
  }

  function pageInSight() {
    const main = find(document, "main", HTMLElement);
    const page = activated.get(main) ?? activate(main);
    activated.set(main, page);
    return page;
  }

  /**
   * In a single file, puts the page with this anchor in place of the current one.
   * @param {string} anchor
   */
  function turnTo(anchor) {
    reportgen.pages.show(anchor);
    if (current.main.isConnected) return;
    scrollTo(0, 0);
    current = pageInSight();
    document.title = current.main.dataset.title ?? "";
  }

  async function follow() {
    let fragment = location.hash.slice(1);
    if (isSingleFile) {
      const [first, rest = ""] = fragment.split("~");
      const isPage = document.getElementById(first)?.matches("noscript");
      turnTo(isPage ? first : "");
      fragment = isPage ? rest : fragment;
    }
    const { main, tables, viewer, started } = current;
    const shown = viewer?.follow(fragment);
    const announce = () => requestAnimationFrame(() => setTimeout(() => main.setAttribute("data-ready", "")));
    Promise.allSettled([started, shown]).then(announce);
    await shown;
    if (fragment.startsWith("family-")) return tables.find(({ table }) => table.matches(".models"))?.reveal(fragment);
    const row = fragment.match(/^row-(?<id>(?<kind>node|tensor)-\d+-\d+)$/)?.groups;
    if (row) {
      if (document.fullscreenElement) await document.exitFullscreen();
      return tables.find(({ table }) => table.dataset.rows === row.kind)?.reveal(row.id);
    }
    if (isSingleFile && fragment) document.getElementById(fragment)?.scrollIntoView();
  }

  /** @param {URL} target */
  function isOnThisPage(target) {
    const [there] = target.href.split(/[?#]/);
    const [here] = location.href.split(/[?#]/);
    return there.replace(/index\.html$/, "") === here.replace(/index\.html$/, "");
  }

  /**
   * A file of the site, from a single file. site/shared_scales.py says what a record lacks there.
   * @param {string} file
   */
  async function fileContent(file) {
    if (!/^reports\/.*\/record\.json$/.test(file)) return embeddedFile(file).blob();
    /** @type {StoredModel} */
    const { scales } = await load(`${folderOf(file)}data.js`);
    /** @param {string} _pointer @param {string} number */
    const row = (_pointer, number) => JSON.stringify(scales[+number].split(", ").map(Number).map(Math.fround));
    return new Blob([(await embeddedFile(file).text()).replace(/<(\d+)>/g, row)]);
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
      save(file.slice(folderOf(file).length), await fileContent(file));
    } else if (isOnThisPage(target) && /[#~]((row|node|tensor|graph)-|(block|group)=|graph&)/.test(target.hash)) {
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
  document.addEventListener("click", ({ target }) => target === document.getElementById("theme") && switchTheme());
  addEventListener("beforeprint", () => {
    for (const table of current.tables) table.drawForPrint();
  });
  addEventListener("afterprint", () => {
    for (const table of current.tables) table.draw();
  });

  let current = pageInSight();
  addEventListener("hashchange", follow);
  follow();
})();
