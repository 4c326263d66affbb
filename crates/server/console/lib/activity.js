// The nodes' running totals as this page has sampled them, turned into rates.

import { get } from "./api.js";
import { LONGEST_SPAN_MS } from "./chart.js";

/** @import { Counter, NodeActivity } from "../types.js" */

/** @type {{ time: number, nodes: NodeActivity[] }[]} */
export const history = [];

export async function sample() {
  const [nodes, time] = [await get("activity"), Date.now()];
  history.push({ time, nodes });
  history.splice(
    0,
    history.findIndex((each) => time - each.time <= LONGEST_SPAN_MS),
  );
}

/**
 * @param {NodeActivity[]} nodes
 * @param {Counter[]} counters
 */
export function total(nodes, ...counters) {
  return sum(nodes.flatMap(({ totals }) => counters.map((counter) => totals[counter])));
}

/**
 * In a second, for each sample.
 * @param {Counter} counter
 */
export function rate(counter) {
  const perSecond = (/** @type {[NodeActivity, NodeActivity]} */ [before, now]) =>
    (1000 * (now.totals[counter] - before.totals[counter])) / (now.uptime_ms - before.uptime_ms);
  return steps().map((pairs) => (pairs.length > 0 ? sum(pairs.map(perSecond)) : null));
}

/**
 * In milliseconds, for each sample that has commits. It is estimated from buckets, as Prometheus does.
 * @param {number} quantile
 */
export function latency(quantile) {
  return steps().map((pairs) => {
    const bounds = pairs[0]?.[1].totals.commit_latency.bounds_seconds ?? [];
    const counted = (/** @type {NodeActivity} */ node, /** @type {number} */ bucket) =>
      node.totals.commit_latency.counts[bucket] ?? 0;
    const counts = [...bounds, Infinity].map((_, bucket) =>
      sum(pairs.map(([before, now]) => counted(now, bucket) - counted(before, bucket))),
    );
    let rank = quantile * sum(counts);
    for (const [bucket, count] of counts.entries()) {
      if (count > 0 && rank <= count) {
        const lower = bounds[bucket - 1] ?? 0;
        return 1000 * (lower + ((bounds[bucket] ?? lower) - lower) * (rank / count));
      }
      rank -= count;
    }
    return null;
  });
}

/** For each sample, the nodes that were also in the one before and have not started again since. */
function steps() {
  return history.map(({ nodes }, index) =>
    nodes.flatMap((now) => {
      const before = history[index - 1]?.nodes.find(({ node_id }) => node_id === now.node_id);
      return before && follows(now, before) ? [/** @type {[NodeActivity, NodeActivity]} */ ([before, now])] : [];
    }),
  );
}

/**
 * @param {NodeActivity} now
 * @param {NodeActivity} before
 */
function follows(now, before) {
  const hasGrown = (/** @type {[string, unknown]} */ [counter, earlier]) =>
    typeof earlier !== "number" || earlier <= now.totals[/** @type {Counter} */ (counter)];
  return now.uptime_ms > before.uptime_ms && Object.entries(before.totals).every(hasGrown);
}

/** @param {number[]} numbers */
function sum(numbers) {
  return numbers.reduce((one, other) => one + other, 0);
}
