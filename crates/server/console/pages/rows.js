// One line of the record browser: a record, a transaction's marker, or offsets that hold nothing.

import { h } from "../lib/dom.js";
import { bytes, count, NONE, plural, time } from "../lib/format.js";
import { badge, faint, link, name } from "../lib/parts.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Tone } from "../lib/parts.js" */
/** @import { Fate, GapRow, MarkerRow, RecordRow, Records, Shown } from "../types.js" */
/**
 * @typedef {object} Context
 * @property {string} topic
 * @property {number} stableEnd
 * @property {Records["rows"][number] | undefined} opened With more of its contents than a page has.
 * @property {(offset: number) => void} toggle
 */

export const COLUMNS = ["Offset", "State", "Time", "Key", "Value", "Message id", "Producer"];

/** @type {Record<Fate, [Tone, string]>} */
const FATES = {
  stored: ["quiet", "Written outside any transaction."],
  committed: ["good", "Its transaction committed."],
  aborted: ["bad", "Its transaction was aborted, so read_committed consumers skip it."],
  open: ["warn", "Its transaction has not ended."],
  ended: ["quiet", "Its transaction has ended, but the marker that says how is too far ahead to look up."],
};

/**
 * @param {Records["rows"][number]} each
 * @param {Context} context
 */
export function row(each, context) {
  return each.kind === "record" ? record(each, context) : each.kind === "marker" ? marker(each) : gap(each, context);
}

/**
 * @param {RecordRow} record
 * @param {Context} context
 */
function record({ offset, fate, time_ms, key, value, message_id, producer }, { opened, stableEnd, toggle }) {
  const whole = opened?.offset === offset && opened.kind === "record" && opened;
  const isHeld = offset >= stableEnd && fate !== "open" && fate !== "aborted";
  const button = { "aria-expanded": String(Boolean(whole)), onclick: () => toggle(offset) };
  return [
    h(
      "tr",
      { key: offset, class: `record ${fate}` },
      h("td", { class: "offset" }, h("button", button, offset)),
      h("td", {}, badge(FATES[fate][0], fate), isHeld && faint(" held")),
      h("td", {}, time(time_ms)),
      h("td", { class: "key" }, brief(key)),
      h("td", { class: "value" }, brief(value)),
      h("td", { class: "key" }, message_id ? brief(message_id) : faint(NONE)),
      h("td", { class: "faint" }, producer?.id ?? NONE),
    ),
    whole && h("tr", { key: `of ${offset}`, class: "details" }, h("td", { colspan: 7 }, details(whole, isHeld))),
  ];
}

/** @param {MarkerRow} marker */
function marker({ offset, fate, time_ms, producer }) {
  return h(
    "tr",
    { key: offset, class: "record faint" },
    h("td", { class: "offset" }, h("span", {}, offset)),
    h(
      "td",
      {},
      h("span", { class: `badge marker ${FATES[fate][0]}` }, fate === "committed" ? "commit marker" : "abort marker"),
    ),
    h("td", {}, time(time_ms)),
    h("td", { colspan: 3 }, fate === "committed" ? "Commits" : "Aborts", " its producer's transaction"),
    h("td", { class: "faint" }, producer?.id ?? NONE),
  );
}

/**
 * @param {GapRow} gap
 * @param {Context} context
 */
function gap({ offset, count: length, cause, duplicate }, { topic }) {
  const [label, words] = {
    duplicate: ["duplicate dropped", `${plural(length, "record")} repeated a message id that was already stored`],
    compaction: ["compacted", `Compaction removed ${plural(length, "record")}`],
    either: ["removed", `${plural(length, "record")} dropped for a repeated message id, or removed by compaction`],
  }[cause];
  const tone = cause === "duplicate" ? "dropped" : "quiet";
  const known = () => {
    if (!duplicate) {
      return h("td", { colspan: 5 }, words);
    }
    const { id, key, partition, first_offset, time_ms, client_id, client_host, producer_id } = duplicate;
    const first = link("topic", { name: topic, partition, before: first_offset + 1 }, `offset ${first_offset}`);
    return [
      h("td", {}, time(time_ms)),
      h("td", { class: "key" }, key === null ? faint("null") : h("code", {}, name(key))),
      h(
        "td",
        { class: "value", title: `Sent by ${client_id} at ${client_host}` },
        "Repeats ",
        first,
        ", sent by ",
        name(client_id),
      ),
      h("td", { class: "key" }, h("code", {}, name(id))),
      h("td", { class: "faint" }, producer_id ?? NONE),
    ];
  };
  return h(
    "tr",
    { key: offset, class: `record gap ${tone}` },
    h("td", { class: "offset" }, h("span", {}, offset, length > 1 && `–${offset + length - 1}`)),
    h("td", {}, badge(tone, label ?? cause)),
    known(),
  );
}

/** @param {Shown | null} shown */
function brief(shown) {
  if (!shown) {
    return faint("null");
  }
  return [shown.is_binary && faint("hex "), h("code", {}, name(shown.text), shown.is_cut && "…")];
}

/**
 * @param {RecordRow} record
 * @param {boolean} isHeld
 */
function details({ fate, key, value, headers, header_count, codec, time_ms, producer }, isHeld) {
  const entry = (/** @type {string} */ term, /** @type {Child} */ content) => [h("dt", {}, term), h("dd", {}, content)];
  const header = (/** @type {[Shown, Shown | null]} */ [key, value]) =>
    h("p", {}, brief(key), faint(" = "), brief(value));
  const more = header_count > headers.length && faint(`and ${count(header_count - headers.length)} more`);
  return h(
    "dl",
    {},
    entry("State", [FATES[fate][1], isHeld && " An earlier transaction that is still open holds it back."]),
    entry("Key", full(key)),
    entry("Value", full(value)),
    entry("Headers", headers.length > 0 ? [headers.map(header), more] : faint("none")),
    producer && entry("Producer", `${producer.id}, epoch ${producer.epoch}, sequence ${producer.sequence}`),
    entry("Timestamp", time_ms),
    entry("Compression", codec),
  );
}

/** @param {Shown | null} shown */
function full(shown) {
  if (!shown) {
    return faint("null");
  }
  const about = [bytes(shown.bytes), shown.is_binary && "in hexadecimal", shown.is_cut && "only the start is shown"];
  return [
    h("pre", { tabindex: 0 }, indented(shown.text)),
    h("small", { class: "faint" }, about.filter(Boolean).join(", ")),
  ];
}

const MAX_DEPTH = 16;

/**
 * Lays JSON out token by token, since parsing and printing it would round numbers and lose repeated names.
 * @param {string} text
 */
function indented(text) {
  try {
    JSON.parse(text);
  } catch {
    return text;
  }
  let depth = 0;
  const newLine = () => `\n${"  ".repeat(Math.min(depth, MAX_DEPTH))}`;
  return text.replace(/"(?:[^"\\]|\\.)*"|[[{]\s*[\]}]|[[\]{},:]|\s+/g, (token) => {
    depth += Number(token === "{" || token === "[") - Number(token === "}" || token === "]");
    switch (token) {
      case "{":
      case "[":
      case ",":
        return token + newLine();
      case "}":
      case "]":
        return newLine() + token;
      default:
        return token === ":" ? ": " : token.trim();
    }
  });
}
