// Preact, and the state that views share.
//
// Templates hold elements only. A component goes into one through h(), and a plain
// function by a call, since the type checker cannot see into a template.
import { useLayoutEffect, useState } from "../lib/hooks.js";
import htm from "../lib/htm.js";
import { h } from "../lib/preact.js";

export { useEffect, useLayoutEffect, useMemo, useRef, useState } from "../lib/hooks.js";
export { h, render } from "../lib/preact.js";

/** @typedef {import("../lib/preact.js").ComponentChildren} View */

export const html = htm.bind(h);

/**
 * A value that views can follow.
 * @template T
 */
export class Cell {
  /** @type {Set<() => void>} */
  followers = new Set();

  /** @param {T} value */
  constructor(value) {
    this.value = value;
  }

  /** @param {T} value */
  set(value) {
    this.value = value;
    for (const tell of this.followers) tell();
  }
}

/**
 * Returns a cell's value, and draws the component again when that changes.
 * @template T
 * @param {Cell<T>} cell
 */
export function useCell(cell) {
  const [, redraw] = useState({});
  const drawn = cell.value;
  useLayoutEffect(() => {
    const tell = () => redraw({});
    cell.followers.add(tell);
    if (cell.value !== drawn) tell();
    return () => void cell.followers.delete(tell);
  }, [cell]);
  return drawn;
}

/**
 * Returns a handler that is given the value of the field whose event it is.
 * @param {(value: string) => void} use
 */
export const onValue = (use) => (/** @type {{currentTarget: HTMLInputElement}} */ event) =>
  use(event.currentTarget.value);

/**
 * Returns a form's handler, which is given its fields by name.
 * @param {(fields: Record<string, string>, form: HTMLFormElement) => unknown} use
 */
export const onFields = (use) => (/** @type {Event & {currentTarget: HTMLFormElement}} */ event) => {
  event.preventDefault();
  const form = event.currentTarget;
  use(Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value)])), form);
};

/**
 * Returns a field's ref, which gives it each new value once. A value attribute
 * would undo what is being typed or dragged whenever the page is drawn again.
 * @param {string | number} value
 */
export const holding = (value) => (/** @type {HTMLInputElement | null} */ input) => {
  if (input && input.dataset.held !== `${value}`) input.value = input.dataset.held = `${value}`;
};
