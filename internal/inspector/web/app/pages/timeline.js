// Timeline: conversations with their episodes, and search across the tiers.
import { may, query } from "../api.js";
import { capital, clock, count, longDay } from "../format.js";
import { useLoad, usePages } from "../load.js";
import { clip, memoryItem } from "../parts/memory.js";
import { move } from "../parts/move.js";
import { button, empty, heading, loaded, searchField, showMore } from "../parts/page.js";
import { adjust, here, link } from "../route.js";
import { h, html, onValue, useState } from "../view.js";

/** @import { Params } from "../api.js" */

/** @param {string} page */
export const timelineHeading = (page) =>
  heading(
    "Timeline",
    "Everything that hamr has stored, newest first.",
    html`<nav class="tabs" aria-label="Timeline">
      <a href="#/timeline" aria-current=${page === "timeline"}>Conversations</a>
      <a href="#/documents" aria-current=${page === "documents"}>Documents</a>
    </nav>`,
  );

/**
 * The start of a day in the browser's time zone, which need not be hamr's.
 * @param {string} [date]
 */
function midnight(date, daysLater = 0) {
  const time = new Date(`${date}T00:00`);
  time.setDate(time.getDate() + daysLater);
  return time.getFullYear() > 1000 && time.getFullYear() < 9999 ? time.toISOString() : "";
}

/** @param {import("../main.js").Context} context */
export function Timeline({ route: { params }, directory }) {
  const { q = "", kind = "", model = "", from = "", to = "" } = params;
  /** @type {import("../load.js").Loaded<Api.Conversations>} */
  const newest = useLoad("conversations?limit=1");
  const period = { model, from: midnight(from), to: midnight(to, 1) };
  /**
   * @param {string} name
   * @param {string} label
   * @param {string} all
   * @param {string[][]} options
   */
  const choice = (name, label, all, options) =>
    html`<label class="field">${label}
      <select value=${params[name] ?? ""} onChange=${onValue((value) => adjust({ [name]: value }))}>
        <option value="">${all}</option>
        ${options.map(([value, text = value]) => html`<option value=${value}>${text}</option>`)}
      </select>
    </label>`;
  /** @param {string} name */
  const date = (name) =>
    html`<label class="field">${capital(name)}
      <input type="date" value=${params[name] ?? ""} onChange=${onValue((value) => adjust({ [name]: value }))} />
    </label>`;
  const filtered = Boolean(kind || model || from || to);
  return html`${timelineHeading("timeline")}
    <div class="filters">${searchField("Search messages, episodes, facts, topics and documents", q, (q) => adjust({ q }))}</div>
    <div class="filters fields">
      ${choice(
        "kind",
        "Kind",
        "Any kind",
        ["message", "episode", "fact", "topic", "document"].map((k) => [k, `${capital(k)}s`]),
      )}
      ${choice(
        "model",
        "Model",
        "Any model",
        (newest.data?.models ?? []).map((name) => [name]),
      )}
      ${date("from")} ${date("to")}
      ${filtered && button("Clear", () => adjust({ kind: "", model: "", from: "", to: "" }), { look: "plain" })}
    </div>
    ${q || kind ? h(Matches, { filter: { q, kind, ...period } }) : h(Conversations, { period, filtered, directory })}`;
}

const nothing = () =>
  empty("search", "Nothing matches", "Try other words, a longer stretch of time, or fewer filters.");

/** @param {{filter: Params & {q: string}}} props */
function Matches({ filter }) {
  /** @type {import("../load.js").Paged<Api.Found>} */
  const found = usePages(query("search", { ...filter, limit: 30 }));
  return html`${loaded(found, (pages) =>
    pages[0].total
      ? html`<p class="tally" role="status">${count(pages[0].total, "memory", "memories")}${filter.q && ", best match first"}</p>
          <ul class="list card">${pages.flatMap((page) => page.memories).map((m) => memoryItem(m, filter.q))}</ul>`
      : nothing(),
  )}
  ${showMore(found)}`;
}

/** @param {{period: Params, filtered: boolean, directory: Api.Users}} props */
function Conversations({ period, filtered, directory }) {
  /** @type {import("../load.js").Paged<Api.Conversations>} */
  const found = usePages(query("conversations", { ...period, limit: 30 }));
  const [chosen, setChosen] = useState(/** @type {string[] | null} */ (null));
  /** @param {Api.Conversation} c */
  const tick = ({ id, title }) =>
    chosen &&
    html`<input type="checkbox" aria-label="Select ${title}" checked=${chosen.includes(id)}
      onChange=${() => setChosen(chosen.includes(id) ? chosen.filter((other) => other !== id) : [...chosen, id])} />`;
  return html`${loaded(found, (pages) => {
    if (!pages[0].total) {
      return filtered
        ? nothing()
        : empty(
            "clock",
            "No conversations yet",
            html`<a href="#/connect">Connect a client</a> and chat, or <a href="#/data">import your old chats</a>.`,
          );
    }
    /** @type {Map<string, Api.Conversation[]>} */
    const days = new Map();
    for (const c of pages.flatMap((page) => page.conversations))
      days.set(longDay(c.end), [...(days.get(longDay(c.end)) ?? []), c]);
    const some = chosen?.length ? chosen : null;
    return html`<div class="tally row ${chosen && "selecting"}">
        <span class="grow" role="status">${chosen ? `${chosen.length} selected` : count(pages[0].total, "conversation")}</span>
        ${some && button("Move", () => move(count(some.length, "conversation"), some, directory, () => setChosen(null)), { icon: "move", look: "primary" })}
        ${may.change && button(chosen ? "Done" : "Select to move", () => setChosen(chosen ? null : []), { look: "plain" })}
      </div>
      ${[...days].map(
        ([day, all]) => html`<section key=${day} class="day">
          <h2>${day}</h2>
          <ul class="list card">${all.map((c) => html`<li key=${c.id} class="item ticked">${tick(c)}${overview(c)}</li>`)}</ul>
        </section>`,
      )}`;
  })}
  ${showMore(found)}`;
}

/** @param {Api.Conversation} c */
function overview({ id, title, end, messages, models = [], episodes = [] }) {
  return html`<div class="grow">
    <a class="cover title" dir="auto" href=${link("timeline", id)}>${clip(title, 160) || "Untitled"}</a>
    <div class="meta"><span>${clock(end)}</span><span>${count(messages, "message")}</span>${models.map((name) => html`<bdi>${name}</bdi>`)}</div>
    ${
      episodes.length > 0 &&
      html`<ul class="episodes" aria-label="Episodes">
      ${episodes
        .slice(0, 3)
        .map(
          (e) =>
            html`<li><a class="quiet" dir="auto" href=${here({ memory: e.id })}>${e.title !== title && html`<b>${e.title}</b> `}${clip(e.text, 170)}</a></li>`,
        )}
      ${episodes.length > 3 && html`<li>And ${count(episodes.length - 3, "more episode")}</li>`}
    </ul>`
    }
  </div>`;
}
