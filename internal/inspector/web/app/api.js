// Calls to hamr. Their addresses are relative, so they act on the scope in the page's own.
import { Cell } from "./view.js";

/** Counts the changes made from this page. Whatever is shown is loaded again at each. */
export const edits = new Cell(0);
export const edited = () => edits.set(edits.value + 1);

/** Whether the last call reached hamr. */
export const reachable = new Cell(true);

/**
 * Returns the response if it is a success, and else throws its cause.
 * @param {string} path
 * @param {RequestInit} [options]
 */
export async function open(path, options) {
  let response;
  try {
    response = await fetch(`v1/${path}`, options);
  } catch (error) {
    if (options?.signal?.aborted) throw error;
    reachable.set(false);
    throw new Error("hamr is not answering");
  }
  if (!reachable.value) {
    reachable.set(true);
    edited();
  }
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  throw new Error(problem.detail ?? `hamr answered with the status ${response.status}`);
}

/**
 * Calls a route, with POST if there is a body. Unlike write, it loads nothing else again.
 * @param {string} path
 * @param {object} [body]
 * @param {AbortSignal} [signal]
 */
export const read = async (path, body, signal) =>
  (await open(path, { method: body ? "POST" : "GET", body: JSON.stringify(body), signal })).json();

/**
 * @param {"POST" | "PATCH" | "DELETE"} method
 * @param {string} path
 * @param {object} [body]
 */
export async function write(method, path, body) {
  const response = await open(path, { method, body: JSON.stringify(body) });
  edited();
  return response.status === 204 ? {} : response.json();
}

/** @typedef {Record<string, string | number | boolean | undefined>} Params */

/**
 * Sets the parameters that have a value in a path's query.
 * @param {string} path
 * @param {Params} params
 */
export function query(path, params) {
  const [start, given] = path.split("?");
  const search = new URLSearchParams(given);
  for (const [name, value] of Object.entries(params)) if (value) search.set(name, `${value}`);
  return `${search}` ? `${start}?${search}` : start;
}

/** @param {unknown} error */
export const cause = (error) => (error instanceof Error ? error.message : String(error));

const root = location.origin + location.pathname.replace(/(\/u\/[^/]+)?(\/s\/[^/]+)?\/+hamr\/[^/]*$/, "");

/**
 * Escapes a name for a path, and so that a shell takes it as it is.
 * @param {string} name
 */
const escaped = (name) => encodeURIComponent(name).replace(/[!'()*]/g, (c) => `%${c.charCodeAt(0).toString(16)}`);

/**
 * The address that a client is given for a scope.
 * @param {Api.Scope} scope
 */
export const addressOf = ({ user, space }) =>
  root + (user === "default" ? "" : `/u/${escaped(user)}`) + (space === "main" ? "" : `/s/${escaped(space)}`);

/**
 * The address of a page of the inspector in any scope. There is none for the names
 * "." and "..", which a browser takes out of every path.
 * @param {Api.Scope} scope
 */
export const inspectorOf = (scope, hash = "#/") =>
  [scope.user, scope.space].some((name) => /^\.\.?$/.test(name)) ? undefined : `${addressOf(scope)}/hamr/${hash}`;
