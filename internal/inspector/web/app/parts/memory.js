// A memory as lists show it.
import { capital, day, number, speaker } from "../format.js";
import { here } from "../route.js";
import { h, html, useState } from "../view.js";
import { badge, button } from "./page.js";

/** @type {Record<string, string>} */
const statuses = { outdated: "Outdated", abandoned: "Replaced in the chat", rejected: "Not a fact after all" };

/** @param {Api.Memory} m */
export const marks = (m) => [
  m.pinned && badge("Pinned", "good"),
  m.status !== "current" &&
    badge(
      m.status === "outdated" && m.kind !== "fact" ? "Has changed since" : (statuses[m.status] ?? m.status),
      "warn",
    ),
  m.author && m.kind !== "message" && badge(`By ${(m.kind !== "document" && m.name) || m.author}`),
  m.explicit && badge(m.imported ? "Imported" : m.name ? "Written down" : "Written by you"),
  m.agent && badge("Written by an agent"),
  m.partial && badge("Cut off"),
  m.expires && badge(`Expires ${day(m.expires)}`),
];

/**
 * Whom a fact is about, as it spells them. Empty for the user.
 * @param {Api.Memory} m
 */
export const subjectOf = ({ claim }) =>
  claim?.entities?.find(({ name }) => name && name.toLowerCase() === claim.subject)?.name ??
  capital(claim?.subject ?? "");

/** @param {Api.Memory} m */
export const kindName = (m) => (m.kind === "message" ? speaker(m.name || m.role) : capital(m.kind));

/** @param {Api.Memory} m */
export const caption = (m) =>
  html`<div class="meta"><b dir="auto">${kindName(m)}</b><span>${day(m.time)}</span>${m.model && html`<bdi>${m.model}</bdi>`}${marks(m)}</div>`;

/**
 * @param {string} text
 * @param {number} length
 */
export const clip = (text, length) =>
  text.length > length ? `${text.slice(0, length).replace(/[\ud800-\udbff]$/, "")}…` : text;

/**
 * Marks the words of a search in a text.
 * @param {string} text
 * @param {string} search
 */
function highlighted(text, search) {
  const words = search.match(/[\p{L}\p{N}]{3,}/gu);
  if (!words) return text;
  const found = new RegExp(`((?:^|(?<![a-z]))(?:${words.join("|")})[a-z]*)`, "iu");
  return text.split(found).map((part, i) => (i % 2 ? html`<mark>${part}</mark>` : part));
}

/**
 * The start of a memory's words.
 * @param {Api.Memory} m
 */
export const gist = (m, search = "") =>
  html`${m.title && html`<b class="title" dir="auto">${highlighted(clip(m.title, 160), search)}</b>`}
    <span class="words" dir="auto">${highlighted(clip(m.excerpt || m.text, 320), search)}</span>`;

/**
 * A memory in a list, which opens its details.
 * @param {Api.Memory} m
 */
export const memoryItem = (m, search = "") =>
  html`<li key=${m.id} class="item ${m.status}">
    ${caption(m)}<a class="cover" href=${here({ memory: m.id })}>${gist(m, search)}</a>
  </li>`;

/**
 * All of a text, in steps: a message may have megabytes.
 * @param {string} text
 */
export const fullText = (text) => h(FullText, { text });

/** @param {{text: string}} props */
function FullText({ text }) {
  const [length, setLength] = useState(3000);
  const rest = text.length - length;
  return html`<p class="words full" dir="auto">${clip(text, length)}</p>
    ${rest > 0 && button(`Read on (${number(rest)} more characters)`, () => setLength(length * 8), { look: "plain" })}`;
}
