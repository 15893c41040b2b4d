// What is shown over a page: dialogs, and a short word on what was done.
import { cause } from "../api.js";
import { sentence } from "../format.js";
import { useAction } from "../load.js";
import { Cell, h, html, onFields, useCell, useLayoutEffect, useRef } from "../view.js";
import { button, failure, tool } from "./page.js";

/** @import { View } from "../view.js" */

/** The dialog that waits for an answer, if any. */
export const asking = new Cell(/** @type {View} */ (null));
export const dismiss = () => asking.set(null);
addEventListener("hashchange", dismiss);

/** @param {{title: string, look?: string, close?: () => void, children?: View}} props */
export function Dialog({ title, look, close = dismiss, children }) {
  const ref = useRef(/** @type {HTMLDialogElement | null} */ (null));
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    return () => dialog?.close(); // which gives the focus back
  }, []);
  /** @param {Event} event */
  const onBackdrop = (event) => event.target === ref.current && close();
  return html`<dialog ref=${ref} class=${look} aria-label=${title} onCancel=${() => close()} onMouseDown=${onBackdrop}>
    <div class="sheet">
      <div class="sheet-head"><h2 tabindex="-1">${title}</h2>${tool("close", "Close", close)}</div>
      ${children}
    </div>
    ${h(Toast, {})}
  </dialog>`;
}

/** @typedef {{title: string, body: View, confirm: string, look?: string, act: (fields: Record<string, string>) => Promise<unknown>}} Question */

/**
 * Opens a form. It closes once its action succeeds, and else shows why that failed.
 * @param {Question} question
 */
export const ask = (question) => asking.set(h(Form, { ...question, key: question.title }));

/** @param {Question} question */
function Form({ title, body, confirm, look = "primary", act }) {
  const { busy, error, run } = useAction();
  return h(
    Dialog,
    { title },
    html`<form class="stack" onSubmit=${onFields((fields) => run(() => act(fields).then(dismiss)))}>
      ${body} ${failure(error)}
      <div class="answers">${button("Cancel", dismiss)} ${button(confirm, "submit", { look, busy })}</div>
    </form>`,
  );
}

const toast = new Cell(/** @type {{text: string, undo?: () => Promise<unknown>} | null} */ (null));
let fading = 0;

/**
 * @param {string} text
 * @param {() => Promise<unknown>} [undo]
 */
export function tell(text, undo) {
  toast.set({ text, undo });
  clearTimeout(fading);
  fading = setTimeout(() => toast.set(null), undo ? 15_000 : 7000);
}

/** @param {unknown} error */
export const tellFailure = (error) => tell(`That did not work. ${sentence(cause(error))}`);

/** @param {() => Promise<unknown>} undo */
const takeBack = (undo) => undo().then(() => tell("Undone."), tellFailure);

addEventListener("keydown", (event) => {
  const undo = toast.value?.undo;
  const typing = document.activeElement?.matches("textarea, input:not([type=checkbox], [type=range])");
  if (undo && event.key === "z" && (event.ctrlKey || event.metaKey) && !typing) void takeBack(undo);
});

/** Each dialog has one too, since all that is outside the top one is out of reach. */
export function Toast() {
  const { text, undo } = useCell(toast) ?? {};
  return html`<div class="toasts" role="status">
    ${
      text &&
      html`<div class="toast">
      <span>${text}</span>${undo && button("Undo", () => takeBack(undo))}
    </div>`
    }
  </div>`;
}
