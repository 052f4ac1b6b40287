// What tables do with their cells: order them, match them to a filter, and write them as CSV.
"use strict";

reportgen.cells = (() => {
  const { withCommas } = reportgen.core;
  // "[1, 8", "1, 8, 8" or "1x8x8", and so also "2,048".
  const SHAPE = /\[[\d?, ]*\]?|(?<![\w.])[\d?]+(?:(?:, ?|[x×])[\d?]+)+\]?/g;

  /** @param {Cell} cell */
  function fullText(cell) {
    if (!Array.isArray(cell)) return String(cell ?? "unknown");
    const [text, , details] = cell;
    return details || text;
  }

  /**
   * As it shows, and as it is copied.
   * @param {Cell} cell
   */
  function everyText(cell) {
    if (typeof cell === "number") return `${cell}\n${withCommas(cell)}`;
    return Array.isArray(cell) ? `${cell[0]}\n${cell[2]}` : fullText(cell);
  }

  /**
   * Null for what has no place in the order.
   * @param {Cell} cell
   */
  function sortKey(cell) {
    if (!Array.isArray(cell)) return cell === "" ? null : cell;
    const [, order] = cell;
    return order;
  }

  /**
   * Numbers, then text, then blanks.
   * @template {Row} Item
   * @param {Item[]} rows
   * @param {string} key
   * @param {number} sign
   */
  function sorted(rows, key, sign) {
    // Each distinct value is ranked once, since collation is the slow part.
    const distinct = [...new Set(rows.map((row) => sortKey(row.cells[key])))];
    const numbers = distinct.filter((value) => typeof value === "number").sort((a, b) => a - b);
    const texts = distinct.filter((value) => typeof value === "string");
    texts.sort(new Intl.Collator("en", { numeric: true }).compare);
    /** @type {Map<string | number | null, number>} */
    const ranks = new Map([...numbers, ...texts].map((value, rank) => [value, rank * sign]));
    const ranked = rows.map((row) => ({ row, rank: ranks.get(sortKey(row.cells[key])) ?? distinct.length }));
    return ranked.sort((a, b) => a.rank - b.rank).map(({ row }) => row);
  }

  /**
   * The form in which a filter and a row are compared.
   * @param {string} text
   */
  const searchable = (text) => text.toLowerCase().replace(/(?<=[\d?]), (?=[\d?])/g, ",");

  /**
   * A run of whole sizes: "1,8" is not in "[1,80]".
   * @param {string} shape
   */
  function shapeTest(shape) {
    const sizes = shape
      .replaceAll(" ", "")
      .replace(/[x×]/g, ",")
      .replace(/[[\]?]/g, "\\$&");
    const pattern = new RegExp(
      `${shape.startsWith("[") ? "" : "(?<!\\d)"}${sizes}${/\d$/.test(sizes) ? "(?!\\d)" : ""}`,
    );
    return (/** @type {string} */ text) => pattern.test(text) || (/[x×]/.test(shape) && text.includes(shape));
  }

  /**
   * The items that hold the query as a phrase, such as "axis 0". If none does, those that hold each of its words.
   * @template Item
   * @param {Item[]} items
   * @param {string} query
   * @param {(item: Item) => string} textOf Gives searchable text.
   */
  function matching(items, query, textOf) {
    const lower = query.toLowerCase().trim();
    if (!lower) return items;
    const shapes = (lower.match(SHAPE) ?? []).map(shapeTest);
    const words = lower.replace(SHAPE, " ").split(/\s+/).filter(Boolean);
    const found = items.filter((item) => {
      const text = textOf(item);
      return words.every((word) => text.includes(word)) && shapes.every((test) => test(text));
    });
    const phrases = words.length > 1 ? found.filter((item) => textOf(item).includes(words.join(" "))) : [];
    return phrases.length ? phrases : found;
  }

  /** @param {Cell} cell */
  function csvField(cell) {
    let text = fullText(cell);
    // A spreadsheet would run these as formulas. Plain numbers stay numbers.
    if (/^\s*[=+\-@]|^[\t\r]/.test(text) && !/^-?\d+(\.\d+)?(e[+-]?\d+)?$/.test(text)) text = `'${text}`;
    return `"${text.replaceAll('"', '""')}"`;
  }

  /** @param {Cell[][]} rows */
  function csv(rows) {
    const lines = rows.map((cells) => `${cells.map(csvField).join(",")}\r\n`);
    // The byte-order mark makes Excel read UTF-8.
    return new Blob(["\ufeff", lines.join("")], { type: "text/csv" });
  }

  return { everyText, sorted, searchable, matching, csv };
})();
