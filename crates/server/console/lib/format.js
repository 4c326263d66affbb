// Numbers and times as people read them.

export const NONE = "–";

const WHOLE = new Intl.NumberFormat("en");
const ROUGH = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {number | null | undefined} value */
export function count(value) {
  return value === null || value === undefined ? NONE : WHOLE.format(value);
}

/** @param {number} value */
export function rough(value) {
  return ROUGH.format(value < 1 ? Math.round(value * 100) / 100 : value);
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function plural(number, noun) {
  return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {number | null | undefined} value */
export function bytes(value) {
  if (value === null || value === undefined) {
    return NONE;
  }
  const units = ["B", "kB", "MB", "GB", "TB"];
  const power = Math.min(Math.floor(Math.log10(Math.max(value, 1)) / 3), units.length - 1);
  return `${Number((value / 1000 ** power).toPrecision(3))} ${units[power]}`;
}

/** @type {[string, number][]} */
const SPANS = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
  ["s", 1000],
];

/** @param {number | null | undefined} ms */
export function duration(ms) {
  if (ms === null || ms === undefined) {
    return NONE;
  }
  const [unit, size] = SPANS.find(([, size]) => ms >= size) ?? ["ms", 1];
  const amount = ms / size;
  return `${amount < 10 ? Number(amount.toPrecision(2)) : Math.floor(amount)} ${unit}`;
}

/**
 * In the browser's zone, and with the day unless that is today.
 * @param {number | null | undefined} ms
 */
export function time(ms) {
  if (ms === null || ms === undefined || ms < 0) {
    return NONE;
  }
  const date = new Date(Number(ms));
  if (Number.isNaN(date.getTime())) {
    return `${ms} ms`;
  }
  // Swedish dates are written as ISO 8601 has them.
  const day = date.toLocaleDateString("sv");
  const clock = `${date.toLocaleTimeString("en-GB")}.${String(date.getMilliseconds()).padStart(3, "0")}`;
  return day === new Date().toLocaleDateString("sv") ? clock : `${day} ${clock}`;
}
