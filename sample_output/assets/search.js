// Search boxes with a list of results, and the search across the whole site.
"use strict";
(() => {
  const { element, load, address, folderOf } = reportgen;
  const MOST_RESULTS = 50;
  const MOST_PER_MODEL = 8;
  const MODELS_PER_BATCH = 40;

  /** A test for text that holds every word of the query. */
  function matcher(query) {
    const words = query.toLowerCase().split(/\s+/);
    return (text) => {
      const lower = text.toLowerCase();
      return words.every((word) => lower.includes(word));
    };
  }

  /** `search(query, showEarly)` resolves to hits: { href, text, note, isExact }. */
  function attachFinder(finder, search) {
    const input = finder.querySelector("input");
    const list = finder.querySelector(".results");
    let pending;

    async function update() {
      const query = input.value.trim();
      const show = (hits, isFinal) => {
        if (query !== input.value.trim()) return false;
        const best = [...hits.filter((hit) => hit.isExact), ...hits.filter((hit) => !hit.isExact)].slice(0, MOST_RESULTS);
        const items = best.map(({ href, text, note }) => element("li", {}, element("a", { href }, text, element("span", { className: "note" }, note))));
        const rest = hits.length > best.length ? "More match. Type more to narrow it down." : !hits.length && "Nothing matches.";
        if (rest || !isFinal) items.push(element("li", { className: "note" }, isFinal ? rest : "Searching…"));
        list.replaceChildren(...items);
        list.hidden = !query || !finder.contains(document.activeElement);
        return true;
      };
      show(query ? await search(query, (hits) => show(hits, false)) : [], true);
    }

    input.oninput = input.onfocus = () => (pending = update());
    finder.addEventListener("keydown", async (event) => {
      const links = [...list.querySelectorAll("a")];
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (step) {
        event.preventDefault();
        (links[links.indexOf(document.activeElement) + step] ?? input).focus();
      } else if (event.key === "Enter" && event.target === input) {
        await pending;
        list.querySelector("a")?.click();
      } else if (event.key === "Escape") list.hidden = true;
    });
    list.addEventListener("click", () => (list.hidden = true));
    document.addEventListener("pointerdown", (event) => finder.contains(event.target) || (list.hidden = true));
  }

  async function searchSite(query, showEarly) {
    const matches = matcher(query);
    const isExact = (text) => text.toLowerCase() === query.toLowerCase();
    const models = await load("assets/models.js");
    const hits = models.filter(([source]) => matches(source)).map(([source, page]) => ({ href: address(page), text: source, note: "model", isExact: true }));
    for (const [source, page, ops] of models) {
      for (const op of ops.filter(matches)) hits.push({ href: address(page, "ops"), text: op, note: `op in ${source}`, isExact: isExact(op) });
    }
    for (let start = 0; start < models.length && hits.length < 4 * MOST_RESULTS; start += MODELS_PER_BATCH) {
      if (!showEarly(hits)) break;
      const batch = models.slice(start, start + MODELS_PER_BATCH);
      const names = await Promise.all(batch.map(([, page]) => load(`${folderOf(page)}names.js`)));
      batch.forEach(([source, page], at) => {
        const found = [];
        names[at].forEach((lists, graph) => {
          ["node", "tensor"].forEach((kind, side) => {
            lists[side].forEach((text, index) => matches(text) && found.push({ text, kind, id: `${kind}-${graph}-${index}`, isExact: isExact(text) }));
          });
        });
        found.sort((a, b) => b.isExact - a.isExact);
        hits.push(...found.slice(0, MOST_PER_MODEL).map((hit) => ({ ...hit, href: address(page, hit.id), note: `${hit.kind} in ${source}` })));
      });
    }
    return hits;
  }

  Object.assign(reportgen, { matcher, attachFinder, searchSite });
})();
