// The imported documents.
import { may } from "../api.js";
import { count, day } from "../format.js";
import { useLoad } from "../load.js";
import { forget } from "../parts/forget.js";
import { icon } from "../parts/icons.js";
import { empty, loaded, showMore, tool } from "../parts/page.js";
import { link } from "../route.js";
import { html, useState } from "../view.js";
import { timelineHeading } from "./timeline.js";

export function Documents() {
  /** @type {import("../load.js").Loaded<Api.Documents>} */
  const load = useLoad("documents", { live: true });
  const [shown, setShown] = useState(100);
  return html`${timelineHeading("documents")}
    ${loaded(load, ({ documents }) =>
      documents.length === 0
        ? empty(
            "document",
            "No documents yet",
            html`<a href="#/data">Import</a> a text, Markdown, HTML or PDF file, and chats can draw on it. A document is never taken for a fact about you.`,
          )
        : html`<p class="tally">${count(documents.length, "document")}. Importing one again replaces it.</p>
            <ul class="list card">
              ${documents.slice(0, shown).map(
                ({ id, title, sections, time }) => html`<li key=${id} class="item ticked">
                  ${icon("document")}
                  <div class="grow">
                    <a class="cover title" dir="auto" href=${link("documents", id)}>${title}</a>
                    <div class="meta"><bdi>${id.replace(/^document:/, "")}</bdi><span>${count(sections, "section")}</span><span>${day(time)}</span></div>
                  </div>
                  ${may.change && tool("forget", "Forget", () => forget("this document", { conversation: id }))}
                </li>`,
              )}
            </ul>
            ${documents.length > shown && showMore({ more: () => setShown(shown + 300) })}`,
    )}`;
}
