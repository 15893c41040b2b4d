// Scores and the gate, drawn as their parts.
import { signed } from "../format.js";
import { h, html, useState } from "../view.js";
import { evidence, families, sorted } from "./signals.js";

/** @param {number[]} values */
export const sum = (values) => values.reduce((a, b) => a + b, 0);

/** @typedef {{below: number, span: number}} Scale How far bars reach left of zero, and from end to end. */

/**
 * One scale for several bars, so that they can be compared.
 * @param {number[][]} bars
 * @returns {Scale}
 */
export function scaleOf(bars) {
  /** @param {number} sign */
  const reach = (sign) => Math.max(0, ...bars.map((parts) => sum(parts.map((part) => Math.max(0, sign * part)))));
  return { below: reach(-1), span: reach(-1) + reach(1) || 1 };
}

/**
 * Stacks parts outwards from zero: those that count against to its left.
 * @param {{value: number, family: number, says: string}[]} parts
 * @param {Scale} scale
 */
function bar(parts, { below, span }) {
  /** @param {number} value */
  const share = (value) => `${(100 * value) / span}%`;
  let [left, right] = [below, below];
  const pieces = parts.map(({ value, family, says }) => {
    if (value < 0) left += value;
    const style = { left: share(value < 0 ? left : right), width: share(Math.abs(value)) };
    if (value > 0) right += value;
    return html`<i class=${value < 0 ? "against" : `family-${family}`} style=${style} title="${says}: ${signed(value, 3)}" />`;
  });
  return html`<span class="bar" aria-hidden="true">${pieces}${below > 0 && html`<b style=${{ left: share(below) }} />`}</span>`;
}

/** @param {Api.Candidate[]} candidates */
export function legend(candidates) {
  const parts = candidates.flatMap((c) => sorted(c.parts));
  const used = families.map((_, i) => parts.some((part) => part.family === i && part.value > 0));
  return html`<p class="legend">
    ${families.map(({ name }, i) => used[i] && html`<span><i class="family-${i}" />${name}</span>`)}
    ${parts.some((part) => part.value < 0) && html`<span><i class="against" />Counts against</span>`}
  </p>`;
}

/**
 * A candidate's bar, which opens into the numbers behind it.
 * @param {{candidate: Api.Candidate, scale: Scale}} props
 */
export function Score({ candidate: c, scale }) {
  const [open, setOpen] = useState(false);
  const parts = sorted(c.parts);
  const relevance = sum(Object.values(c.parts));
  const raised = c.score - relevance * c.recency * c.importance;
  /**
   * @param {import("../view.js").View} label
   * @param {string} value
   */
  const row = (label, value, look = "") => html`<tr class=${look}><th scope="row">${label}</th><td>${value}</td></tr>`;
  return html`<details class="score" onToggle=${(/** @type {ToggleEvent} */ event) => setOpen(event.newState === "open")}>
    <summary title="Show the parts of this score">${bar(parts, scale)}<span class="unseen">Score</span><b>${c.score.toFixed(2)}</b></summary>
    ${
      open &&
      html`<table><tbody>
      ${parts.map(({ name, says, value, family }) =>
        row(
          html`<i class=${value < 0 ? "against" : `family-${family}`} />${says} <small>${name}</small>`,
          signed(value, 3),
        ),
      )}
      ${row("Relevance", relevance.toFixed(3), "total")} ${row("Recency", `× ${c.recency.toFixed(3)}`)}
      ${row("Importance", `× ${c.importance.toFixed(3)}`)}
      ${Math.abs(raised) > 0.001 && row("Set beside the match that brought it", signed(raised, 3))}
      ${row("Score", c.score.toFixed(3), "total")}
    </tbody></table>`
    }
  </details>`;
}

/**
 * @param {Api.Candidate} candidate
 * @param {Scale} scale
 */
export const score = (candidate, scale) => h(Score, { candidate, scale });

/** @param {Record<string, number>} weighed */
export function gate(weighed) {
  const parts = Object.entries(weighed)
    .filter(([, value]) => value !== 0)
    .map(([name, value]) => ({ value, family: 0, says: evidence.get(name) ?? name }))
    .sort((a, b) => b.value - a.value);
  const total = sum(Object.values(weighed));
  const scale = scaleOf(parts.map(({ value }) => [value]));
  return html`<details class="gate card">
    <summary>
      <span class="grow"><b>Is anything relevant at all?</b> ${total > 0 ? "Yes: the gate opened." : "No: the gate stayed shut."}</span>
      <b>${signed(total, 2)}</b>
    </summary>
    <p class="soft">The gate adds up what speaks for and against a block, and opens above zero. What is pinned, and what bears on the kind of request, passes anyway.</p>
    <table><tbody>
      ${parts.map((part) => html`<tr><th scope="row">${part.says}</th><td class="drawn">${bar([part], scale)}</td><td>${signed(part.value, 2)}</td></tr>`)}
    </tbody></table>
  </details>`;
}
