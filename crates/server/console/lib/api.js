// Asks the node that served the page.

import { encode } from "./place.js";

/**
 * Fails with the broker's own words.
 * @param {string} path
 * @param {import("./place.js").Query} query
 * @returns {Promise<any>}
 */
export async function get(path, query = {}) {
  // Without the user name and password that the page's address may hold, which fetch refuses.
  const url = new URL(`api/${path}${encode(query)}`, location.origin + location.pathname);
  let response, text;
  try {
    response = await fetch(url);
    text = await response.text();
  } catch (cause) {
    throw new Error(`cannot reach the broker at ${location.host}. Is it running?`, { cause });
  }
  if (!response.ok) {
    throw new Error(text.trim() || `the broker answered ${response.status}`);
  }
  return JSON.parse(text, keepDigits);
}

/**
 * Clients choose some 64-bit numbers, which a double would round.
 * @param {string} _name
 * @param {unknown} value
 * @param {{ source?: string }} [context]
 */
function keepDigits(_name, value, context) {
  return Number.isInteger(value) && !Number.isSafeInteger(value) ? (context?.source ?? value) : value;
}

/** @param {unknown} error */
export function reason(error) {
  const text = error instanceof Error ? error.message : String(error);
  return text.charAt(0).toUpperCase() + text.slice(1);
}
