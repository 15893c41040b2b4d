// The notes: exact values under keys.
import { edited, may, open, query } from "../api.js";
import { day, moment } from "../format.js";
import { usePages } from "../load.js";
import { ask, tell, tellFailure } from "../parts/dialog.js";
import { forget } from "../parts/forget.js";
import { clip } from "../parts/memory.js";
import { badge, button, empty, heading, loaded, searchField, showMore, tool } from "../parts/page.js";
import { adjust } from "../route.js";
import { html } from "../view.js";

/** @typedef {Pick<Api.Note, "namespace" | "key" | "conversation">} Name */

/**
 * Changes a note only if it is still as this page knows it.
 * @param {Name} name
 * @param {string | undefined} version None if it must not exist.
 * @param {string} [body] None to delete it.
 */
async function change({ namespace, key, conversation }, version, body) {
  const path = query(`notes/${encodeURIComponent(namespace)}/${encodeURIComponent(key)}`, { conversation });
  const headers = new Headers(version ? { "If-Match": `"${version}"` } : { "If-None-Match": "*" });
  try {
    await open(path, { method: body ? "PUT" : "DELETE", headers, body });
  } catch (error) {
    if (!String(error).includes("If-Match")) throw error;
    throw new Error(version ? "the note has changed meanwhile; open it again" : "there is a note of that name already");
  } finally {
    edited();
  }
}

/**
 * A value that is no string stays JSON, as long as its text is that.
 * @param {string} text
 * @param {Api.Note} [was]
 */
function bodyOf(text, was) {
  let value = JSON.stringify(text);
  try {
    if (was && typeof was.value !== "string" && JSON.parse(text) !== undefined) value = text;
  } catch {
    // It becomes a string.
  }
  return `{"value": ${value}${was?.expires ? `, "expires": "${was.expires}"` : ""}}`;
}

const valueField = (text = "", focus = false) =>
  html`<label class="field">Value<textarea name="value" rows="3" dir="auto" autofocus=${focus} defaultValue=${text} /></label>`;

const add = () =>
  ask({
    title: "Add a note",
    body: html`<label class="field">Key<input name="key" required autofocus dir="auto" placeholder="door code" /></label>
      ${valueField()}
      <label class="field">Namespace<input name="namespace" required dir="auto" defaultValue="default" /></label>
      <label class="field">Only for the conversation with this id<input name="conversation" placeholder="Every conversation" /></label>`,
    confirm: "Save",
    act: ({ namespace, key, conversation, value }) =>
      change({ namespace, key, conversation }, undefined, bodyOf(value)).then(() => tell("Saved.")),
  });

/** @param {Api.Note} note */
const edit = (note) =>
  ask({
    title: `Edit “${clip(note.key, 60)}”`,
    body: valueField(note.text, true),
    confirm: "Save",
    act: ({ value }) => change(note, note.version, bodyOf(value, note)).then(() => tell("Saved.")),
  });

/** @param {Api.Note} note */
const remove = (note) =>
  change(note, note.version).then(
    () => tell("Deleted.", () => change(note, undefined, bodyOf(note.text, note))),
    tellFailure,
  );

/** @param {Api.Note} note */
const item = (note) =>
  html`<li key=${note.id} class="item ticked">
    <div class="grow">
      <b class="title" dir="auto">${note.key}</b>
      <span class="words" dir="auto">${clip(note.text, 320)}</span>
      <div class="meta">
        <bdi>${note.namespace}</bdi><span>${day(note.time)}</span>
        ${note.conversation && html`<span>Only in <bdi>${clip(note.conversation, 40)}</bdi></span>`}
        ${note.agent && badge("Written by an agent")} ${note.expires && badge(`Expires ${moment(note.expires)}`)}
      </div>
    </div>
    ${may.change && tool("edit", "Edit", () => edit(note))} ${may.change && tool("close", "Delete", () => remove(note))}
    ${may.change && tool("forget", "Forget", () => forget("this note", { ids: [note.id] }))}
  </li>`;

/** @param {import("../main.js").Context} context */
export function Notes({ route }) {
  const prefix = route.params.prefix ?? "";
  /** @type {import("../load.js").Paged<Api.Notes>} */
  const load = usePages(query("notes", { all: true, prefix }), { every: 3000 });
  return html`${heading("Notes", "Exact values. A chat is given its own notes, and any that a message names.", [
    searchField("Keys that start with", prefix, (prefix) => adjust({ prefix })),
    may.change && button("Add a note", add, { icon: "plus", look: "primary" }),
  ])}
    ${loaded(load, (pages) =>
      pages[0].notes.length === 0
        ? empty(
            "note",
            prefix ? "No such notes" : "No notes yet",
            html`Add one here, or say <code>hamr: set hp 12</code> in a chat.`,
          )
        : html`<ul class="list card">${pages.flatMap((page) => page.notes).map(item)}</ul>${showMore(load)}`,
    )}`;
}
