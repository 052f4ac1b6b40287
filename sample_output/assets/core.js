// What the other scripts share: making elements, loading data, addresses, copying and saving.
"use strict";
window.reportgen = (() => {
  const root = document.documentElement;
  root.classList.add("js");
  try {
    if (localStorage.reportgenTheme) root.dataset.theme = localStorage.reportgenTheme;
  } catch {
    // Storage is refused in some private windows. The system's theme then applies.
  }
  const siteTop = document.currentScript.src ? new URL("..", document.currentScript.src).href : null;
  const isSingleFile = siteTop === null;
  const loading = new Map();

  /** Strings become text nodes, so nothing from a model is ever parsed as markup. */
  function element(tag, properties = {}, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    if (properties.ariaLabel) made.setAttribute("aria-label", properties.ariaLabel);
    made.append(...children.flat(2).filter((child) => child !== null && child !== undefined && child !== false));
    return made;
  }

  function embeddedFile(path) {
    const packed = atob(document.querySelector(`script[data-file="${path}"]`).textContent);
    const bytes = new Uint8Array(packed.length);
    for (let at = 0; at < packed.length; at++) bytes[at] = packed.charCodeAt(at);
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
  }

  function loadScript(path) {
    return new Promise((resolve, reject) => {
      const script = element("script", { src: siteTop + path, resolve });
      script.onerror = () => {
        loading.delete(path);
        reject(new Error(`Could not load ${path}`));
      };
      document.head.append(script);
    });
  }

  /** The value in a data script, by its path in the site. */
  function load(path) {
    if (!loading.has(path)) {
      const unwrap = (text) => JSON.parse(text.slice(text.indexOf("'") + 1, text.lastIndexOf("'")).replaceAll("\\\\", "\\"));
      loading.set(path, isSingleFile ? embeddedFile(path).text().then(unwrap) : loadScript(path));
    }
    return loading.get(path);
  }

  /** A link to a place on a page. In a single file, the page is part of the fragment. */
  function address(page, fragment = "") {
    if (!isSingleFile) return siteTop + page + (fragment && `#${fragment}`);
    const anchor = document.querySelector(`noscript[data-page="${page}"]`)?.id;
    return `#${[anchor, fragment].filter(Boolean).join("~")}`;
  }

  function save(name, blob) {
    const link = element("a", { href: URL.createObjectURL(blob), download: name });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 10000);
  }

  async function copy(text) {
    if (navigator.clipboard) return navigator.clipboard.writeText(text);
    // Pages served over plain HTTP have no clipboard API.
    const field = document.body.appendChild(element("textarea", { value: text }));
    field.select();
    document.execCommand("copy");
    field.remove();
  }

  function copyButton(text, label = "Copy") {
    const button = element("button", { type: "button", className: "copier", title: label, ariaLabel: label });
    button.onclick = async () => {
      await copy(text);
      button.classList.add("done");
      setTimeout(() => button.classList.remove("done"), 1200);
    };
    return button;
  }

  const decorated = new WeakSet();
  function addCopyButtons(container) {
    for (const item of container.querySelectorAll(".copy, .name, .long")) {
      if (decorated.has(item) || !item.textContent || item.closest("table[data-table]:not(.paged)")) continue;
      decorated.add(item);
      if (!item.matches(".copy")) item.title = item.textContent;
      if (item.matches(".long")) continue;
      // A fused name lists several, and the first matters most.
      if (item.matches(".name") && !item.textContent.includes(";")) item.classList.add("scoped");
      const button = copyButton(item.dataset.value ?? item.textContent);
      if (item.matches("dd")) item.append(button);
      else item.after(button);
    }
  }

  const folderOf = (page) => page.slice(0, page.lastIndexOf("/") + 1);
  // A model's data is parsed in the background while its page is.
  const modelPage = document.querySelector('meta[name="reportgen-page"]')?.content;
  if (modelPage && !isSingleFile) load(`${folderOf(modelPage)}data.js`);

  return {
    element,
    load,
    address,
    save,
    copyButton,
    addCopyButtons,
    embeddedFile,
    isSingleFile,
    receive: (json) => document.currentScript.resolve(JSON.parse(json)),
    folderOf,
  };
})();
