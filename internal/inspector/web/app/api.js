// Calls to hamr. Their addresses are relative, so they act on the scope in the page's own.
import { Cell } from "./view.js";

/** Counts the changes made from this page. Whatever is shown is loaded again at each. */
export const edits = new Cell(0);
export const edited = () => edits.set(edits.value + 1);

/** Whether the last call reached hamr. */
export const reachable = new Cell(true);

/** Whether hamr wants a key that this tab does not have. */
export const stranger = new Cell(false);

// Not in a cookie, which would go to every other port of this host, and to the upstream's routes.
export const heldKey = () => sessionStorage.getItem("hamr-key") ?? "";

/** @param {string} key Empty to sign out. */
export const hold = (key) => (key ? sessionStorage.setItem("hamr-key", key) : sessionStorage.removeItem("hamr-key"));

/** What hamr lets this tab do. Pages offer nothing else. */
export const may = { change: true, nameUsers: true, administer: true };

/** @param {Api.Caller} caller */
export const learnRights = ({ kind, read_only }) =>
  Object.assign(may, { change: !read_only, nameUsers: kind !== "user", administer: kind === "admin" });

/**
 * Returns the response if it is a success, and else throws its cause.
 * @param {string} path
 * @param {RequestInit} [options]
 */
export async function open(path, options) {
  let response;
  const [key, headers] = [heldKey(), new Headers(options?.headers)];
  if (key) headers.set("X-Api-Key", key); // a reverse proxy may be using Authorization
  try {
    response = await fetch(`v1/${path}`, { ...options, headers });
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
  if (response.status === 401 && key === heldKey()) {
    hold("");
    stranger.set(true);
  }
  const problem = await response.json().catch(() => ({}));
  throw new Error(problem.detail ?? `hamr answered with the status ${response.status}`, { cause: response.status });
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

/**
 * Saves a route's reply as the file that it names. A link could not send the key.
 * @param {string} path
 */
export async function save(path) {
  const response = await open(path);
  const named = response.headers.get("Content-Disposition") ?? "";
  const [, encoded, plain] = named.match(/filename(?:\*=utf-8''(.+)|="?([^"]+))/) ?? [];
  const link = document.createElement("a");
  link.download = encoded ? decodeURIComponent(encoded) : plain;
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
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

/** The inspector's address without a scope, where a user's key finds its own. */
export const home = `${root}/hamr/`;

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
