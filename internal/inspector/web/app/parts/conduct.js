// What a receipt says of the reply: its drift, its violations, hooks that failed, and the model's calls of hamr's tools.
import { count, sentence } from "../format.js";
import { here } from "../route.js";
import { html } from "../view.js";
import { icon } from "./icons.js";
import { clip } from "./memory.js";
import { badge } from "./page.js";
import { violationItem } from "./violation.js";

/** @param {Api.Receipt} r */
export const conduct = (r) => [failures(r), rules(r), calls(r)];

/** @param {Api.Receipt} r */
function failures({ hooks = [], unchecked }) {
  const all = hooks
    .filter((call) => call.error)
    .map(
      ({ hook, event, error = "" }) =>
        `Hook ${hook} failed ${event === "before" ? "before the request" : "after the reply"}. ${sentence(error)}`,
    );
  if (unchecked) all.push("A rule could not be read or checked. hamr's log says why.");
  return (
    all.length > 0 &&
    html`<div class="notice warn failures">${icon("warning")}<div>${all.map((text) => html`<p>${text}</p>`)}</div></div>`
  );
}

/** @param {number} drift */
const gauge = (drift) =>
  html`<li class="item drift">
    <div class="row">
      <b>Drift from the goal</b>
      <span class="bar" aria-hidden="true"><i class="family-3" style=${{ width: `${100 * drift}%` }} /></span>
      <b>${drift.toFixed(2)}</b>
    </div>
    <p class="meta">From 0, the goal's own words, to 1, nothing in common with it.</p>
  </li>`;

/** @param {Api.Receipt} r */
const rules = ({ drift, violations = [] }) =>
  (drift !== undefined || violations.length > 0) &&
  html`<section>
    <div class="section-head">
      <h2>The reply and the rules</h2>
      <p class="meta"><a href="#/rules/violations">${violations.length ? count(violations.length, "violation") : "No violation"}</a></p>
    </div>
    <ul class="list card">${drift !== undefined && gauge(drift)}${violations.map((v) => violationItem(v))}</ul>
  </section>`;

/** @type {Record<string, [does: string, found?: string, many?: string]>} */
const tools = {
  recall: ["Searched its memory", "memory", "memories"],
  remember: ["Stored a fact"],
  get_notes: ["Read notes", "note"],
  set_note: ["Set a note"],
};

/** @param {Api.Receipt} r */
function calls({ calls = [], memories = {} }) {
  /** @param {Api.ToolCall} call */
  const item = ({ name, ids = [], failed }) => {
    const [does, found, many] = tools[name] ?? ["Called a tool that does not exist"];
    return html`<li class="item">
      <div class="meta"><b>${does}</b>${failed ? badge("Got an error", "warn") : found && html`<span>${count(ids.length, found, many)}</span>`}</div>
      ${ids.map((id) => memories[id] && html`<a class="words quiet" dir="auto" href=${here({ memory: id })}>${clip(memories[id].text, 200)}</a>`)}
    </li>`;
  };
  return (
    calls.length > 0 &&
    html`<section><h2>The model's tool calls</h2><ol class="list card">${calls.map(item)}</ol></section>`
  );
}
