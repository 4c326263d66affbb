// A table that can be ordered by a column and narrowed by a text.

import { h } from "./dom.js";
import { count } from "./format.js";
import { local, redraw } from "./place.js";

/** @import { Child } from "./dom.js" */
/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => string | number | null | undefined} value What it is ordered and filtered by.
 * @property {(row: Row) => Child} [cell] If that is not simply the value.
 * @property {boolean} [numeric]
 */

const ROWS_AT_A_TIME = 100;
const FILTER_FROM_ROWS = 8;
const NATURAL = new Intl.Collator("en", { numeric: true });

/**
 * @template Row
 * @param {string} label
 * @param {Row[]} rows
 * @param {(row: Row) => string | number} key
 * @param {Column<Row>[]} columns
 */
export function table(label, rows, key, columns) {
  const state = local(`table ${label}`, { filter: "", order: "", direction: 1, limit: ROWS_AT_A_TIME });
  const change = (/** @type {Partial<typeof state>} */ changed) => {
    Object.assign(state, changed);
    redraw();
  };
  const wanted = state.filter.trim().toLowerCase();
  const holds = (/** @type {unknown} */ value) => `${value ?? ""}`.toLowerCase().includes(wanted);
  const shown = rows.filter((row) => columns.some(({ value }) => holds(value(row))));
  const order = columns.find(({ title }) => title === state.order);
  if (order) {
    shown.sort((one, other) => state.direction * compare(order.value(one), order.value(other)));
  }

  const head = (/** @type {Column<Row>} */ column) => {
    const { title, numeric } = column;
    const direction = column === order ? -state.direction : numeric ? -1 : 1;
    const sorted = column === order && (state.direction > 0 ? "ascending" : "descending");
    const button = h("button", { onclick: () => change({ order: title, direction }) }, title);
    return h("th", { scope: "col", class: numeric && "number", "aria-sort": sorted }, button);
  };
  const line = (/** @type {Row} */ row) =>
    h(
      "tr",
      { key: key(row) },
      columns.map(({ value, cell, numeric }) => h("td", { class: numeric && "number" }, (cell ?? value)(row))),
    );
  const filter = h("input", {
    type: "search",
    placeholder: "Filter",
    "aria-label": `Filter ${label}`,
    oninput: (event) => change({ filter: event.target.value }),
  });
  const more = h("button", { onclick: () => change({ limit: state.limit + ROWS_AT_A_TIME }) }, "Show more");
  return h(
    "div",
    { key: `table ${label}` },
    (rows.length >= FILTER_FROM_ROWS || wanted !== "") && h("div", { class: "tools" }, filter),
    frame(label, h("tr", {}, columns.map(head)), shown.slice(0, state.limit).map(line)),
    shown.length === 0 && h("p", { class: "tools faint" }, "Nothing matches the filter."),
    shown.length > state.limit && h("p", { class: "tools faint" }, more, `${state.limit} of ${count(shown.length)}`),
  );
}

/**
 * It takes the focus, so that the keyboard can scroll it sideways in a narrow window.
 * @param {string} label
 * @param {Child} head
 * @param {Child} body
 */
export function frame(label, head, body) {
  return h(
    "div",
    { class: "table", role: "region", "aria-label": label, tabindex: 0 },
    h("table", { "aria-label": label }, h("thead", {}, head), h("tbody", {}, body)),
  );
}

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => number | null | undefined} value
 * @param {(value: number | null | undefined) => Child} format
 * @returns {Column<Row>}
 */
export function figure(title, value, format = count) {
  return { title, value, cell: (row) => format(value(row)), numeric: true };
}

/**
 * @param {string | number | null | undefined} one
 * @param {string | number | null | undefined} other
 */
function compare(one, other) {
  const areNumbers = typeof one === "number" && typeof other === "number";
  return areNumbers ? one - other : NATURAL.compare(`${one ?? ""}`, `${other ?? ""}`);
}
