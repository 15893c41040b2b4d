// One conversation, or one document, from its start.
import { may, query } from "../api.js";
import { count, day, moment } from "../format.js";
import { useLoad, usePages } from "../load.js";
import { forget } from "../parts/forget.js";
import { clip, fullText, kindName, marks } from "../parts/memory.js";
import { move } from "../parts/move.js";
import { backLink, button, empty, heading, loaded, showMore } from "../parts/page.js";
import { here, replace } from "../route.js";
import { html, useEffect } from "../view.js";

/** @param {import("../main.js").Context} context */
export function Conversation({ route: { page, id, params }, directory }) {
  const isDocument = page === "documents";
  const [noun, kind, part] = isDocument ? ["document", "document", "section"] : ["conversation", "message", "message"];
  /** @type {import("../load.js").Paged<Api.Found>} */
  const found = usePages(query("search", { conversation: id, kind, limit: 100 }));
  /** @type {import("../load.js").Loaded<Api.Found>} */
  const summaries = useLoad(query("search", { conversation: id, kind: "episode", limit: 1000 }), { live: true });
  const all = found.data?.flatMap((page) => page.memories) ?? [];
  const episodes = summaries.data?.memories ?? [];
  const opened = new Map(episodes.map((e) => [e.sources[0]?.message, e]));

  const arrived = all.some((m) => m.id === params.at);
  useEffect(() => {
    if (arrived) document.querySelector(".sought")?.scrollIntoView({ block: "center" });
    else if (params.at) found.more?.();
  }, [params.at, arrived, arrived || all.length]);

  const leave = () => replace(`#/${page}`);
  return html`${backLink(`#/${page}`, isDocument ? "Documents" : "Timeline")}
    ${loaded(found, ([{ total = 0 }]) => {
      if (total === 0) {
        return html`${heading("Not here")} ${empty("search", `There is no such ${noun}`, "It may have been forgotten, or moved to another user or space.")}`;
      }
      return html`${heading(
        clip(all[0].title || episodes[0]?.title || all[0].text, 90),
        `${count(total, part)} · ${day(all[0].time)}`,
        may.change && [
          button("Move", () => move(`this ${noun}`, [id], directory, leave), { icon: "move" }),
          button("Forget", () => forget(`this ${noun}`, { conversation: id }, leave), {
            icon: "forget",
            look: "risky",
          }),
        ],
        isDocument ? "Document" : "Conversation", // the browser's history must not keep what may be forgotten
      )}
        <ol class="list transcript ${isDocument && "card"}">
          ${all.map((m) => {
            const episode = opened.get(m.sources[0]?.message);
            return html`<li key=${m.id}>
              ${episode && !isDocument && html`<h2 class="divider"><a href=${here({ memory: episode.id })}>Episode: <bdi>${episode.title}</bdi></a></h2>`}
              <article class="${isDocument ? "item" : `said ${m.role}`} ${m.status} ${m.id === params.at && "sought"}">
                <div class="meta">
                  ${isDocument ? html`<b dir="auto">${m.name}</b>` : html`<b dir="auto">${kindName(m)}</b><span>${moment(m.time)}</span>`}
                  ${m.model && html`<bdi>${m.model}</bdi>`}${marks(m)}<a class="end" href=${here({ memory: m.id })}>Details</a>
                </div>
                ${fullText(m.text)}
              </article>
            </li>`;
          })}
        </ol>`;
    })}
    ${showMore(found)}`;
}
