// A line chart of the last minutes. The pointer or the arrow keys read earlier values off it.

import { h } from "./dom.js";
import { NONE } from "./format.js";
import { local, redraw } from "./place.js";

/** @typedef {{ label: string, tone: string, values: (number | null)[] }} Line */

export const LONGEST_SPAN_MS = 300_000;
const SPANS_MS = [60_000, 120_000, LONGEST_SPAN_MS];
const [WIDTH, HEIGHT] = [600, 100];

/**
 * @param {string} title
 * @param {number[]} times Rising, one for each of a line's values.
 * @param {Line[]} lines
 * @param {(value: number) => string} format
 */
export function chart(title, times, lines, format) {
  const now = times.at(-1) ?? 0;
  const span = SPANS_MS.find((span) => now - (times[0] ?? now) <= span) ?? LONGEST_SPAN_MS;
  const top = roundUp(Math.max(0, ...lines.flatMap(({ values }) => values.map((value) => value ?? 0))));
  const x = (/** @type {number} */ index) => WIDTH * (1 - (now - (times[index] ?? now)) / span);
  const y = (/** @type {number} */ value) => HEIGHT * (1 - value / top);

  const cursor = local(`chart ${title}`, { time: Infinity });
  const nearest = (/** @type {number} */ time) => times.findIndex((each) => each >= time);
  const read = nearest(cursor.time);
  const point = (/** @type {number} */ time) => {
    cursor.time = time;
    redraw();
  };
  const plot = {
    class: "plot",
    tabindex: 0,
    role: "img",
    "aria-label": `Chart: ${title}. The arrow keys read earlier values.`,
    onpointermove: (/** @type {PointerEvent} */ event) => {
      const { right, width } = /** @type {Element} */ (event.currentTarget).getBoundingClientRect();
      point(now - (span * (right - event.clientX)) / width);
    },
    onpointerleave: () => point(Infinity),
    onblur: () => point(Infinity),
    onkeydown: (/** @type {KeyboardEvent} */ event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (step) {
        point(times[Math.max(0, (read < 0 ? times.length - 1 : read) + step)] ?? Infinity);
      }
    },
  };

  const legend = (/** @type {Line} */ { label, tone, values }) => {
    const value = values.at(read);
    return h("div", { class: tone }, h("dt", {}, label), h("dd", {}, typeof value === "number" ? format(value) : NONE));
  };
  const stroke = (/** @type {Line} */ { tone, values }) => {
    // A run of one point is drawn as a dot, by its round ends.
    const step = (/** @type {number | null} */ value, /** @type {number} */ index) =>
      value === null ? "" : `${typeof values[index - 1] === "number" ? "L" : "M"}${x(index)} ${y(value)}h0`;
    return h("path", { class: `line ${tone}`, d: values.map(step).join("") });
  };
  const moment = read < 0 ? "now" : new Date(times[read] ?? now).toLocaleTimeString("en-GB");
  return h(
    "figure",
    { class: "chart", key: title },
    h("figcaption", {}, h("h3", {}, title), h("dl", {}, lines.map(legend))),
    h(
      "div",
      plot,
      h(
        "div",
        { class: "levels" },
        [top, top / 2, 0].map((level) => h("span", {}, level ? format(level) : "0")),
      ),
      h(
        "svg",
        { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none" },
        h("path", { class: "rule", d: [0, HEIGHT / 2, HEIGHT].map((level) => `M0 ${level}H${WIDTH}`).join("") }),
        read >= 0 && h("path", { class: "cursor", d: `M${x(read)} 0V${HEIGHT}` }),
        lines.map(stroke).reverse(),
      ),
    ),
    h("div", { class: "span" }, h("span", {}, `${span / 60_000} min ago`), h("span", {}, moment)),
  );
}

/**
 * To a number whose half is round too.
 * @param {number} value
 */
function roundUp(value) {
  const magnitude = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return magnitude * ([1, 2, 4, 6, 8].find((step) => step * magnitude >= value) ?? 10);
}
