// Forgetting, which always shows first what would go.
import { edited, read } from "../api.js";
import { count, counted, number, sentence } from "../format.js";
import { useAction, useLoad } from "../load.js";
import { h, html, useState } from "../view.js";
import { ask, asking, Dialog, dismiss, tell } from "./dialog.js";
import { icon } from "./icons.js";
import { caption, clip, gist } from "./memory.js";
import { button, failure, loaded, showMore } from "./page.js";

/**
 * @param {string} what Follows "Forget" in the title.
 * @param {Api.Selection} selection
 * @param {() => void} [after] Leaves the place that showed it.
 */
export const forget = (what, selection, after) => asking.set(h(Preview, { key: what, what, selection, after }));

/**
 * What two previews must agree on. Episodes and topics are left out: they only
 * have their messages' words, and come and go in the background.
 * @param {Api.Forgetting} preview
 */
const substance = ({ counts, memories }) =>
  [
    counts.message,
    counts.document,
    counts.note,
    counts.rule,
    ...memories
      .filter((m) => m.kind === "message" || m.explicit || m.agent)
      .map((m) => m.id)
      .sort(),
  ].join();

/** @param {{what: string, selection: Api.Selection, after?: () => void}} props */
function Preview({ what, selection, after }) {
  /** @type {import("../load.js").Loaded<Api.Forgetting>} */
  const load = useLoad("forget", { body: { ...selection, preview: true } });
  const [shown, setShown] = useState(30);
  const { busy, error, run } = useAction();
  const preview = load.data;
  const all = counted(preview?.counts);

  const erase = async () => {
    if (!preview) return;
    const chosen = preview.selected ? { ids: preview.selected } : selection;
    if (substance(await read("forget", { ...selection, preview: true })) !== substance(preview)) {
      load.retry();
      throw new Error("nothing was forgotten, since the memory changed meanwhile. The list now shows what would go");
    }
    /** @type {Api.Forgetting} */
    const { counts, pending } = await read("forget", chosen);
    dismiss();
    after?.();
    edited(); // only now that nothing shows what is gone
    tell(`Forgot ${counted(counts) || "nothing"}.`);
    if (pending) stillOnDisk(pending);
  };

  return h(
    Dialog,
    { title: `Forget ${what}?`, look: "roomy" },
    loaded(load, ({ memories, remaining, counts, left }) => {
      if (!all) return html`<p>There is nothing of the kind to forget.</p>`;
      const unlisted = Object.values(counts).reduce((a, b) => a + b) - memories.length;
      return html`<p>This erases <b>${all}</b> from your disk, in whole or in part. It cannot be undone.</p>
        <div class="preview" tabindex="0" role="group" aria-label="What would go">
          <ul class="list">${memories.slice(0, shown).map((m) => html`<li class="item">${caption(m)}${gist(m)}${kept(left?.[m.id])}</li>`)}</ul>
          ${
            memories.length > shown
              ? showMore({ more: () => setShown(shown + 100) })
              : unlisted > 0 && html`<p class="more soft">And ${number(unlisted)} more.</p>`
          }
        </div>
        ${remaining && stays(remaining)}
        <p class="soft">Your chat client keeps its own copy of each chat, which hamr cannot reach.</p>`;
    }),
    failure(error),
    html`<div class="answers">
      ${button(all ? "Keep" : "Close", dismiss)}
      ${all && button(busy ? "Forgetting…" : "Forget for good", () => run(erase), { look: "danger", busy })}
    </div>`,
  );
}

/** @param {string} [text] What stays of a message. */
const kept = (text) => text && html`<p class="soft">Only in part. This stays: <q dir="auto">${clip(text, 320)}</q></p>`;

/** @param {NonNullable<Api.Forgetting["remaining"]>} remaining */
const stays = ({ count: n, words }) =>
  html`<div class="notice warn">
    ${icon("warning")}
    <div>
      <p>${count(n, "other memory has", "other memories have")} the same names or numbers, and would stay. To take those too, forget by a word:</p>
      <div class="row">${words.slice(0, 8).map((query) => button(query, () => forget(`all about “${query}”`, { query })))}</div>
    </div>
  </div>`;

/** @param {string} why */
const stillOnDisk = (why) =>
  ask({
    title: "Forgotten, but not yet off the disk",
    body: html`<p>No chat will be given these memories again, but their bytes are still in hamr's files. It keeps trying.</p>
      <p class="soft">${sentence(why)}</p>`,
    confirm: "Understood",
    act: async () => {},
  });
