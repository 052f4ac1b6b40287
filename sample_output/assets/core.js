// What the other scripts share: making elements, table cells, loading data, addresses, copying and saving.
"use strict";

/** @typedef {Node | string | false | null | undefined} Leaf */
/** @typedef {Leaf | (Leaf | (Leaf | Leaf[])[])[]} Content */
/** @typedef {[text: string, order: number | null, details: string]} Measure */
/** @typedef {string | number | Measure | null} Cell As in render/html/tables.py. Null is unknown. */
/** @typedef {{ key: string, heading: string, kind: string }} Column */
/** @typedef {{ id: string, cells: Record<string, Cell> }} Row Its cells are by their columns' keys. */

// Browsers refuse module scripts on file://, so each script adds one member to this object.
var reportgen = {};

reportgen.core = (() => {
  const root = document.documentElement;
  root.classList.add("js");
  try {
    if (localStorage.reportgenTheme) root.dataset.theme = localStorage.reportgenTheme;
  } catch {
    // Storage is refused in some private windows. The system's theme then applies.
  }
  const ownAddress = /** @type {HTMLScriptElement} */ (document.currentScript).src;
  const siteTop = ownAddress ? new URL("..", ownAddress).href : null;
  const isSingleFile = siteTop === null;
  /** @type {Map<string, Promise<any>>} */
  const loading = new Map();
  /** @type {WeakMap<Element, (packed: string) => void>} */
  const receivers = new WeakMap();

  /**
   * Strings become text nodes, so nothing from a model is ever parsed as markup.
   * @template {keyof HTMLElementTagNameMap} Tag
   * @param {Tag} tag
   * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
   * @param {Content[]} children
   * @returns {HTMLElementTagNameMap[Tag]}
   */
  function element(tag, properties = {}, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    if (properties.ariaLabel) made.setAttribute("aria-label", properties.ariaLabel);
    for (const child of children.flat(3)) {
      if (child) made.append(child);
    }
    return made;
  }

  /**
   * The same for SVG.
   * @template {keyof SVGElementTagNameMap} Tag
   * @param {Tag} tag
   * @param {Record<string, string | number>} attributes
   * @param {(Node | string)[]} children
   */
  function shape(tag, attributes, ...children) {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const name in attributes) made.setAttribute(name, String(attributes[name]));
    made.append(...children);
    return made;
  }

  /**
   * An element that our own templates always hold.
   * @template {Element} Kind
   * @param {ParentNode} parent
   * @param {string} selector
   * @param {new () => Kind} kind
   */
  function find(parent, selector, kind) {
    const found = parent.querySelector(selector);
    if (!(found instanceof kind)) throw new Error(`The page has no ${selector}`);
    return found;
  }

  /**
   * Intl takes 20 ms to start, so it is not used here.
   * @param {number} number
   */
  const withCommas = (number) => String(number).replace(/\B(?=(\d{3})+$)/g, ",");

  /** @param {Cell} cell @param {string} [kind] */
  function cellContent(cell, kind) {
    if (cell === null) return "unknown";
    if (typeof cell === "number") return withCommas(cell);
    if (Array.isArray(cell)) {
      const [text, , details] = cell;
      return details ? element("details", {}, element("summary", {}, text), details) : text;
    }
    return cell && (kind === "name" || kind === "long") ? element("span", { className: kind }, cell) : cell;
  }

  /** @param {string} packed Gzip in base64, as site/embedding.py writes it. */
  function unpack(packed) {
    const text = atob(packed);
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
  }

  /** @param {number[][]} steps What `stepped` in render/html/scripts.py gives. */
  function unstepped(steps) {
    let last = 0;
    /** @param {number} step */
    const take = (step) => {
      last += step;
      return last;
    };
    return steps.map((part) => part.map(take));
  }

  /** @param {string} path */
  const embeddedText = (path) => find(document, `script[data-file="${path}"]`, HTMLScriptElement).text;

  /** @param {string} path */
  const embeddedFile = (path) => unpack(embeddedText(path));

  /** @param {string} path @returns {Promise<string>} */
  function scriptText(path) {
    return new Promise((resolve, reject) => {
      const script = element("script", { src: siteTop + path });
      receivers.set(script, resolve);
      // A script that was cut short loads, but delivers nothing. One that delivered has settled this already.
      script.onload = script.onerror = () => {
        script.remove();
        reject(new Error(`Could not load ${path}`));
      };
      document.head.append(script);
    });
  }

  /** @param {string} packed */
  function receive(packed) {
    if (document.currentScript) receivers.get(document.currentScript)?.(packed);
  }

  /** @param {string} path */
  async function loadAfresh(path) {
    return unpack(isSingleFile ? embeddedText(path) : await scriptText(path)).json();
  }

  /**
   * The value in a data script, by its path in the site. After a failure, the next call tries again.
   * @param {string} path
   * @returns {Promise<any>}
   */
  function load(path) {
    const value = loading.get(path) ?? loadAfresh(path);
    loading.set(path, value);
    value.catch(() => loading.delete(path));
    return value;
  }

  /**
   * A message that something went wrong. It goes away when the reader tries again.
   * @param {string} text
   * @param {() => unknown} [retry]
   */
  function failure(text, retry) {
    const message = element("p", { className: "failure", role: "alert" }, text, " ");
    const onclick = () => {
      retry?.();
      message.remove();
    };
    if (retry) message.append(element("button", { type: "button", onclick }, "Try again"));
    return message;
  }

  /**
   * A name for a file that is saved from this page, such as "vision-ssd.tflite-nodes.csv".
   * @param {Element} part Anything on the page.
   * @param {string} suffix
   */
  function fileName(part, suffix) {
    const title = part.closest("main")?.dataset.title ?? "";
    const stem = title.replace(/[^\p{L}\p{N}._]+/gu, "-").slice(-80);
    return `${stem}-${suffix}`.replace(/^[-.]+/, "");
  }

  /**
   * A link to a place on a page. In a single file, the page is part of the fragment.
   * @param {string} page
   */
  function address(page, fragment = "") {
    if (!isSingleFile) return siteTop + page + (fragment && `#${fragment}`);
    const anchor = document.querySelector(`noscript[data-page="${page}"]`)?.id;
    return `#${[anchor, fragment].filter(Boolean).join("~")}`;
  }

  /** @param {string} page */
  const folderOf = (page) => page.slice(0, page.lastIndexOf("/") + 1);

  /** @param {string} name @param {Blob} blob */
  function save(name, blob) {
    const link = element("a", { href: URL.createObjectURL(blob), download: name });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 10000);
  }

  /** @param {string} text */
  async function copy(text) {
    if (navigator.clipboard) return navigator.clipboard.writeText(text);
    // Pages served over plain HTTP have no clipboard API.
    const field = document.body.appendChild(element("textarea", { value: text }));
    field.select();
    document.execCommand("copy");
    field.remove();
  }

  /** @param {string} text */
  function copyButton(text, label = "Copy") {
    const button = element("button", { type: "button", className: "copier", title: label, ariaLabel: label });
    button.onclick = async () => {
      await copy(text);
      button.classList.add("done");
      setTimeout(() => button.classList.remove("done"), 1200);
    };
    return button;
  }

  /**
   * Names differ at their ends. A fused one lists several, and the first matters most.
   * @param {HTMLElement} name
   */
  function cutAtStart(name) {
    const text = name.textContent;
    const end = text.indexOf(";", 1) + 1;
    if (end && !name.closest(".listing")) return;
    name.classList.add("scoped");
    if (end) name.replaceChildren(text.slice(0, end), element("span", { className: "fused-names" }, text.slice(end)));
  }

  const decorated = new WeakSet();
  /** @param {ParentNode} container */
  function addCopyButtons(container) {
    for (const item of container.querySelectorAll(".copy, .name, .long")) {
      if (!(item instanceof HTMLElement) || decorated.has(item)) continue;
      if (!item.textContent || item.closest("table[data-table]:not(.paged)")) continue;
      decorated.add(item);
      if (!item.matches(".copy")) item.title = item.textContent;
      if (item.matches(".long")) continue;
      if (item.matches(".name")) cutAtStart(item);
      const button = copyButton(item.dataset.value ?? item.textContent);
      if (item.matches("dd")) item.append(button);
      else item.after(button);
    }
  }

  // A model's data is parsed in the background while its page is.
  const modelPage = document.querySelector('meta[name="reportgen-page"]')?.getAttribute("content");
  if (modelPage && !isSingleFile) load(`${folderOf(modelPage)}data.js`);

  return {
    element,
    shape,
    find,
    withCommas,
    cellContent,
    embeddedFile,
    receive,
    unstepped,
    load,
    failure,
    fileName,
    address,
    folderOf,
    save,
    copyButton,
    addCopyButtons,
    isSingleFile,
  };
})();

// Data scripts call this.
reportgen.receive = reportgen.core.receive;
