// Where the user is. The address holds what is worth a bookmark, and `local` the rest.

/** @typedef {Record<string, string | number | null | undefined>} Query */

/** @param {Query} query */
export function encode(query) {
  const given = Object.entries(query).filter(([, value]) => value !== null && value !== undefined);
  return given.length > 0 ? `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}` : "";
}

/**
 * Names go in the query, where any text is safe.
 * @param {string} page
 * @param {Query} query
 */
export function address(page, query = {}) {
  return `#/${page}${encode(query)}`;
}

export function here() {
  const [, page = "", query = ""] = /^#\/([^?]*)(.*)$/s.exec(location.hash) ?? [];
  return { page, query: new URLSearchParams(query) };
}

/** @type {Map<string, unknown>} */
const locals = new Map();

/**
 * State that lasts until the address changes, such as a table's order.
 * @template T
 * @param {string} name
 * @param {T} initial
 * @returns {T}
 */
export function local(name, initial) {
  if (!locals.has(name)) {
    locals.set(name, initial);
  }
  return /** @type {T} */ (locals.get(name));
}

addEventListener("hashchange", () => locals.clear());

/** Draws the page again from what was last loaded. */
export function redraw() {
  dispatchEvent(new Event("semel-redraw"));
}

export function reload() {
  dispatchEvent(new Event("semel-reload"));
}
