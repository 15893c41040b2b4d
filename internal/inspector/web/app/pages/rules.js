// The rules that replies must keep, and the log of their violations.
import { may, write } from "../api.js";
import { day } from "../format.js";
import { useLoad, usePages } from "../load.js";
import { ask, tell, tellFailure } from "../parts/dialog.js";
import { forget } from "../parts/forget.js";
import { clip } from "../parts/memory.js";
import { badge, button, empty, heading, loaded, showMore, tool } from "../parts/page.js";
import { kinds, ruleText, violationItem } from "../parts/violation.js";
import { link } from "../route.js";
import { h, html, useState } from "../view.js";

/** What the form asks for each kind: its field's label, an example, and what the rule does. */
const forms = /** @type {const} */ ([
  ["ban", "Phrase", "as an AI", "It never reaches your client, in any letter case."],
  [
    "pattern",
    "Regular expression",
    "(?i)\\bdelv(e|es|ing)\\b",
    "What matches it never reaches your client. The syntax is Go's.",
  ],
  [
    "goal",
    "What the chat is for",
    "Plan a week in Lisbon",
    "It stays before the model, which is reminded when its replies drift.",
  ],
  [
    "grounding",
    "Start of the notes' names",
    "game/, or * for all",
    "A reply that misstates one of those notes is corrected in the next prompt.",
  ],
]);

function Fields() {
  const [chosen, choose] = useState(0);
  const [kind, label, example, does] = forms[chosen];
  return html`<div class="chips" role="group" aria-label="Kind">
      ${forms.map(([name], i) => html`<button type="button" aria-pressed=${i === chosen} onClick=${() => choose(i)}>${kinds[name]}</button>`)}
    </div>
    <input type="hidden" name="kind" value=${kind} />
    <label class="field">${label}<input name="text" required autofocus autocomplete="off" dir="auto" placeholder=${example} /></label>
    <p class="soft small">${does}</p>
    <label class="field">Only for the conversation with this id<input name="conversation" placeholder="Every conversation" /></label>`;
}

/** @param {Pick<Api.Rule, "kind" | "text" | "conversation">} rule */
const store = ({ kind, text, conversation }) => write("POST", "rules", { kind, text, conversation });

const add = () =>
  ask({
    title: "Add a rule",
    body: h(Fields, {}),
    confirm: "Save",
    act: ({ kind, text, conversation }) => store({ kind, text, conversation }).then(() => tell("Saved.")),
  });

/**
 * A chat that has no turn yet knows its rule only by the id, which an undo cannot give back.
 * @param {Api.Rule} rule
 */
const adrift = (rule) => rule.conversation?.startsWith("hamr:new:");

/** @param {Api.Rule} rule */
const remove = (rule) =>
  write("DELETE", `rules/${rule.id}`).then(
    () => tell("Deleted.", adrift(rule) ? undefined : () => store(rule)),
    tellFailure,
  );

/** @param {Api.Rule} rule */
function place(rule) {
  const { conversation } = rule;
  if (!conversation) return html`<span>Every conversation</span>`;
  if (adrift(rule)) return html`<span>Only in a new chat</span>`;
  return html`<span>Only in <a href=${link("timeline", conversation)}><bdi>${clip(conversation, 40)}</bdi></a></span>`;
}

/** @param {Api.Rule} rule */
const item = (rule) =>
  html`<li key=${rule.id} class="item ticked rule">
    <div class="grow">
      ${ruleText(rule.kind, rule.text)}
      <div class="meta">
        <b>${kinds[rule.kind]}</b>${place(rule)}<span>${day(rule.time)}</span>${rule.chat && badge("Set by the user")}
      </div>
    </div>
    ${may.change && (rule.chat || may.nameUsers) && [tool("close", "Delete", () => remove(rule)), tool("forget", "Forget", () => forget("this rule", { ids: [rule.id] }))]}
  </li>`;

/** @param {Api.Rules} list */
const ruleList = ({ rules }) =>
  rules.length > 0
    ? html`<ul class="list card" aria-label="Rules">${rules.toReversed().map(item)}</ul>`
    : empty(
        "shield",
        "No rules yet",
        html`Ban a phrase that you never want to read, or give a chat a goal to keep to. Add a rule here, or say${" "}
          <code>hamr: ban as an AI</code> in a chat.`,
      );

function Log() {
  /** @type {import("../load.js").Paged<Api.Violations>} */
  const load = usePages("violations?limit=20", { every: 2000 });
  return loaded(load, (pages) =>
    pages[0].violations.length > 0
      ? html`<ul class="list card" aria-label="Violations">
            ${pages.flatMap((page) => page.violations).map((v) => violationItem(v, link("receipts", v.receipt)))}
          </ul>
          ${showMore(load)}`
      : empty(
          "check",
          "No violations",
          "When a reply breaks a rule, it shows here with what hamr did about it, and a link to its receipt.",
        ),
  );
}

/** @param {import("../main.js").Context} context */
export function Rules({ route: { id } }) {
  /** @type {import("../load.js").Loaded<Api.Rules>} */
  const rules = useLoad("rules", { live: true, every: 3000 });
  const log = id === "violations";
  return html`${heading("Rules", "What replies must keep to, and where they did not.", [
    html`<nav class="tabs" aria-label="Rules and violations">
      <a href="#/rules" aria-current=${!log}>Rules</a><a href="#/rules/violations" aria-current=${log}>Violations</a>
    </nav>`,
    may.change && button("Add a rule", add, { icon: "plus", look: "primary" }),
  ])}
    ${log ? h(Log, {}) : loaded(rules, ruleList)}`;
}
