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
