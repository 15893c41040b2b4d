// The owner's corrections. Each says what it did, and can be undone.
import { write } from "../api.js";
import { html } from "../view.js";
import { ask, tell, tellFailure } from "./dialog.js";

/**
 * @param {Api.Memory} m
 * @param {object} change
 * @param {object} reverse
 * @param {string | ((now: Api.Memory) => string)} done
 */
export async function amend(m, change, reverse, done) {
  const now = await write("PATCH", `memories/${m.id}`, change);
  tell(typeof done === "string" ? done : done(now), () => write("PATCH", `memories/${m.id}`, reverse));
}

/** @param {Api.Memory} m */
export const pin = (m) =>
  amend(
    m,
    { pinned: !m.pinned },
    { pinned: m.pinned },
    m.pinned ? "Unpinned." : "Pinned. Every chat will be given it.",
  ).catch(tellFailure);

/** @param {Api.Memory} m */
export const restore = (m) =>
  amend(m, { status: "current" }, { status: "outdated" }, "Restored. It counts as true again.").catch(tellFailure);

/** @param {Api.Memory} m */
export const retire = (m) =>
  amend(m, { status: "outdated" }, { status: "current" }, "Marked as outdated.").catch(tellFailure);

/** @param {number} importance */
export const percent = (importance) => `${Math.round(importance * 100)}%`;

/**
 * @param {Api.Memory} m
 * @param {boolean} helpful
 */
export const vote = (m, helpful) =>
  amend(
    m,
    { helpful },
    { helpful: !helpful },
    (now) => `Marked ${helpful ? "helpful" : "wrong"}. Its importance is now ${percent(now.importance)}.`,
  ).catch(tellFailure);

const factField = (text = "") =>
  html`<label class="field">
    The fact, in your own words
    <textarea name="text" rows="3" required autofocus dir="auto" placeholder="I am allergic to sesame" defaultValue=${text} />
  </label>`;

/** @param {Api.Memory} m */
export const edit = (m) =>
  ask({
    title: "Edit this fact",
    body: html`${factField(m.text)}<p class="soft">From now on, chats are given these words in place of those that it was made from.</p>`,
    confirm: "Save",
    act: ({ text }) => amend(m, { text }, { text: m.text }, "Saved."),
  });

export const remember = () =>
  ask({
    title: "Add a fact",
    body: html`${factField()}
      <label class="check"><input type="checkbox" name="pinned" />Pin it, so that every chat is given it</label>`,
    confirm: "Remember",
    act: ({ text, pinned }) =>
      write("POST", "memories", { text, pinned: Boolean(pinned) }).then(() => tell("Remembered.")),
  });
