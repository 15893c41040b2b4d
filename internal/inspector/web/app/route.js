// The place in the inspector, which is all in the address: #/PAGE/ID?PARAMS.
import { query } from "./api.js";
import { Cell } from "./view.js";

/** @typedef {{page: string, id: string, params: Record<string, string>}} Route */

/** @returns {Route} */
function parse() {
  const [, page = "", escaped = "", search] = location.hash.match(/^#\/([^/?]*)\/?([^?]*)\??(.*)/) ?? [];
  let id = escaped;
  try {
    id = decodeURIComponent(escaped);
  } catch {
    // A stray % stands for itself.
  }
  return { page, id, params: Object.fromEntries(new URLSearchParams(search)) };
}

export const route = new Cell(parse());
addEventListener("hashchange", () => route.set(parse()));

/**
 * @param {string} page
 * @param {import("./api.js").Params} [params]
 */
export const link = (page, id = "", params = {}) => query(`#/${page}${id && `/${encodeURIComponent(id)}`}`, params);

/**
 * A link to this place with some parameters changed.
 * @param {import("./api.js").Params} changes
 */
export const here = (changes) => link(route.value.page, route.value.id, { ...route.value.params, ...changes });

/**
 * Goes to a place without a step in the browser's history.
 * @param {string} hash
 */
export function replace(hash) {
  history.replaceState(null, "", hash);
  route.set(parse());
}

/** @param {import("./api.js").Params} changes */
export const adjust = (changes) => replace(here(changes));

/** @param {string} hash */
export const go = (hash) => location.assign(hash);
