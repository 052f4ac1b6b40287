// The viewer's search. It goes through the tables' rows, so it reaches into closed groups and unused functions.
"use strict";

reportgen.searchModel = (() => {
  const [NAMED, OF_THE_OP, WITH_THE_OP, CONTAINING] = [0, 1, 2, 3];

  /** @typedef {{ target: string, text: string, note: string, rank: number }} Match */

  /** @param {string} op So that Conv2D finds CONV_2D too. */
  const plain = (op) => op.toLowerCase().replaceAll("_", "");

  /** @param {ModelData} data @param {string} query @returns {Match[]} */
  function nodeMatches(data, query) {
    const [wanted, words] = [query.toLowerCase(), query.split(/\s+/)];
    /** @type {Map<string, ((text: string) => boolean) | undefined>} For each op named, a test of the other words. */
    const ofOp = new Map(
      words.map((word) => [plain(word), reportgen.search.matcher(words.filter((other) => other !== word).join(" "))]),
    );
    const matches = reportgen.search.matcher(query);
    return data.rows("node").flatMap(({ id, cells: { name, op, index } }) => {
      const names = [`${name}`, `${op} ${name}`, `${op} ${index}`, `node ${index}`];
      let rank = CONTAINING;
      if (plain(`${op}`) === plain(query)) rank = OF_THE_OP;
      else if (names.some((text) => text.toLowerCase() === wanted)) rank = NAMED;
      else if (ofOp.get(plain(`${op}`))?.(`${name}`.replaceAll(`${op}`, ""))) rank = WITH_THE_OP;
      else if (!matches(`${op} ${name}`)) return [];
      return { target: id, text: `${name || op}`, note: `node ${index}, ${op}`, rank };
    });
  }

  /** @param {ModelData} data @param {string} query @returns {Match[]} */
  function tensorMatches(data, query) {
    const { tensorsGoByIndex } = data.stored;
    const matches = reportgen.search.matcher(query);
    const wanted = query.toLowerCase().replace(/^(#|tensor )(?=\d+$)/, "");
    return data.rows("tensor").flatMap(({ id, cells: { name, index, dtype, shape } }) => {
      // A tensor that is named after its node would only repeat it, unless it is asked for as one.
      const own = tensorsGoByIndex || /:\d+$/.test(`${name}`) ? `${name}` : `${name}:0`;
      const isNamed = [own, `${index}`, `${index} ${name}`].some((text) => text.toLowerCase() === wanted);
      if (!isNamed && !((tensorsGoByIndex || query.includes(":")) && matches(own))) return [];
      return { target: id, text: own, note: `tensor ${index}, ${dtype} ${shape}`, rank: isNamed ? NAMED : CONTAINING };
    });
  }

  /** @param {Drawings} drawings @param {string} query @returns {Match[]} */
  function groupMatches(drawings, query) {
    const matches = reportgen.search.matcher(query);
    return [...drawings.graphOfKey.keys()].flatMap((key) => {
      const box = drawings.group(key)?.box;
      if (!box || !matches(`${box.title} ${box.name}`)) return [];
      return { target: `block=${key}`, text: `${box.title} ${box.name}`.trim(), note: "group", rank: CONTAINING };
    });
  }

  /** @param {Drawings} drawings @param {Match} match The network comes before what it does not use. */
  function located(drawings, match) {
    const place = drawings.place(match.target);
    const graph = drawings.graph(place?.graph ?? -1);
    const [outermost = place?.box] = graph?.around(place?.box) ?? [];
    const isAside = Boolean(outermost?.level?.isAside);
    const notes = [match.note];
    if (isAside && outermost !== place?.box) notes.push(`${outermost?.title}`);
    if (place && place.graph !== drawings.stored.home) notes.push(`in ${drawings.data.graphs[place.graph].name}`);
    const distance = !graph ? 3 : isAside ? 2 : graph.index === drawings.stored.home ? 0 : 1;
    return { ...match, note: notes.join(", "), distance };
  }

  /** @param {Drawings} drawings @param {string} query @param {LinkTo} linkTo @returns {Hit[]} */
  function searchModel(drawings, query, linkTo) {
    const { data } = drawings;
    return [...nodeMatches(data, query), ...groupMatches(drawings, query), ...tensorMatches(data, query)]
      .map((match) => located(drawings, match))
      .sort((one, other) => one.rank - other.rank || one.distance - other.distance)
      .map(({ target, text, note, rank }) => ({
        // Only the few that are listed need an address.
        get href() {
          return linkTo(target);
        },
        text,
        note,
        isExact: rank === NAMED,
      }));
  }

  return searchModel;
})();
