import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { duration } from "../lib/format.js";
import { badge, commas, empty, faint, heading, link, name, notes, notice } from "../lib/parts.js";

/** @import { Diagnosis, Finding, Page } from "../types.js" */

const CHECKS =
  "It looks for transactions that block readers, writes without idempotence, sequence errors, producers that fence " +
  "each other or keep taking new ids, reads without read_committed, missing replicas and filling disks.";

/** @type {Page} */
export async function doctorPage() {
  /** @type {Diagnosis} */
  const diagnosis = await get("doctor");
  const { findings, unchecked, window_ms } = diagnosis;
  const skipped = (/** @type {Diagnosis["unchecked"][number]} */ { kinds, reason }) =>
    notice("quiet", `Not checked: ${kinds.join(", ").replaceAll("_", " ")}. `, faint(name(reason)));
  return () => [
    heading("Doctor", "What threatens exactly-once, and what to do about it. In a terminal it is semel doctor."),
    findings.length > 0 ? findings.map(finding) : empty("Nothing found", CHECKS),
    unchecked.map(skipped),
    notes(diagnosis),
    window_ms !== null && faint(`Covers what clients did in the last ${duration(window_ms)}.`),
  ];
}

/** @param {Finding} finding */
function finding({ title, summary, cure, transactional_id, topics, groups, nodes }) {
  const links = [
    ...topics.map((topic) => link("topic", { name: topic }, "topic ", name(topic))),
    ...groups.map((id) => link("group", { id }, "group ", name(id))),
    ...(transactional_id === null ? [] : [link("transactions", {}, "transactions")]),
    ...(nodes.length === 0 ? [] : [link("nodes", {}, "nodes")]),
  ];
  return h(
    "article",
    { class: "finding" },
    h("h2", {}, badge("warn", title)),
    h("p", {}, quoted(summary)),
    h("p", {}, h("strong", {}, "What to do: "), quoted(cure)),
    links.length > 0 && h("p", { class: "faint" }, "See ", commas(links)),
  );
}

/**
 * Sets what stands between backticks as code.
 * @param {string} text
 */
function quoted(text) {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 === 0 ? part : h("code", {}, part)));
}
