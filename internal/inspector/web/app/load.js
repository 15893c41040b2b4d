// Hooks that load from the API, and keep what they loaded fresh.
import { cause, edits, query, read } from "./api.js";
import { Cell, useCell, useEffect, useRef, useState } from "./view.js";

/** Changes when memories arrive or go by any other way than this page. */
export const arrivals = new Cell(0);

/**
 * @template T
 * @typedef {{data?: T, error?: string, retry: () => void}} Loaded
 */

/** @typedef {{every?: number, live?: boolean}} Freshness Every so many milliseconds; at each of the arrivals. */

/**
 * Runs a job for each new key. While it runs again for the same key, its last result stays.
 * @template T
 * @param {string} key
 * @param {(signal: AbortSignal, last?: T) => Promise<T>} job
 * @param {Freshness} freshness
 * @returns {Loaded<T>}
 */
function useJob(key, job, { every, live }) {
  const [result, setResult] = useState(/** @type {{key?: string, data?: T, error?: string}} */ ({}));
  const [tries, setTries] = useState(0);
  const current = result.key === key ? result : {};
  const latest = useRef({ job, data: current.data });
  latest.current = { job, data: current.data };

  useEffect(() => {
    const abort = new AbortController();
    let timer = 0;
    let running = false;
    let missed = false;
    let drawn = "";
    const run = async () => {
      missed = running;
      if (running) return;
      running = true;
      clearTimeout(timer);
      const last = latest.current.data;
      const outcome = await latest.current.job(abort.signal, last).then(
        (data) => ({ key, data }),
        (error) => ({ key, data: last, error: cause(error) }),
      );
      running = false;
      if (abort.signal.aborted) return;
      // The same answer is not drawn again within the minute, after which "just now" is no longer true.
      const seen = JSON.stringify([outcome, new Date().getMinutes()]);
      if (seen !== drawn) setResult(outcome);
      drawn = seen;
      if (missed || every) timer = setTimeout(() => document.hidden || run(), missed ? 0 : every);
    };
    run();
    if (live) arrivals.followers.add(run);
    if (live || every) {
      document.addEventListener("visibilitychange", () => document.hidden || run(), { signal: abort.signal });
    }
    return () => {
      abort.abort();
      clearTimeout(timer);
      arrivals.followers.delete(run);
    };
  }, [key, tries, every, live, useCell(edits)]);
  return { data: current.data, error: current.error, retry: () => setTries(tries + 1) };
}

/**
 * @template T
 * @param {string} path
 * @param {Freshness & {body?: object}} [options]
 * @returns {Loaded<T>}
 */
export const useLoad = (path, options = {}) =>
  useJob(path + JSON.stringify(options.body), (signal) => read(path, options.body, signal), options);

/**
 * @template T
 * @typedef {Loaded<T[]> & {more?: () => void}} Paged
 */

/**
 * Loads a list's first page, and one more at each call of more.
 * @template {Api.Page} T
 * @param {string} path
 * @param {Freshness} [freshness]
 * @returns {Paged<T>}
 */
export function usePages(path, freshness = { live: true }) {
  const extending = useRef(false);
  /** @type {Loaded<T[]>} */
  const loaded = useJob(
    path,
    async (signal, /** @type {T[]} */ last = []) => {
      const pages = extending.current ? [...last] : [];
      const wanted = last.length + Number(extending.current);
      extending.current = false;
      do pages.push(await read(query(path, { cursor: pages.at(-1)?.next }), undefined, signal));
      while (pages.length < wanted && pages.at(-1)?.next);
      return pages;
    },
    freshness,
  );
  const more = () => {
    extending.current = true;
    loaded.retry();
  };
  return { ...loaded, more: loaded.data?.at(-1)?.next ? more : undefined };
}

/** Runs one action at a time, and keeps the cause if it fails. */
export function useAction() {
  const [state, setState] = useState({ busy: false, error: "" });
  /** @param {() => Promise<unknown>} action */
  const run = async (action) => {
    if (state.busy) return;
    setState({ busy: true, error: "" });
    setState({ busy: false, error: await action().then(() => "", cause) });
  };
  return { ...state, run };
}
