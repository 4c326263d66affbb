import { get } from "../lib/api.js";
import { count } from "../lib/format.js";
import {
  badge,
  commas,
  empty,
  heading,
  link,
  name,
  none,
  notes,
  notice,
  partitionLink,
  partitionLinks,
  section,
  tiles,
} from "../lib/parts.js";
import { figure, table } from "../lib/table.js";

/** @import { Group, Groups, GroupSummary, Lag, Page } from "../types.js" */

/** @type {Page} */
export async function groupsPage(_query, session) {
  /** @type {Groups} */
  const found = await get("groups");
  const advice = "A group is listed once a consumer with a group.id joins it or commits an offset.";
  return () => [
    heading("Groups", "Lag counts records that are still to be read. Markers, aborted records and gaps do not count."),
    notes(found),
    found.groups.length > 0 ? groupsTable(found.groups) : empty(none(session, "consumer groups"), advice),
  ];
}

/** @param {GroupSummary[]} groups */
export function groupsTable(groups) {
  const topics = (/** @type {GroupSummary} */ { topics }) =>
    commas(topics.map((it) => link("topic", { name: it }, name(it))));
  return table("groups", groups, (group) => group.id, [
    { title: "Group", value: (group) => group.id, cell: ({ id }) => link("group", { id }, name(id)) },
    { title: "State", value: (group) => group.state, cell: state },
    { title: "Topics", value: (group) => group.topics.join(), cell: topics },
    figure("Members", (group) => group.members),
    { title: "Lag", value: (group) => group.lag, cell: lagAndHeld, numeric: true },
  ]);
}

/** @type {Page} */
export async function groupPage(query) {
  /** @type {Group} */
  const group = await get("group", { name: query.get("id") ?? "" });
  const summary = [`${group.protocol} protocol`, group.assignor, `coordinated by node ${group.coordinator}`];
  return () => [
    heading(name(group.id), name(summary.filter(Boolean).join(" · ")), link("groups", {}, "Groups")),
    notes(group),
    group.held > 0 &&
      notice("warn", link("transactions", {}, "An open transaction"), ` holds back ${count(group.held)} of its lag.`),
    tiles({ State: state(group), Members: count(group.members.length), Lag: lag(group) }),
    group.partitions.length > 0 &&
      section(
        "Partitions",
        table("partitions", group.partitions, (it) => `${it.topic} ${it.partition}`, [
          {
            title: "Partition",
            value: (it) => `${it.topic}-${it.partition}`,
            cell: (it) => partitionLink(it.topic, it.partition),
          },
          { title: "Read by", value: (it) => it.client_id, cell: (it) => name(it.client_id) },
          figure("Committed offset", (it) => it.committed_offset),
          figure("End", (it) => it.end_offset),
          { title: "Lag", value: (it) => it.lag, cell: lagAndHeld, numeric: true },
        ]),
      ),
    section(
      "Members",
      group.members.length === 0
        ? empty("No members", "None of its consumers is running. They will go on from the committed offsets.")
        : table("members", group.members, (it) => it.id, [
            { title: "Client", value: (it) => it.client_id, cell: (it) => name(it.client_id) },
            { title: "Host", value: (it) => it.host },
            { title: "Member id", value: (it) => it.id, cell: (it) => name(it.id) },
            { title: "Instance id", value: (it) => it.instance_id, cell: (it) => name(it.instance_id) },
            { title: "Partitions", value: (it) => it.partitions.length, cell: (it) => partitionLinks(it.partitions) },
          ]),
    ),
  ];
}

/** @param {{ state: string }} group */
function state({ state }) {
  const words = state.replace(/(?<=[a-z])(?=[A-Z])/g, " ").toLowerCase();
  return badge(state === "Stable" ? "good" : state === "Empty" ? "quiet" : "warn", words);
}

/** @param {Lag} behind */
function lag({ lag, lag_is_estimate }) {
  return [lag_is_estimate && "≤ ", count(lag)];
}

/** @param {Lag} behind */
function lagAndHeld(behind) {
  return [behind.held > 0 && [badge("warn", `${count(behind.held)} held`), " "], lag(behind)];
}
