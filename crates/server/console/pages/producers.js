import { get } from "../lib/api.js";
import { count, NONE, time } from "../lib/format.js";
import { badge, empty, faint, heading, name, none, notes, partitionLink } from "../lib/parts.js";
import { figure, table } from "../lib/table.js";

/** @import { At, Noted, Page, Producer, Session } from "../types.js" */

/** @type {Page} */
export async function producersPage(_query, session) {
  const view = await producersView(session);
  const summary = "What each partition remembers of a producer, so that it can tell a retry from a new batch.";
  return () => [heading("Producers", summary), view()];
}

/**
 * @param {Session} session
 * @param {string} [topic]
 */
export async function producersView(session, topic) {
  /** @type {Noted & { producers: (At & Producer & { transactional_id: string | null })[], total: number }} */
  const found = await get("producers", { name: topic });
  const open = (/** @type {Producer} */ { transaction_start_offset: offset }) =>
    offset === null ? faint(NONE) : badge("warn", `open since offset ${offset}`);
  const advice = "A producer is listed once it writes with enable.idempotence=true, or in a transaction.";
  return () => [
    notes(found),
    found.total === 0
      ? empty(none(session, "idempotent producers"), advice)
      : table("producers", found.producers, (it) => `${it.producer_id} ${it.topic} ${it.partition}`, [
          { title: "Producer id", value: (it) => it.producer_id },
          { title: "Transactional id", value: (it) => it.transactional_id, cell: (it) => name(it.transactional_id) },
          {
            title: "Partition",
            value: (it) => `${it.topic}-${it.partition}`,
            cell: (it) => partitionLink(it.topic, it.partition),
          },
          figure("Epoch", (it) => it.epoch),
          figure("Last sequence", (it) => it.last_sequence),
          figure("Last write", (it) => it.last_timestamp_ms, time),
          { title: "Transaction", value: (it) => it.transaction_start_offset, cell: open },
        ]),
    found.total > found.producers.length &&
      faint(`The latest ${count(found.producers.length)} of ${count(found.total)}.`),
  ];
}
