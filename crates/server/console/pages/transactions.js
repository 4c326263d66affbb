import { get } from "../lib/api.js";
import { count, duration, NONE } from "../lib/format.js";
import { badge, empty, faint, heading, name, none, notes, partitionLinks, section } from "../lib/parts.js";
import { figure, table } from "../lib/table.js";

/** @import { Tone } from "../lib/parts.js" */
/** @import { Column } from "../lib/table.js" */
/** @import { NodeActivity, Noted, Page, Transaction } from "../types.js" */

/** @type {Record<string, [Tone, string]>} */
const STATES = {
  Ongoing: ["warn", "open"],
  PrepareCommit: ["warn", "committing"],
  PrepareAbort: ["warn", "aborting"],
  CompleteCommit: ["good", "committed"],
  CompleteAbort: ["bad", "aborted"],
  Empty: ["quiet", "none yet"],
};

/** @type {Page} */
export async function transactionsPage(_query, session) {
  /** @type {[Noted & { transactions: Transaction[], total: number }, NodeActivity[]]} */
  const [found, nodes] = await Promise.all([get("transactions"), get("activity").catch(() => [])]);
  const clients = new Map(
    nodes.flatMap((node) => node.open_transactions).map((it) => [it.transactional_id, it.client]),
  );
  const open = found.transactions.filter((it) => it.open_for_ms !== null);
  const idle = found.transactions.filter((it) => it.open_for_ms === null);

  const state = (/** @type {Transaction} */ { state }) => STATES[state] ?? /** @type {const} */ (["quiet", state]);
  const client = (/** @type {Transaction} */ { id }) => {
    const client = clients.get(id);
    return client ? [name(client.id), faint(` at ${client.host}`)] : faint(NONE);
  };
  /** @type {Column<Transaction>[]} */
  const common = [
    { title: "Transactional id", value: (it) => it.id, cell: (it) => name(it.id) },
    { title: "State", value: (it) => state(it)[1], cell: (it) => badge(state(it)[0], state(it)[1]) },
    figure("Producer id", (it) => it.producer_id, String),
    figure("Epoch", (it) => it.producer_epoch),
    figure("Timeout", (it) => it.timeout_ms, duration),
  ];
  return () => [
    heading(
      "Transactions",
      "An open transaction holds back read_committed consumers of every partition that it has written to.",
    ),
    notes(found),
    section(
      "Open",
      open.length === 0
        ? empty(
            session.has_authorizer ? none(session, "open transactions") : "No transaction is open",
            "Most last a few milliseconds. One that stays open is listed here, with its client.",
          )
        : table("open transactions", open, (it) => it.id, [
            ...common,
            figure("Open for", (it) => it.open_for_ms, duration),
            { title: "Client", value: (it) => clients.get(it.id)?.id, cell: client },
            {
              title: "Partitions",
              value: (it) => it.partitions.map(({ topic }) => topic).join(),
              cell: (it) => partitionLinks(it.partitions),
            },
          ]),
      open.length > 0 && faint("To abort one and fence its producer, run semel txn abort with its id."),
    ),
    idle.length > 0 &&
      section(
        "Last outcome of the other ids",
        table("other transactional ids", idle, (it) => it.id, common),
      ),
    found.total > found.transactions.length &&
      faint(`The first ${count(found.transactions.length)} of ${count(found.total)}. semel txn list has all.`),
  ];
}
