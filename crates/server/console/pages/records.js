// The record browser: which page of a partition is shown, and the ways to another.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { command, empty, faint, link, notice } from "../lib/parts.js";
import { address, local, reload } from "../lib/place.js";
import { frame } from "../lib/table.js";
import { COLUMNS, row } from "./rows.js";

/** @import { Query } from "../lib/place.js" */
/** @import { Records, Topic } from "../types.js" */

/** @type {import("./topic.js").Tab} */
export async function recordsTab(topic, query, session) {
  const first = topic.partitions.find((it) => (it.end_offset ?? 0) > (it.start_offset ?? 0))?.partition ?? 0;
  /** @type {{ opened?: number, end?: number, partition?: number }} */
  const state = local("records", {});
  const partition = Number(query.get("partition") ?? state.partition ?? first);
  const where = { name: topic.name, partition, containing: query.get("containing") || undefined };
  const position = { from: query.get("from"), before: query.get("before"), time_ms: query.get("time_ms") };
  const isLatest = Object.values(position).every((value) => value === null);
  // New records would push away the one that the user is at.
  const isHeld = isLatest && (state.opened !== undefined || document.activeElement?.closest(".record") !== null);

  /** @type {[Records, Records | undefined]} */
  const [records, whole] = await Promise.all([
    get("records", { ...where, ...position, ...(isHeld && { before: state.end }) }),
    state.opened === undefined ? undefined : get("records", { name: topic.name, partition, only: state.opened }),
  ]);
  const { log, page, rows, stable_end } = records;
  Object.assign(state, { end: page.end, partition: log.end > log.start ? partition : undefined });
  const toggle = (/** @type {number | undefined} */ offset) => {
    state.opened = state.opened === offset ? undefined : offset;
    reload();
  };
  const context = { topic: topic.name, stableEnd: stable_end, opened: whole?.rows[0], toggle };
  const head = h(
    "tr",
    {},
    COLUMNS.map((title) => h("th", { scope: "col" }, title)),
  );
  const span = (/** @type {Records["log"]} */ { start, end }) => `${count(start)} to ${count(end - 1)}`;
  const extent = `${where.containing ? "Searched" : "Showing"} offsets ${span(page)}. The partition holds ${span(log)}.`;
  const nothing =
    log.end === log.start
      ? empty(
          "This partition holds no records",
          "They appear here as they are written.",
          `echo hello | ${command(session, `produce ${topic.name}`)}`,
        )
      : empty(where.containing ? "No record here has that text" : "No record here", "Try Older or Newer.");
  return () => [
    h(
      "div",
      { class: "tools" },
      choices(topic, where),
      pager(records, where, () => toggle(undefined)),
    ),
    stable_end < log.end &&
      notice(
        "warn",
        link("transactions", {}, "An open transaction"),
        ` holds read_committed consumers at offset ${stable_end}.`,
      ),
    rows.length > 0
      ? frame(
          "records",
          head,
          rows.toReversed().map((each) => row(each, context)),
        )
      : nothing,
    page.end > page.start && faint(extent),
  ];
}

/**
 * @param {Topic} topic
 * @param {Query} where
 */
function choices(topic, where) {
  const go = (/** @type {Query} */ query) => (location.hash = address("topic", { ...where, ...query }));
  const field = (/** @type {Query} */ attributes, /** @type {(text: string) => Query} */ destination) => {
    const onsubmit = (/** @type {SubmitEvent} */ event) => {
      event.preventDefault();
      go(destination(/** @type {HTMLFormElement} */ (event.target).querySelector("input")?.value ?? ""));
    };
    return h("form", { onsubmit }, h("input", { "aria-label": attributes.placeholder, ...attributes }));
  };
  const select = h(
    "select",
    { value: where.partition, onchange: (event) => go({ partition: event.target.value }) },
    topic.partitions.map(({ partition }) => h("option", {}, partition)),
  );
  return [
    h("label", {}, "Partition", select),
    field({ type: "search", placeholder: "Find text", maxlength: 256, value: where.containing }, (text) => ({
      containing: text || undefined,
    })),
    field({ placeholder: "Go to offset or time", title: "Such as 120, or 2030-01-31 14:00" }, place),
  ];
}

/**
 * @param {string} text
 * @returns {Query}
 */
function place(text) {
  const wanted = text.trim().replaceAll(",", "");
  if (/^\d{1,15}$/.test(wanted)) {
    return { before: Number(wanted) + 1 };
  }
  const isClock = /^\d\d?:\d\d/.test(wanted);
  const time_ms = Date.parse(isClock ? `${new Date().toLocaleDateString("sv")} ${wanted}` : wanted);
  return wanted === "" ? {} : { time_ms: Number.isNaN(time_ms) ? wanted : time_ms };
}

/**
 * A link that leads nowhere stays one, so that it keeps the focus.
 * @param {Records} records
 * @param {Query} where
 * @param {() => void} follow
 */
function pager({ log, page }, where, follow) {
  const step = (/** @type {string} */ label, /** @type {boolean} */ leadsOn, /** @type {Query} */ position) => {
    const href = leadsOn ? address("topic", { ...where, ...position }) : location.hash;
    return h("a", { class: "button", href, "aria-disabled": !leadsOn && "true" }, label);
  };
  return h(
    "nav",
    { "aria-label": "Pages of records" },
    h("a", { class: "button", href: address("topic", where), onclick: follow }, "Latest"),
    step("Newer", page.end < log.end, { from: page.end }),
    step("Older", page.start > log.start, { before: page.start }),
    step("Oldest", page.start > log.start, { from: log.start }),
  );
}
