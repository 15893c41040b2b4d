// What a recall gave the model, and why. A receipt and a tried question are shown alike.
import { may } from "../api.js";
import { capital, count, number } from "../format.js";
import { here } from "../route.js";
import { h, html, useState } from "../view.js";
import { percent, vote } from "./amend.js";
import { caption, gist } from "./memory.js";
import { badge, button, showMore } from "./page.js";
import { gate, legend, scaleOf, score } from "./score.js";

/** @param {Api.Candidate} c */
export const injected = (c) => c.verdict === "injected";

/**
 * @typedef {object} Recall
 * @property {Api.Explanation} why
 * @property {string} block
 * @property {string} title Of the block.
 * @property {string} silence What to say if there is none.
 * @property {Record<string, Api.Memory>} memories
 */

/** @param {Recall} recall */
export const explanation = (recall) => h(Explanation, recall);

/** @param {Recall} recall */
function Explanation({ why, block, title, silence, memories }) {
  const [shown, setShown] = useState(5);
  const all = why.candidates ?? [];
  const [given, left] = [all.filter(injected), all.filter((c) => !injected(c))];
  const scale = scaleOf(all.map((c) => Object.values(c.parts)));
  /** @param {Api.Candidate[]} some */
  const list = (some) => html`<ul class="list card">${some.map((c) => candidate(c, memories[c.memory], scale))}</ul>`;
  return html`
    <section>
      <div class="section-head">
        <h2>${title}</h2>
        <p class="meta">
          <span>${why.budget ? `${number(why.tokens)} of ${count(why.budget, "token")}` : count(why.tokens, "token")}</span>
          <span>${why.milliseconds.toFixed(why.milliseconds < 10 ? 1 : 0)} ms</span>
          ${why.keywords_only && badge("By keywords only", "warn")}
        </p>
      </div>
      ${block ? html`<pre class="block">${block}</pre>` : html`<p class="block none">${silence}</p>`}
      ${why.gate && gate(why.gate)}
    </section>
    ${
      given.length > 0 &&
      html`<section><div class="section-head"><h2>What went in</h2>${legend(all)}</div>${list(given)}</section>`
    }
    ${
      left.length > 0 &&
      html`<section>
      <div class="section-head"><h2>What was left out</h2>${given.length === 0 && legend(all)}</div>
      ${list(left.slice(0, shown))} ${left.length > shown && showMore({ more: () => setShown(shown + 20) })}
    </section>`
    }`;
}

/**
 * @param {Api.Candidate} c
 * @param {Api.Memory | undefined} m
 * @param {import("./score.js").Scale} scale
 */
const candidate = (c, m, scale) =>
  html`<li key=${c.memory} class="item candidate ${injected(c) ? "" : "left"}">
    ${
      m
        ? html`${caption(m)}${c.space ? html`<div>${gist(m)}</div>` : html`<a class="quiet" href=${here({ memory: m.id })}>${gist(m)}</a>`}`
        : html`<p class="soft">This memory has since been forgotten, or moved.</p>`
    }
    ${score(c, scale)}
    <div class="row">
      <span class="meta grow">
        ${c.space && badge(`From ${c.space}`)}
        ${!injected(c) && badge(capital(c.verdict))} ${c.reason && badge(`Wanted: ${c.reason}`, "good")}
        ${m && html`<span>Importance ${percent(m.importance)}</span>`}
      </span>
      <span class="votes">
        ${m && !c.space && may.change && button("Helpful", () => vote(m, true), { icon: "up", look: "plain" })}
        ${m && !c.space && may.change && button("Wrong", () => vote(m, false), { icon: "down", look: "plain" })}
      </span>
    </div>
  </li>`;
