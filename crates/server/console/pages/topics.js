import { get } from "../lib/api.js";
import { duration } from "../lib/format.js";
import { badge, command, empty, faint, heading, link, name, none } from "../lib/parts.js";
import { figure, table } from "../lib/table.js";

/** @import { Page, Session, Topics, TopicSummary } from "../types.js" */

/** @type {Page} */
export async function topicsPage(_query, session) {
  /** @type {Topics} */
  const { topics, offsets } = await get("topics", { offsets: "true" });
  const held = new Map(offsets);
  return () => [
    heading("Topics", "Open one to browse its records."),
    topics.length === 0
      ? firstSteps(session)
      : table("topics", topics, (topic) => topic.name, [
          { title: "Name", value: (it) => it.name, cell: (it) => link("topic", { name: it.name }, name(it.name)) },
          { title: "Health", value: (topic) => health(topic)[1], cell: (topic) => badge(...health(topic)) },
          figure("Partitions", (topic) => topic.partitions),
          figure("Replicas", (topic) => topic.replicas),
          figure("Offsets held", (topic) => held.get(topic.name)),
          figure(
            "Deduplication window",
            (topic) => topic.dedup_window_ms,
            (ms) => (ms ? duration(ms) : faint("–")),
          ),
        ]),
  ];
}

/**
 * @param {TopicSummary} topic
 * @returns {[import("../lib/parts.js").Tone, string]}
 */
function health({ leaderless, under_replicated }) {
  if (leaderless > 0) {
    return ["bad", `${leaderless} without a leader`];
  }
  return under_replicated > 0 ? ["warn", `${under_replicated} under-replicated`] : ["good", "in sync"];
}

/** @param {Session} session */
export function firstSteps(session) {
  const send = `echo 'debit 10' | ${command(session, "produce payments --id payment-7")}`;
  return empty(
    none(session, "topics"),
    "Make one that remembers message ids for a day, and send the same payment twice. Only the first is stored.",
    command(session, "topic create payments --set dedup.window.ms=86400000"),
    send,
    send,
  );
}
