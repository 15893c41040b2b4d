// What all pages are made of, and how they look while empty, loading or failed.
import { reachable } from "../api.js";
import { sentence } from "../format.js";
import { h, html, useEffect, useRef, useState } from "../view.js";
import { icon } from "./icons.js";

/** @import { View } from "../view.js" */
/** @import { Icon } from "./icons.js" */

/**
 * @param {string} title
 * @param {View} [lead]
 * @param {View} [actions]
 */
export function heading(title, lead, actions, tab = title) {
  document.title = `${tab} · hamr`;
  return html`<header class="heading">
    <div><h1 dir="auto">${title}</h1>${lead && html`<p>${lead}</p>`}</div>
    ${actions && html`<div class="row">${actions}</div>`}
  </header>`;
}

/**
 * @param {Icon} symbol
 * @param {string} title
 * @param {View} help
 */
export const empty = (symbol, title, help) =>
  html`<div class="empty">${icon(symbol)}<h2>${title}</h2><p>${help}</p></div>`;

/**
 * @param {string | undefined} error
 * @param {() => void} [retry]
 */
export const failure = (error, retry) =>
  error &&
  html`<div class="notice bad" role="alert">
    ${icon("warning")}<p>${sentence(error)}</p>${retry && button("Try again", retry)}
  </div>`;

/**
 * Draws what was loaded, or else the wait or the failure. What is there stays while hamr is away.
 * @template T
 * @param {import("../load.js").Loaded<T>} load
 * @param {(data: T) => View} draw
 */
export function loaded({ data, error, retry }, draw) {
  if (error && (!data || reachable.value)) return failure(error, retry);
  return data ? draw(data) : html`<div class="loading" role="status" aria-label="Loading"><i /><i /><i /></div>`;
}

/**
 * A busy button is not disabled, since that would lose the keyboard's place.
 * @param {string} label
 * @param {(() => unknown) | "submit"} action
 * @param {{icon?: Icon, look?: string, busy?: boolean}} [options]
 */
export const button = (label, action, options = {}) =>
  html`<button
    class="button ${options.look ?? ""}" type=${action === "submit" ? action : "button"} aria-disabled=${options.busy}
    onClick=${() => action === "submit" || options.busy || action()}
  >${options.icon && icon(options.icon)}${label}</button>`;

/**
 * A button that is only an icon.
 * @param {Icon} symbol
 * @param {string} label
 * @param {() => unknown} action
 * @param {boolean} [pressed]
 */
export const tool = (symbol, label, action, pressed) =>
  html`<button type="button" class="tool" title=${label} aria-label=${label} aria-pressed=${pressed} onClick=${() => action()}>
    ${icon(symbol)}
  </button>`;

/**
 * @param {string} href
 * @param {string} label
 */
export const backLink = (href, label) => html`<a class="back" href=${href}>${icon("back")}${label}</a>`;

/** @param {{more?: () => void}} pages */
export const showMore = ({ more }) => more && html`<div class="more">${button("Show more", more)}</div>`;

/** @param {string} text */
export const badge = (text, tone = "") => html`<span class="badge ${tone}">${text}</span>`;

/**
 * A search field that reports its words once the typing pauses.
 * @param {string} label
 * @param {string} value
 * @param {(words: string) => void} search
 */
export const searchField = (label, value, search) => h(SearchField, { label, value, search });

/** @param {{label: string, value: string, search: (words: string) => void}} props */
function SearchField({ label, value, search }) {
  const [typed, setTyped] = useState(value);
  const timer = useRef(0);
  useEffect(() => setTyped((words) => (words.trim() === value ? words : value)), [value]);
  useEffect(() => () => clearTimeout(timer.current), []);
  /** @param {{currentTarget: HTMLInputElement}} event */
  const type = ({ currentTarget: { value: words } }) => {
    setTyped(words);
    clearTimeout(timer.current);
    timer.current = setTimeout(search, 250, words.trim());
  };
  return html`<label class="search">
    ${icon("search")}<input type="search" aria-label=${label} placeholder=${label} value=${typed} onInput=${type} />
  </label>`;
}
