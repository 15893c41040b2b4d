// A rule's words and a breach of it, as the log and a receipt show them.
import { ago } from "../format.js";
import { html } from "../view.js";
import { clip } from "./memory.js";
import { badge } from "./page.js";

/** @type {Record<string, string>} */
export const kinds = { goal: "Goal", ban: "Ban", pattern: "Pattern", grounding: "Grounding", hook: "Hook" };

/**
 * @param {string} kind
 * @param {string} text
 */
export function ruleText(kind, text) {
  if (kind === "grounding")
    return html`<span class="words">${text === "*" ? "All notes" : html`Notes that start with <bdi>“${text}”</bdi>`}</span>`;
  return kind === "pattern"
    ? html`<code>${text}</code>`
    : html`<span class="words" dir="auto">${clip(text, 1000)}</span>`;
}

/** @type {Record<string, string>} */
const breaches = {
  goal: "Drifted from a goal",
  ban: "Wrote a banned phrase",
  pattern: "Matched a banned pattern",
  grounding: "Misstated a note",
  hook: "Reported by a hook",
};

/** @type {Record<string, string>} */
const actions = {
  continued: "Stopped, and written again",
  cut: "Sentence cut",
  reminded: "Told in the next prompt",
  refused: "Request refused",
  logged: "Logged",
};

/** @param {Api.Violation} v */
function subject({ kind, rule, text, note_name }) {
  if (kind === "grounding")
    return note_name ? ruleText("", note_name) : html`<span class="soft">The note is no longer set.</span>`;
  if (text) return ruleText(kind, text);
  return html`<span class="soft">${rule ? "The rule or the turn has been removed." : kind === "hook" ? "Its words are not kept." : "A hook set the rule."}</span>`;
}

/**
 * @param {Api.Violation} v
 * @param {string} [receipt] A link to it.
 */
export const violationItem = (v, receipt) =>
  html`<li key=${v.id} class="item">
    <div class="meta"><b>${breaches[v.kind] ?? v.kind}</b>${receipt && html`<a class="end" href=${receipt}>Receipt</a>`}</div>
    ${subject(v)}
    <div class="meta">${badge(actions[v.action] ?? v.action, "warn")}${receipt && html`<span>${ago(v.time)}</span>`}</div>
  </li>`;
