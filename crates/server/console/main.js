// The frame around the pages, and the loop that keeps the current one fresh.

import { get, reason } from "./lib/api.js";
import { h, render } from "./lib/dom.js";
import { heading, link, name, notice } from "./lib/parts.js";
import { address, here } from "./lib/place.js";
import { doctorPage } from "./pages/doctor.js";
import { groupPage, groupsPage } from "./pages/groups.js";
import { nodesPage } from "./pages/nodes.js";
import { overviewPage } from "./pages/overview.js";
import { producersPage } from "./pages/producers.js";
import { topicPage } from "./pages/topic.js";
import { topicsPage } from "./pages/topics.js";
import { transactionsPage } from "./pages/transactions.js";

/** @import { Page, Session, View } from "./types.js" */

/** @type {{ path: string, title: string, load: Page, under?: string }[]} */
const PAGES = [
  { path: "", title: "Overview", load: overviewPage },
  { path: "topics", title: "Topics", load: topicsPage },
  { path: "topic", title: "Topic", load: topicPage, under: "topics" },
  { path: "producers", title: "Producers", load: producersPage },
  { path: "transactions", title: "Transactions", load: transactionsPage },
  { path: "groups", title: "Groups", load: groupsPage },
  { path: "group", title: "Group", load: groupPage, under: "groups" },
  { path: "nodes", title: "Nodes", load: nodesPage },
  { path: "doctor", title: "Doctor", load: doctorPage },
];
const REFRESH_MS = 1000;
/** A page that is slow to load rests this many times as long, so that watching a large cluster costs it little. */
const REST_FACTOR = 10;
const LONGEST_REST_MS = 15_000;

/** @type {Session | undefined} */
let session;
/** @type {{ hash: string, subject: string, view?: View, failure?: string } | undefined} */
let shown;
let isLive = true;
let latestLoad = 0;
let timer = 0;

function currentPage() {
  return PAGES.find(({ path }) => path === here().page);
}

async function load() {
  clearTimeout(timer);
  const [thisLoad, started, { hash }, { query }] = [++latestLoad, performance.now(), location, here()];
  const page = currentPage();
  const subject = [query.get("name") ?? query.get("id"), page?.title, "Semel"].filter(Boolean).join(" · ");
  /** @type {typeof shown} */
  const next = { hash, subject, view: shown?.hash === hash ? shown.view : undefined };
  try {
    const known = session ?? /** @type {Session} */ (await get("session"));
    session = known;
    next.view = page ? await page.load(query, known) : () => heading("No such page", link("", {}, "See the overview"));
  } catch (error) {
    next.failure = reason(error);
  }
  if (thisLoad !== latestLoad) {
    return;
  }
  const hasMoved = shown !== undefined && shown.subject !== subject;
  shown = next;
  draw();
  if (hasMoved) {
    scrollTo(0, 0);
    document.querySelector("h1")?.focus();
  }
  const rest = Math.min(REST_FACTOR * (performance.now() - started), LONGEST_REST_MS);
  timer = setTimeout(refresh, Math.max(REFRESH_MS, rest));
}

function refresh() {
  if (isLive && !document.hidden) {
    void load();
  }
}

function draw() {
  document.title = shown?.subject ?? "Semel";
  const { view, failure } = shown ?? {};
  const trouble = failure && notice(view ? "warn" : "bad", failure, view && " – what follows may be out of date.");
  const skip = () => document.querySelector("h1")?.focus();
  render(document.body, [
    h("button", { class: "skip", onclick: skip }, "Skip to the content"),
    sidebar(),
    h(
      "main",
      { key: shown?.subject, tabindex: -1 },
      !view && heading(currentPage()?.title, !failure && "Loading…"),
      trouble && h("div", { role: "alert" }, trouble),
      view?.(),
    ),
  ]);
}

function sidebar() {
  const current = currentPage()?.under ?? currentPage()?.path;
  const entry = (/** @type {typeof PAGES[number]} */ { path, title }) =>
    h("a", { href: address(path), "aria-current": path === current && "page" }, title);
  const toggleLive = () => {
    isLive = !isLive;
    draw();
    refresh();
  };
  return h(
    "aside",
    {},
    h("p", { class: "brand" }, h("img", { src: "console/icon.svg", alt: "", width: 24, height: 24 }), "Semel"),
    h("nav", { "aria-label": "Pages" }, PAGES.filter(({ under }) => !under).map(entry)),
    h(
      "footer",
      {},
      session?.user && h("p", {}, "Signed in as ", h("strong", {}, name(session.user))),
      session?.may_sign_in && h("p", {}, "Anonymous · ", h("a", { href: "sign-in" }, "Sign in")),
      h("button", { onclick: toggleLive }, isLive ? "Pause" : "Resume"),
      h("button", { onclick: toggleTheme }, isDark() ? "Light" : "Dark"),
      session && h("p", { class: "faint" }, `Node ${session.node_id} · version ${session.version}`),
    ),
  );
}

const DARK = matchMedia("(prefers-color-scheme: dark)");
const { dataset } = document.documentElement;

function isDark() {
  return dataset.theme ? dataset.theme === "dark" : DARK.matches;
}

/** Going back to the system's theme follows the system again. */
function toggleTheme() {
  const wanted = isDark() ? "light" : "dark";
  dataset.theme = isDark() === DARK.matches ? wanted : "";
  withStorage((storage) => storage.setItem("theme", dataset.theme ?? ""));
  draw();
}

/** @param {(storage: Storage) => void} use */
function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    // A browser that forbids storage forgets the theme with the page.
  }
}

withStorage((storage) => (dataset.theme = storage.getItem("theme") ?? ""));
DARK.addEventListener("change", draw);
addEventListener("hashchange", load);
addEventListener("semel-reload", load);
addEventListener("semel-redraw", draw);
document.addEventListener("visibilitychange", refresh);
draw();
void load();
