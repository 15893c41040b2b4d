// Importing files. It goes on while other pages are shown.
import { cause, edited, inspectorOf, may, open, query } from "../api.js";
import { count, counted, listed, number, sentence } from "../format.js";
import { go, route } from "../route.js";
import { Cell, html, useCell, useEffect, useState } from "../view.js";
import { tell } from "./dialog.js";
import { icon } from "./icons.js";
import { button, failure } from "./page.js";

/** @typedef {{file: File, abort: AbortController, progress?: Api.Progress, error?: string, over?: boolean}} Import */

const imports = new Cell(/** @type {Import[]} */ ([]));
let queue = Promise.resolve();

addEventListener("beforeunload", (event) => imports.value.some((job) => !job.over) && event.preventDefault());

/** @param {Iterable<File>} files */
function start(files) {
  for (const file of files) {
    const job = { file, abort: new AbortController() };
    imports.set([...imports.value, job]);
    queue = queue.then(() => send(job));
  }
}

/** @param {Import} job */
async function send(job) {
  const { file, abort } = job;
  try {
    const { body } = await open(query("import", { name: file.name }), {
      method: "POST",
      body: file,
      signal: abort.signal,
    });
    const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";
    for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
      const lines = (rest + chunk.value).split("\n");
      rest = lines.pop() ?? "";
      for (const line of lines.filter(Boolean)) job.progress = JSON.parse(line);
      imports.set([...imports.value]);
    }
    if (!job.progress?.finished)
      job.error = job.progress?.error ?? "the import broke off; drop the file again to go on";
  } catch (error) {
    job.error = abort.signal.aborted
      ? "stopped. What was stored stays; drop the file again to go on"
      : cause(error).replace(`${file.name}: `, "");
  }
  job.over = true;
  imports.set([...imports.value]);
  edited();
  if (route.value.page !== "data") tell(job.error ? `${file.name}: ${sentence(job.error)}` : `Imported ${file.name}.`);
}

/** Takes files that are dropped on any page. */
export function DropAnywhere() {
  const [over, setOver] = useState(false);
  useEffect(() => {
    /** @param {DragEvent} event */
    const drag = (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      if (!may.change) return;
      setOver(event.type === "dragover" || (event.type === "dragleave" && event.relatedTarget !== null));
      if (event.type !== "drop") return;
      if ([...event.dataTransfer.items].some((item) => item.webkitGetAsEntry()?.isDirectory)) {
        return tell("A folder cannot be dropped here. Make a zip of it, or give it to “hamr import”.");
      }
      go("#/data");
      scrollTo(0, 0);
      start(event.dataTransfer.files);
    };
    for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) addEventListener(type, drag);
  }, []);
  return over && html`<div class="dropping">${icon("import")}Drop to import into this memory</div>`;
}

export function Importer() {
  /** @param {{currentTarget: HTMLInputElement}} event */
  const pick = ({ currentTarget: input }) => {
    start([...(input.files ?? [])]);
    input.value = "";
  };
  return html`<label class="drop">
      ${icon("import")}
      <span><b>Drop a file here, or <u>choose one</u></b></span>
      <small>An export as it was saved, zipped or not; or a text, Markdown, HTML or PDF document</small>
      <input type="file" multiple class="unseen" onChange=${pick} />
    </label>
    ${useCell(imports).map(report).reverse()}`;
}

/**
 * @param {Import} job
 * @param {number} key
 */
function report({ file, abort, progress, error, over }, key) {
  const {
    done = 0,
    total = 0,
    formats = [],
    stored,
    conversations = 0,
    skipped = 0,
    problems = [],
    users = [],
    notes = [],
    damaged = problems.length,
  } = progress ?? {};
  const added = counted(stored);
  const summary = [
    added
      ? `${over ? "Added" : "So far"} ${added}${conversations ? ` from ${count(conversations, "conversation")}` : ""}.`
      : "",
    over && !added && !error ? "Nothing new was in it." : "",
    skipped ? `Skipped ${number(skipped)} that hamr had already, or that you had it forget.` : "",
    over || progress ? "" : "Reading the file…",
  ];
  return html`<div class="import card" key=${key}>
    <div class="row">
      ${icon(over ? (error ? "warning" : "check") : "import")}<b dir="auto">${file.name}</b>
      <small class="grow">${listed(formats)}</small>
      ${!over && button("Stop", () => abort.abort())}
    </div>
    ${!over && html`<progress aria-label="Importing" max=${total || 1} value=${total ? done : undefined} />`}
    <p role=${over ? "status" : undefined}>${summary.join(" ")}</p>
    ${
      users.length > 0 &&
      html`<p class="row">
      It also went to other users: ${users.map((user) => html`<a href=${inspectorOf({ user, space: "main" })}>${user}</a>`)}
    </p>`
    }
    ${
      problems.length > 0 &&
      html`<details open=${problems.length <= 5}>
      <summary>${count(damaged, "part")} could not be read</summary>
      <ul class="problems">${problems.map((p) => html`<li><b dir="auto">${p.name}</b> ${sentence(p.cause)}</li>`)}</ul>
    </details>`
    }
    ${notes.map((note) => html`<p class="small">${sentence(note)}</p>`)} ${failure(error)}
  </div>`;
}
