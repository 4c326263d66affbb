import { history, latency, rate, sample, total } from "../lib/activity.js";
import { get, reason } from "../lib/api.js";
import { chart } from "../lib/chart.js";
import { h } from "../lib/dom.js";
import { bytes, count, duration, NONE, plural, rough } from "../lib/format.js";
import { heading, link, notice, tiles } from "../lib/parts.js";
import { local } from "../lib/place.js";
import { firstSteps } from "./topics.js";

/** @import { Diagnosis, Page, Topics } from "../types.js" */

/** An examination asks much more of the cluster than the charts do. */
const EXAMINE_EVERY_MS = 15_000;

/** @type {Page} */
export async function overviewPage(_query, session) {
  /** @type {[Topics, string | undefined]} */
  const [{ topics }, failure] = await Promise.all([get("topics"), sample().then(() => undefined, reason)]);
  const findings = examineNowAndThen();
  const nodes = failure ? undefined : history.at(-1)?.nodes;
  const open = nodes?.flatMap((node) => node.open_transactions).length;
  return () => [
    heading("Overview", "The whole cluster. Totals count from each node's start, and charts from when you came."),
    findings > 0 && notice("warn", link("doctor", {}, `The doctor has ${plural(findings, "finding")}`), "."),
    topics.length === 0 && firstSteps(session),
    tiles({
      Topics: link("topics", {}, count(topics.length)),
      "Records stored": nodes ? count(total(nodes, "records_in")) : NONE,
      "Duplicates dropped": nodes ? count(total(nodes, "duplicates_by_sequence", "duplicates_by_message_id")) : NONE,
      Commits: nodes ? count(total(nodes, "commits")) : NONE,
      "Open transactions": link("transactions", {}, count(open)),
    }),
    failure ? notice("quiet", `No charts. ${failure}`) : charts(),
  ];
}

/** Returns the number of findings at the last examination. The page does not wait for the next. */
function examineNowAndThen() {
  const last = local("examination", { time: -Infinity, findings: 0 });
  if (performance.now() - last.time > EXAMINE_EVERY_MS) {
    last.time = performance.now();
    // The doctor's own page says why it fails.
    get("doctor").then(
      (/** @type {Diagnosis} */ { findings }) => (last.findings = findings.length),
      () => (last.findings = 0),
    );
  }
  return last.findings;
}

function charts() {
  const times = history.map(({ time }) => time);
  const line = (/** @type {string} */ label, /** @type {string} */ tone, /** @type {(number | null)[]} */ values) => ({
    label,
    tone,
    values,
  });
  const perSecond = (/** @type {number} */ value) => `${rough(value)}/s`;
  const records = [line("Stored", "accent", rate("records_in")), line("Fetched", "good", rate("records_out"))];
  const volume = [line("Stored", "accent", rate("bytes_in")), line("Fetched", "good", rate("bytes_out"))];
  const duplicates = [
    line("Repeated message ids", "dropped", rate("duplicates_by_message_id")),
    line("Retried batches", "accent", rate("duplicates_by_sequence")),
  ];
  const outcomes = [
    line("Committed", "good", rate("commits")),
    line("Aborted", "bad", rate("aborts")),
    line("Timed out", "warn", rate("timeouts")),
  ];
  const latencies = [line("Median", "accent", latency(0.5)), line("99th percentile", "warn", latency(0.99))];
  return h(
    "div",
    { class: "charts" },
    chart("Records", times, records, perSecond),
    chart("Duplicates dropped", times, duplicates, perSecond),
    chart("Transactions", times, outcomes, perSecond),
    chart("Commit latency", times, latencies, duration),
    chart("Bytes", times, volume, (value) => `${bytes(value)}/s`),
  );
}
