// The small pieces that pages are made of.

import { h } from "./dom.js";
import { NONE } from "./format.js";
import { address } from "./place.js";

/** @import { Child } from "./dom.js" */
/** @typedef {"good" | "bad" | "warn" | "dropped" | "quiet"} Tone */

/**
 * Text that a client chose. It is set apart, so that it cannot reorder what stands around it.
 * @param {string | null | undefined} text
 */
export function name(text) {
  return text ? h("bdi", {}, text) : faint(text === "" ? "(empty)" : NONE);
}

/** @param {Child[]} content */
export function faint(...content) {
  return h("span", { class: "faint" }, content);
}

/**
 * @param {string} page
 * @param {import("./place.js").Query} query
 * @param {Child[]} content
 */
export function link(page, query, ...content) {
  return h("a", { href: address(page, query) }, content);
}

/**
 * @param {string} topic
 * @param {number} partition
 */
export function partitionLink(topic, partition) {
  return link("topic", { name: topic, partition }, name(`${topic}-${partition}`));
}

/**
 * @param {Tone} tone
 * @param {string} text
 */
export function badge(tone, text) {
  return h("span", { class: `badge ${tone}` }, text);
}

/**
 * @param {Child} title
 * @param {Child} summary
 * @param {Child} [above]
 */
export function heading(title, summary, above) {
  return h(
    "header",
    {},
    above && h("p", { class: "above" }, above),
    h("h1", { tabindex: -1 }, title),
    summary && h("p", { class: "faint" }, summary),
  );
}

/**
 * @param {string} title
 * @param {Child[]} content
 */
export function section(title, ...content) {
  return h("section", { key: title }, h("h2", {}, title), content);
}

/** @param {Record<string, Child>} figures */
export function tiles(figures) {
  const tile = (/** @type {[string, Child]} */ [label, value]) =>
    h("div", { key: label }, h("dt", {}, label), h("dd", {}, value));
  return h("dl", { class: "tiles" }, Object.entries(figures).map(tile));
}

/**
 * What stands where there is nothing to list yet.
 * @param {string} title
 * @param {Child} advice
 * @param {string[]} commands
 */
export function empty(title, advice, ...commands) {
  return h(
    "div",
    { class: "empty", key: "empty" },
    h("strong", {}, title),
    h("p", {}, advice),
    commands.length > 0 && h("pre", {}, commands.join("\n")),
  );
}

/**
 * @param {Tone} tone
 * @param {Child[]} content
 */
export function notice(tone, ...content) {
  return h("p", { class: `notice ${tone}` }, content);
}

/** @param {Child[]} items */
export function commas(items) {
  return items.length === 0 ? faint(NONE) : items.map((item, index) => [index > 0 && ", ", item]);
}

/**
 * What a report could not find out.
 * @param {import("../types.js").Noted} report
 */
export function notes({ notes }) {
  return notes.map((note) => notice("warn", "Could not learn ", name(note)));
}

/**
 * An empty list may be the ACLs' doing.
 * @param {import("../types.js").Session} session
 * @param {string} things
 */
export function none(session, things) {
  return session.has_authorizer ? `No ${things} that you may see` : `No ${things} yet`;
}

/**
 * @param {import("../types.js").Session} session
 * @param {string} words
 */
export function command({ bootstrap }, words) {
  return `semel ${words}${bootstrap === "127.0.0.1:9092" ? "" : ` --bootstrap ${bootstrap}`}`;
}

const MAX_LINKS = 6;

/** @param {import("../types.js").At[]} partitions */
export function partitionLinks(partitions) {
  const links = partitions.slice(0, MAX_LINKS).map(({ topic, partition }) => partitionLink(topic, partition));
  return [commas(links), partitions.length > MAX_LINKS && faint(` and ${partitions.length - MAX_LINKS} more`)];
}
