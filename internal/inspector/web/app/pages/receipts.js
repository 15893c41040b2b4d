// Receipts: what each turn was given, as it happens.
import { ago, count, moment, number, sentence } from "../format.js";
import { useLoad, usePages } from "../load.js";
import { conduct } from "../parts/conduct.js";
import { explanation, injected } from "../parts/explanation.js";
import { clip } from "../parts/memory.js";
import { backLink, badge, empty, heading, loaded, showMore } from "../parts/page.js";
import { here, link } from "../route.js";
import { h, html, useLayoutEffect } from "../view.js";

/** How a turn that did not simply complete has ended: in a word, and in a sentence. */
const outcomes = new Map(
  Object.entries({
    pending: ["Replying", "The model is still replying."],
    partial: ["Cut off", "The reply was cut off, and stored as far as it got."],
    refused: ["Refused", "The upstream answered with an error, or a hook refused the request, so nothing was stored."],
    unreachable: ["No answer", "The upstream did not answer, so nothing was stored."],
    cancelled: ["Cancelled", "The client left before any reply, so nothing was stored."],
    forwarded: ["Not stored", "It was answered, but is not a turn that hamr remembers."],
  }),
);

/** @param {Api.Receipt} r */
const typed = (r) =>
  r.typed ||
  (r.outcome === "pending" ? "A turn under way" : r.message ? "A forgotten message" : "A request that was not stored");

/** @param {import("../main.js").Context} context */
export function Receipts({ route: { id } }) {
  /** @type {import("../load.js").Paged<Api.Receipts>} */
  const found = usePages("receipts?limit=20", { every: 1000 });
  const all = found.data?.flatMap((page) => page.receipts) ?? [];
  // Without a choice, it follows the latest turn, passing over side tasks such as a chat's title.
  const shown = id || (all.find((r) => r.outcome !== "forwarded") ?? all[0])?.id;
  const listed = all.find((r) => r.id === shown);
  useLayoutEffect(() => {
    scrollTo(0, 0);
    // On a phone, the list and the receipt take each other's place, and the link that had the focus is gone.
    if (!document.activeElement?.getClientRects().length)
      document.querySelector("main")?.focus({ preventScroll: true });
  }, [id]);
  return html`
    ${heading("Receipts", "What your model was given for each message, and why.", !found.error && html`<span class="live">Live</span>`)}
    ${loaded(found, () =>
      shown
        ? html`<div class="split ${id ? "chosen" : ""}">
            <nav aria-label="Receipts"><ul class="list">${all.map((r) => entry(r, r.id === shown))}</ul>${showMore(found)}</nav>
            <div class="receipt">
              ${id && backLink("#/receipts", "Latest receipts")}
              ${h(Receipt, { key: shown, id: shown, pending: listed?.outcome === "pending" })}
            </div>
          </div>`
        : empty(
            "receipt",
            "No turns yet",
            html`Every message that passes through hamr leaves a receipt here, as it happens. <a href="#/connect">Connect a client</a> to begin.`,
          ),
    )}`;
}

/**
 * @param {Api.Receipt} r
 * @param {boolean} current
 */
function entry(r, current) {
  const given = r.candidates?.filter(injected).length;
  const [outcome] = outcomes.get(r.outcome) ?? [];
  return html`<li key=${r.id}>
    <a href=${link("receipts", r.id)} aria-current=${current}>
      <span class="typed ${!r.typed && "soft"}" dir="auto">${clip(typed(r), 140)}</span>
      <span class="meta">
        <span>${ago(r.time)}</span>
        ${r.block ? badge(given ? count(given, "memory", "memories") : "Memory given", "good") : html`<span>${r.erased ? "Block erased" : "No memory"}</span>`}
        ${r.violations && badge(count(r.violations.length, "violation"), "warn")}
        ${outcome && badge(outcome, /pending|forwarded/.test(r.outcome) ? "" : "warn")}
      </span>
    </a>
  </li>`;
}

/** @param {{id: string, pending: boolean}} props */
function Receipt({ id, pending }) {
  /** @type {import("../load.js").Loaded<Api.Receipt>} */
  const load = useLoad(`receipts/${encodeURIComponent(id)}`, { live: true, every: pending ? 1000 : undefined });
  if (load.error?.endsWith("not found")) {
    return empty(
      "receipt",
      "This receipt is not here",
      "It may belong to another user or space. Switch to that one, and open the link again.",
    );
  }
  return loaded(
    load,
    (r) => html`<header class="asked">
        <div class="meta">
          <span>${moment(r.time)}</span>${r.model && html`<bdi>${r.model}</bdi>`}
          ${r.typed && html`<a href=${here({ memory: r.message })}>The message</a><a href=${link("try", "", { q: r.typed })}>Try it now</a>`}
        </div>
        <p class="words ${!r.typed && "soft"}" dir="auto">${clip(typed(r), 600)}</p>
      </header>
      ${notes(r)} ${conduct(r)} ${r.recap && html`<section><h2>In place of the folded turns</h2><pre class="block">${r.recap}</pre></section>`}
      ${explanation({ why: r, block: r.block, title: "The block", silence: silence(r), memories: r.memories ?? {} })}`,
  );
}

/** @param {Api.Receipt} r */
function silence(r) {
  if (r.erased) return "The block was erased, since a memory or a goal in it was forgotten, corrected or deleted.";
  if (r.skipped) return `It got no memory. ${sentence(r.skipped)}`;
  if (r.candidates?.some((c) => c.verdict === "over the budget")) return "What was relevant did not fit the budget.";
  return "Nothing was added. That is normal: most messages need no memory.";
}

/** @param {Api.Receipt} r */
function notes({ outcome, unstored, skipped, block, fold, replayed, dropped_earlier, repeated, left_out }) {
  const all = [
    unstored ? `Not stored: ${unstored}.` : outcomes.get(outcome)?.[1],
    skipped && block && sentence(skipped),
    fold &&
      `The chat has outgrown the model's window of ${number(fold.window)} tokens. Its first ${count(fold.messages, "message")} ` +
        `(about ${count(fold.tokens, "token")}) were folded away and can still be recalled; ${number(fold.kept)} were kept.`,
    replayed && `${count(replayed, "earlier block")} of this chat went along, unchanged.`,
    dropped_earlier && "This chat's earlier blocks were dropped here, to make room.",
    repeated && "This message was sent before, and got the same block as then.",
    left_out && `The block had no room for ${count(left_out, "goal or hook's text", "goals or hooks' texts")}.`,
  ].filter(Boolean);
  return all.length > 0 && html`<ul class="notes">${all.map((note) => html`<li>${note}</li>`)}</ul>`;
}
