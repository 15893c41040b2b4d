// One memory in full: its words, where they come from, its history, and all that can be done to it.
import { may, query } from "../api.js";
import { capital, day, moment, speaker } from "../format.js";
import { useLoad, usePages } from "../load.js";
import { adjust, here, link } from "../route.js";
import { h, holding, html, onFields, onValue } from "../view.js";
import { amend, edit, percent, pin, restore, retire } from "./amend.js";
import { attributeName } from "./attributes.js";
import { Dialog, tellFailure } from "./dialog.js";
import { forget } from "./forget.js";
import { caption, clip, fullText, memoryItem, subjectOf } from "./memory.js";
import { button, loaded, showMore } from "./page.js";

const close = () => adjust({ memory: "" });

/** @param {{id: string}} props */
export function Detail({ id }) {
  /** @type {import("../load.js").Loaded<Api.Detailed>} */
  const load = useLoad(`memories/${encodeURIComponent(id)}`);
  const error = load.error?.endsWith("not found") ? "this memory is not here; it may have been forgotten" : load.error;
  return h(
    Dialog,
    { title: capital(load.data?.kind ?? "memory"), look: "drawer", close },
    loaded({ ...load, error }, details),
  );
}

/** @param {Api.Detailed} m */
function details(m) {
  const fact = m.kind === "fact";
  const source = m.sources[0];
  const conversation =
    ["message", "episode", "document"].includes(m.kind) && (source?.qualified ?? source?.conversation);
  const { subject, attribute, value } = m.claim ?? {};
  /** @param {string} text */
  const rate = (text) =>
    amend(m, { importance: Number(text) }, { importance: m.importance }, "Importance changed.").catch(tellFailure);
  /** @param {string} date */
  const expire = (date) =>
    amend(
      m,
      { expires: date && new Date(`${date}T23:59:59`).toISOString() },
      { expires: m.expires ?? "" },
      date ? "It will be forgotten at the end of that day." : "It will be kept.",
    ).catch(tellFailure);
  const expiry = m.expires ? new Date(m.expires).toLocaleDateString("sv") : ""; // which writes ISO dates
  return html`
    <div class="statement ${m.kind}" key=${m.id}>
      ${caption(m)} ${m.title && html`<h3 dir="auto">${m.title}</h3>`} ${fullText(m.text)}
    </div>
    ${
      may.change &&
      html`<div class="row">
      ${fact && button("Edit", () => edit(m), { icon: "edit" })}
      ${button(m.pinned ? "Unpin" : "Pin", () => pin(m), { icon: "pin" })}
      ${
        fact &&
        m.status !== "abandoned" &&
        (m.status === "current"
          ? button("No longer true", () => retire(m), { icon: "clock" })
          : button("Restore", () => restore(m), { icon: "restore" }))
      }
      ${button("Forget", () => forget(`this ${m.kind === "document" ? "section" : m.kind}`, { ids: [m.id] }, close), { icon: "forget", look: "risky" })}
    </div>`
    }
    <dl class="facts">
      ${subject && html`<dt>About</dt><dd dir="auto">${subjectOf(m)}</dd>`}
      ${attribute && html`<dt>${attributeName(attribute)}</dt><dd dir="auto">${value || "—"}</dd>`}
      ${m.successor && html`<dt>Replaced by</dt><dd><a href=${here({ memory: m.successor })}>A newer fact</a></dd>`}
      ${m.topic && html`<dt>Part of</dt><dd><a href=${here({ memory: m.topic })}>A topic</a></dd>`}
      ${conversation && html`<dt>Source</dt><dd><a href=${link(m.kind === "document" ? "documents" : "timeline", conversation, { at: m.kind !== "episode" && m.id })}>Open the ${m.kind === "document" ? "document" : "conversation"}</a></dd>`}
      <dt><label for="importance">Importance</label></dt>
      <dd>
        <input id="importance" type="range" min="0" max="1" step="0.05" disabled=${!may.change} ref=${holding(m.importance)}
          aria-valuetext=${percent(m.importance)} onChange=${onValue(rate)} />
        ${percent(m.importance)}
      </dd>
      <dt><label for="expires">Forget on</label></dt>
      <dd>
        <form class="row" onSubmit=${onFields(({ date }) => date === expiry || expire(date))}>
          <input id="expires" name="date" type="date" disabled=${!may.change} ref=${holding(expiry)} />${may.change && button("Set", "submit", { look: "plain" })}
          ${may.change && expiry && button("Never", () => expire(""), { look: "plain" })}
        </form>
      </dd>
    </dl>
    ${m.kind === "topic" ? h(Episodes, { topic: m.id }) : quotes(m)} ${history(m)}`;
}

/** @param {Api.Detailed} m */
const quotes = ({ quotes = [] }) =>
  quotes.length > 0 &&
  html`<section>
    <h3 class="label">What was said</h3>
    ${quotes.map(
      (quote) => html`<figure class="quote">
        <blockquote class="words" dir="auto">${clip(quote.text, 1200)}</blockquote>
        <figcaption class="meta">
          <b dir="auto">${speaker(quote.speaker)}</b><span>${day(quote.time)}</span>
          <a href=${link("timeline", quote.conversation, { at: quote.memory })}>Open the conversation</a>
        </figcaption>
      </figure>`,
    )}
  </section>`;

/** @param {Api.Detailed} m */
const history = ({ history }) =>
  history.length > 0 &&
  html`<section>
    <h3 class="label">History</h3>
    <ol class="history">
      ${history.toReversed().map(
        ({ what, by, time, was }) => html`<li>
          ${by ? html`<a href=${here({ memory: by })}>${capital(what)}</a>` : capital(what)} <small>${moment(time)}</small>
          ${was && html`<p class="soft">Before: <bdi>${was}</bdi></p>`}
        </li>`,
      )}
    </ol>
  </section>`;

/** @param {{topic: string}} props */
function Episodes({ topic }) {
  /** @type {import("../load.js").Paged<Api.Found>} */
  const found = usePages(query("search", { topic, kind: "episode", limit: 20 }));
  return html`<section>
    <h3 class="label">Its episodes</h3>
    ${loaded(found, (pages) => html`<ul class="list">${pages.flatMap((page) => page.memories).map((m) => memoryItem(m))}</ul>`)}
    ${showMore(found)}
  </section>`;
}
