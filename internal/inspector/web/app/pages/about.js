// About you: the facts, by attribute.
import { may, query } from "../api.js";
import { count, day } from "../format.js";
import { useLoad, usePages } from "../load.js";
import { edit, pin, remember, restore } from "../parts/amend.js";
import { attributeName, byTheme } from "../parts/attributes.js";
import { forget } from "../parts/forget.js";
import { clip, marks, subjectOf } from "../parts/memory.js";
import { button, empty, heading, loaded, searchField, showMore, tool } from "../parts/page.js";
import { adjust, here } from "../route.js";
import { h, html, useState } from "../view.js";

/** @param {import("../main.js").Context} context */
export function About({ route: { params }, status, directory }) {
  /** @type {import("../load.js").Loaded<Api.Attributes>} */
  const load = useLoad("attributes", { live: true });
  const outdated = load.data?.attributes.reduce((n, a) => n + a.outdated, 0) ?? 0;
  const statuses = params.outdated ? "current,outdated,rejected" : "current";
  const waiting = status.jobs.consolidate + status.jobs.embed > 0;
  const shared = directory.current.space.startsWith("@");
  return html`
    ${heading(shared ? "About the members" : "About you", `What hamr has learned, in ${shared ? "their" : "your"} own words. Open a fact to see where it came from.`, may.change && button("Add a fact", remember, { icon: "plus", look: "primary" }))}
    ${loaded(load, ({ attributes }) => {
      if (status.facts === 0 && attributes.length === 0) {
        return empty(
          "person",
          waiting ? "hamr is still reading" : "No facts yet",
          html`When you say something lasting in a chat, such as “I live in Porto”, it appears here. You can also${" "}
            <a href="#/data">import your old chats</a>, or add a fact yourself.`,
        );
      }
      const shown = attributes.filter((a) => params.outdated || a.current > 0);
      return html`<div class="filters">
          ${searchField("Search your facts", params.q ?? "", (q) => adjust({ q }))}
          <label class="check">
            <input type="checkbox" checked=${Boolean(params.outdated)} onChange=${() => adjust({ outdated: params.outdated ? "" : 1 })} />
            Show outdated${outdated > 0 && ` (${outdated})`}
          </label>
        </div>
        ${
          params.q
            ? h(Matching, {
                filter: { q: params.q, kind: "fact", status: statuses },
                title: "Matching facts",
                none: "No fact matches that.",
              })
            : html`${h(Matching, { filter: { pinned: true }, title: "Pinned for every chat" })}
            ${byTheme(shown).map(
              ({ title, attributes }) => html`<section key=${title}>
                <h2>${title}</h2>
                <div class="card">${attributes.map(({ name }) => h(Attribute, { key: name, name, statuses }))}</div>
              </section>`,
            )}`
        }`;
    })}`;
}

/** @param {{filter: import("../api.js").Params, title: string, none?: string}} props */
function Matching({ filter, title, none }) {
  /** @type {import("../load.js").Paged<Api.Found>} */
  const found = usePages(query("search", { ...filter, limit: 20 }));
  if (!none && !found.data?.[0].total) return null;
  return html`<section>
    <h2>${title}</h2>
    ${loaded(found, (pages) =>
      pages[0].total
        ? html`<ul class="list card plain-facts">${pages.flatMap((page) => page.memories).map(fact)}</ul>`
        : html`<p class="soft">${none}</p>`,
    )}
    ${showMore(found)}
  </section>`;
}

/** @param {{name: string, statuses: string}} props */
function Attribute({ name, statuses }) {
  /** @type {import("../load.js").Paged<Api.Found>} */
  const found = usePages(query("search", { kind: "fact", attribute: name || "none", status: statuses }));
  const [shown, setShown] = useState(4);
  const facts = found.data?.flatMap((page) => page.memories) ?? [];
  const rest = (found.data?.[0].total ?? 0) - shown;
  const more = () => {
    setShown(shown + 25);
    if (shown + 25 > facts.length) found.more?.();
  };
  return html`<div class="attribute">
    <h3>${attributeName(name)}</h3>
    <div>
      ${loaded(found, () => html`<ul class="list">${facts.slice(0, shown).map(fact)}</ul>`)}
      ${rest > 0 && button(count(rest, "more fact"), more, { look: "plain" })}
    </div>
  </div>`;
}

/** @param {Api.Memory} m */
const fact = (m) =>
  html`<li key=${m.id} class="fact ${m.status}">
    <div>
      <a class="cover words" dir="auto" href=${here({ memory: m.id })}>${clip(m.text, 400)}</a>
      <div class="meta">
        ${m.claim?.subject && html`<b>About <bdi>${subjectOf(m)}</bdi></b>`}${marks(m)}
        ${m.kind === "fact" && m.sources.length > 1 && html`<span>Said ${m.sources.length} times</span>`}<span>${day(m.time)}</span>
      </div>
    </div>
    <div class="tools">
      ${m.kind === "fact" && (m.status === "current" ? tool("edit", "Edit", () => edit(m)) : tool("restore", "Restore", () => restore(m)))}
      ${may.change && tool("pin", "Pin", () => pin(m), m.pinned)} ${may.change && tool("forget", "Forget", () => forget(`this ${m.kind}`, { ids: [m.id] }))}
    </div>
  </li>`;
