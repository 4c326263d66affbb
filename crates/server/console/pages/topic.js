import { get, reason } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, duration, plural, time } from "../lib/format.js";
import { badge, commas, empty, faint, heading, link, name, notes, notice, section, tiles } from "../lib/parts.js";
import { address } from "../lib/place.js";
import { figure, table } from "../lib/table.js";
import { groupsTable } from "./groups.js";
import { producersView } from "./producers.js";
import { recordsTab } from "./records.js";

/** @import { Duplicates, Groups, Page, Partition, Session, Topic, View } from "../types.js" */
/** @typedef {(topic: Topic, query: URLSearchParams, session: Session) => Promise<View>} Tab */

/** @type {Map<string, Tab>} */
const TABS = new Map([
  ["Records", recordsTab],
  ["Duplicates", duplicatesTab],
  ["Partitions", partitionsTab],
  ["Producers", (topic, _query, session) => producersView(session, topic.name)],
  ["Groups", groupsTab],
  ["Settings", settingsTab],
]);

/** @type {Page} */
export async function topicPage(query, session) {
  /** @type {Topic} */
  const topic = await get("topic", { name: query.get("name") ?? "" });
  const [current, load] = [...TABS].find(([title]) => title.toLowerCase() === query.get("tab")) ?? [
    "Records",
    recordsTab,
  ];
  const view = await load(topic, query, session).catch((error) => () => notice("bad", reason(error)));
  const tab = (/** @type {string} */ title) => {
    const href = address("topic", { name: topic.name, tab: title.toLowerCase() });
    return h("a", { href, "aria-current": title === current && "page" }, title);
  };
  const summary = [
    plural(topic.partitions.length, "partition"),
    plural(topic.partitions[0]?.replicas.length ?? 0, "replica"),
    topic.dedup_window_ms && `remembers message ids for ${duration(topic.dedup_window_ms)}`,
  ];
  return () => [
    heading(name(topic.name), summary.filter(Boolean).join(" · "), link("topics", {}, "Topics")),
    h("nav", { class: "tabs", "aria-label": "Of this topic" }, [...TABS.keys()].map(tab)),
    h("section", { key: current }, view()),
  ];
}

/** @type {Tab} */
async function duplicatesTab(topic) {
  /** @type {Duplicates} */
  const found = await get("duplicates", { name: topic.name });
  const at = (/** @type {number} */ partition, /** @type {number} */ offset) =>
    link("topic", { name: topic.name, partition, before: offset + 1 }, offset);
  const advice = topic.dedup_window_ms
    ? "A record whose key and message id are already stored is acknowledged, dropped, and listed here."
    : "Set dedup.window.ms on this topic to store each message id once, whichever producer sends it.";
  return () => [
    notes(found),
    tiles({
      "Repeated message ids": count(found.counts.message_id),
      "Records of retried batches": count(found.counts.sequence),
    }),
    section(
      "Latest repeated message ids",
      found.latest.length === 0
        ? empty("None since the nodes started", advice)
        : table("duplicates", found.latest, (one) => `${one.partition} ${one.offset}`, [
            { title: "Time", value: (one) => one.time_ms, cell: (one) => time(one.time_ms) },
            { title: "Message id", value: (one) => one.id, cell: (one) => name(one.id) },
            { title: "Key", value: (one) => one.key, cell: (one) => name(one.key) },
            figure("Partition", (one) => one.partition, String),
            {
              title: "Kept at",
              value: (one) => one.first_offset,
              cell: (one) => at(one.partition, one.first_offset),
              numeric: true,
            },
            {
              title: "Dropped at",
              value: (one) => one.offset,
              cell: (one) => at(one.partition, one.offset),
              numeric: true,
            },
            {
              title: "Sent again by",
              value: (one) => one.client_id,
              cell: (one) => [name(one.client_id), faint(` at ${one.client_host}`)],
            },
          ]),
    ),
  ];
}

/** @type {Tab} */
async function partitionsTab(topic) {
  const open = (/** @type {Partition} */ { partition }) => link("topic", { name: topic.name, partition }, partition);
  return () => [
    notes(topic),
    table("partitions", topic.partitions, (it) => it.partition, [
      { title: "Partition", value: (it) => it.partition, cell: open },
      { title: "Leader", value: (it) => it.leader, cell: (it) => it.leader ?? badge("bad", "none") },
      { title: "Replicas", value: (it) => it.replicas.join(), cell: replicas },
      figure("Start", (it) => it.start_offset),
      figure("Stable end", (it) => it.stable_offset),
      figure("End", (it) => it.end_offset),
    ]),
    faint("A read_committed consumer stops at the stable end, where the oldest open transaction starts."),
  ];
}

/** @param {{ replicas: number[], in_sync: number[] }} partition */
export function replicas({ replicas, in_sync }) {
  return commas(replicas.map((node) => (in_sync.includes(node) ? node : badge("warn", `${node} out of sync`))));
}

/** @type {Tab} */
async function groupsTab(topic) {
  /** @type {Groups} */
  const all = await get("groups");
  const groups = all.groups.filter(({ topics }) => topics.includes(topic.name));
  const advice = "A group is listed once it has a member or a committed offset on this topic.";
  return () => [notes(all), groups.length > 0 ? groupsTable(groups) : empty("No group reads it", advice)];
}

/** @type {Tab} */
async function settingsTab(topic) {
  const source = (/** @type {string} */ source) => (source === "default" ? faint(source) : badge("good", source));
  return () =>
    topic.settings.length === 0
      ? notes(topic)
      : table("settings", topic.settings, (it) => it.name, [
          { title: "Name", value: (it) => it.name },
          { title: "Value", value: (it) => it.value, cell: (it) => h("code", {}, name(it.value)) },
          { title: "Set by", value: (it) => it.source, cell: (it) => source(it.source) },
        ]);
}
