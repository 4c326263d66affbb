import { get } from "../lib/api.js";
import { bytes, count, duration, NONE } from "../lib/format.js";
import { badge, faint, heading, name, notice, partitionLink, section, tiles } from "../lib/parts.js";
import { figure, table } from "../lib/table.js";
import { replicas } from "./topic.js";

/** @import { At, Cluster, NodeActivity, Page, Placed } from "../types.js" */

/** @type {Page} */
export async function nodesPage() {
  /** @type {[Cluster, NodeActivity[]]} */
  const [cluster, active] = await Promise.all([get("cluster"), get("activity").catch(() => [])]);
  const { nodes, controller, leaderless, under_replicated, moving } = cluster;
  const activity = new Map(active.map((node) => [node.node_id, node]));
  const state = (/** @type {Cluster["nodes"][number]} */ { id, up, draining }) => [
    up ? badge("good", "up") : badge("bad", "down"),
    draining && [" ", badge("warn", "draining")],
    id === controller && [" ", badge("quiet", "controller")],
  ];
  const disk = (/** @type {{ id: number }} */ { id }) => {
    const disk = activity.get(id)?.disk;
    if (!disk?.total_bytes) {
      return faint(NONE);
    }
    return [
      disk.is_full && badge("bad", "full"),
      ` ${bytes(disk.available_bytes)}`,
      faint(` of ${bytes(disk.total_bytes)}`),
    ];
  };
  const key = (/** @type {At} */ { topic, partition }) => `${topic}-${partition}`;
  const partition = {
    title: "Partition",
    value: key,
    cell: (/** @type {At} */ it) => partitionLink(it.topic, it.partition),
  };
  const ailing = (/** @type {string} */ title, /** @type {Placed[]} */ partitions) =>
    partitions.length > 0 &&
    section(
      title,
      table(title, partitions, key, [
        partition,
        { title: "Replicas", value: (it) => it.replicas.join(), cell: replicas },
      ]),
    );
  return () => [
    heading("Nodes", `Cluster ${cluster.cluster_id}`),
    controller === null && notice("bad", "The cluster has no controller, since most of its nodes are out of reach."),
    tiles({
      "Nodes up": `${nodes.filter(({ up }) => up).length} of ${nodes.length}`,
      Partitions: count(cluster.partitions),
      "Under-replicated": count(under_replicated.length),
      "Without a leader": count(leaderless.length),
    }),
    table("nodes", nodes, (node) => node.id, [
      { title: "Node", value: (node) => node.id },
      { title: "State", value: (node) => (node.up ? "up" : "down"), cell: state },
      { title: "Address", value: (node) => node.address },
      { title: "Rack", value: (node) => node.rack, cell: (node) => name(node.rack) },
      figure("Replicas", (node) => node.replicas),
      figure("Leads", (node) => node.leaders),
      figure("Up for", (node) => activity.get(node.id)?.uptime_ms, duration),
      { title: "Free disk", value: (node) => activity.get(node.id)?.disk.available_bytes, cell: disk, numeric: true },
    ]),
    ailing("Partitions without a leader", leaderless),
    ailing("Under-replicated partitions", under_replicated),
    moving.length > 0 &&
      section(
        "Moving partitions",
        table("moving partitions", moving, key, [
          partition,
          { title: "To nodes", value: (it) => it.adding.join(", ") },
          { title: "From nodes", value: (it) => it.removing.join(", ") },
        ]),
      ),
  ];
}
