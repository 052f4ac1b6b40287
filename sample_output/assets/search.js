// Search boxes with a list of results, and the search across the whole site.
"use strict";

/** @typedef {{ href: string, text: string, note: string, isExact: boolean }} Hit */
/** @typedef {(query: string, showEarly: (hits: Hit[]) => boolean) => Promise<Hit[]>} Search */
/** @typedef {[source: string, page: string, ops: string[]]} ListedModel */
/** @typedef {[text: string, kind: string, id: string]} Key */
/** @typedef {{ graphs: [nodes: string[], tensors: string[]][], keys: Key[] }} Names */

reportgen.search = (() => {
  const { element, find, load, failure, withCommas, address, folderOf } = reportgen.core;
  const MOST_RESULTS = 50;
  const MOST_PER_MODEL = 8;
  const MODELS_PER_BATCH = 40;
  const EDGE = 8;

  /**
   * A test for text that holds every word of the query.
   * @param {string} query
   * @returns {(text: string) => boolean}
   */
  function matcher(query) {
    const words = query.toLowerCase().split(/\s+/);
    return (text) => {
      const lower = text.toLowerCase();
      return words.every((word) => lower.includes(word));
    };
  }

  /** @param {string} text @param {string} query */
  const isSame = (text, query) => text.toLowerCase() === query.toLowerCase();

  /** @template {{ isExact: boolean }} Item @param {Item[]} hits */
  const exactFirst = (hits) => [...hits.filter((hit) => hit.isExact), ...hits.filter((hit) => !hit.isExact)];

  /** @param {Hit[]} hits @param {boolean} isFinal */
  function statusOf(hits, isFinal) {
    if (!isFinal) return "Searching…";
    if (hits.length > MOST_RESULTS)
      return `And ${withCommas(hits.length - MOST_RESULTS)} more. Type more to narrow it down.`;
    return hits.length ? "" : "Nothing matches.";
  }

  /** @param {Hit} hit */
  function resultItem({ href, text, note }) {
    return element("li", {}, element("a", { href, tabIndex: -1 }, text, element("span", { className: "note" }, note)));
  }

  /** @param {HTMLElement} finder @param {Search} search */
  function attachFinder(finder, search) {
    const input = find(finder, "input", HTMLInputElement);
    const list = find(finder, ".results", HTMLElement);
    let pending = Promise.resolve();
    // Arrow keys reach the results. Tab goes past them, though a list that scrolls would otherwise take it.
    list.tabIndex = -1;

    /**
     * Says whether the query is still wanted.
     * @param {string} query
     * @param {Hit[]} hits
     * @param {boolean} isFinal
     */
    function show(query, hits, isFinal) {
      if (query !== input.value.trim()) return false;
      list.replaceChildren(...exactFirst(hits).slice(0, MOST_RESULTS).map(resultItem));
      const status = statusOf(hits, isFinal);
      if (status) list.append(element("li", { className: "note" }, status));
      open(query);
      return true;
    }

    async function update() {
      const query = input.value.trim();
      try {
        show(query, query ? await search(query, (hits) => show(query, hits, false)) : [], true);
      } catch (error) {
        const retry = () => input.focus();
        list.replaceChildren(element("li", {}, failure(`${error instanceof Error ? error.message : error}.`, retry)));
        open(query);
      }
    }

    /** @param {string} query */
    function open(query) {
      list.hidden = !query || !finder.contains(document.activeElement);
      list.style.translate = "";
      if (!list.hidden) list.style.translate = `${Math.max(EDGE - list.getBoundingClientRect().left, 0)}px`;
    }

    const refresh = () => {
      pending = update();
    };
    input.oninput = input.onfocus = refresh;
    finder.addEventListener("keydown", async (event) => {
      if (event.key === "ArrowDown" || event.key === "ArrowUp") {
        event.preventDefault();
        const links = [...list.querySelectorAll("a")];
        const at = links.findIndex((link) => link.matches(":focus"));
        (links[at + (event.key === "ArrowDown" ? 1 : -1)] ?? input).focus();
      } else if (event.key === "Enter" && event.target === input) {
        await pending;
        list.querySelector("a")?.click();
      } else if (event.key === "Escape" && !list.hidden) {
        event.preventDefault();
        event.stopPropagation();
        input.onfocus = null;
        input.focus();
        input.onfocus = refresh;
        list.hidden = true;
      }
    });
    finder.addEventListener("focusout", ({ relatedTarget }) => {
      if (relatedTarget instanceof Node && !finder.contains(relatedTarget)) list.hidden = true;
    });
    list.addEventListener("click", ({ target }) => {
      if (target instanceof Element && target.closest("a")) list.hidden = true;
    });
    document.addEventListener("pointerdown", (event) => {
      if (!event.composedPath().includes(finder)) list.hidden = true;
    });
  }

  /**
   * The best few, and a link that says how many more there are.
   * @param {ListedModel} model @param {Names} names @param {string} query @returns {Hit[]}
   */
  function nameHits([source, page], { graphs, keys }, query) {
    // A graph's first output goes by its node's name.
    const wanted = [query, query.replace(/:0$/, "")];
    const [matches, matchesNode] = wanted.map(matcher);
    const found = keys.filter(([text]) => matches(text)).map(([text, kind, id]) => ({ text, kind, id }));
    for (const [graph, [node, tensor]] of graphs.entries()) {
      for (const [kind, names] of Object.entries({ node, tensor })) {
        for (const [index, text] of names.entries()) {
          if (text && (matches(text) || (matchesNode(text) && isSame(text, wanted[1])))) {
            found.push({ text, kind, id: `${kind}-${graph}-${index}` });
          }
        }
      }
    }
    const ranked = exactFirst(found.map((hit) => ({ ...hit, isExact: wanted.some((name) => isSame(hit.text, name)) })));
    const hits = ranked.slice(0, MOST_PER_MODEL).map(({ text, kind, id, isExact }) => {
      return { href: address(page, id), text, note: `${kind} in ${source}`, isExact };
    });
    const more = `and ${withCommas(found.length - hits.length)} more`;
    const rest = { href: address(page, "nodes"), text: more, note: `in the tables of ${source}`, isExact: false };
    return found.length > hits.length ? [...hits, rest] : hits;
  }

  /** @type {Search} */
  async function searchSite(query, showEarly) {
    const matches = matcher(query);
    /** @type {ListedModel[]} */
    const models = await load("assets/models.js");
    const hits = models
      .filter(([source]) => matches(source))
      .map(([source, page]) => ({ href: address(page), text: source, note: "model", isExact: true }));
    for (const [source, page, ops] of models) {
      for (const op of ops.filter(matches)) {
        hits.push({ href: address(page, "ops"), text: op, note: `op in ${source}`, isExact: isSame(op, query) });
      }
    }
    for (let start = 0; start < models.length; start += MODELS_PER_BATCH) {
      if (!showEarly(hits)) break;
      const batch = models.slice(start, start + MODELS_PER_BATCH);
      const names = await Promise.all(batch.map(([, page]) => load(`${folderOf(page)}names.js`)));
      hits.push(...batch.flatMap((model, at) => nameHits(model, names[at], query)));
    }
    return hits;
  }

  return { matcher, attachFinder, searchSite };
})();
