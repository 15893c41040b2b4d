// Data and health: memory in, out and away; whose it is; and how hamr is doing.
import { heldKey, may, query, save } from "../api.js";
import { userName } from "../format.js";
import { tellFailure } from "../parts/dialog.js";
import { forget } from "../parts/forget.js";
import { Health } from "../parts/health.js";
import { icon } from "../parts/icons.js";
import { Importer } from "../parts/import.js";
import { button, heading } from "../parts/page.js";
import { people, thisSpace } from "../parts/people.js";
import { h, html, onFields, useState } from "../view.js";

/**
 * @param {string} title
 * @param {string} purpose
 * @param {import("../view.js").View} body
 */
const panel = (title, purpose, body) =>
  html`<section class="panel"><header><h2>${title}</h2><p class="soft">${purpose}</p></header><div class="stack">${body}</div></section>`;

/** @param {import("../main.js").Context} context */
export const Data = ({ directory }) =>
  html`${heading("Data and health", "Your memory is a file on your own machine. Bring things in, take them out, or erase them.")}
    ${
      may.change &&
      panel(
        "Import",
        "From ChatGPT, Claude, Open WebUI, llama.cpp, SillyTavern, mem0, an MCP memory server, the Ollama Memory Proxy, or hamr. A second import adds nothing twice.",
        h(Importer, {}),
      )
    }
    ${panel("Export", "The file is not encrypted, so keep it as you would a diary.", h(Export, {}))}
    ${panel("Health", "What is stored here, what hamr is working on, and what went wrong.", h(Health, {}))}
    ${panel("User", "One person often arrives under several identities, one for each client. Link them, and all share one memory.", people(directory))}
    ${panel("Space", "A separate memory of the same user, for a project or a character. Move conversations to another from the timeline.", thisSpace(directory))}
    ${may.change && panel("Forget", "You always see first what would go. It is then erased from the disk, with all that was made from it.", forgetting(directory))}`;

function Export() {
  const [everySpace, setEverySpace] = useState(false);
  /**
   * @param {string} format
   * @param {string} title
   * @param {string} use
   */
  const download = (format, title, use) => {
    const path = query("export", { format, all: everySpace && "user" });
    /** @param {Event} event */
    const withKey = (event) => {
      event.preventDefault();
      save(path).catch(tellFailure);
    };
    return html`<a class="choice card" download href="v1/${path}" onClick=${heldKey() ? withKey : undefined}>
      ${icon("export")}<span><b>${title}</b><small>${use}</small></span>
    </a>`;
  };
  return html`<div class="pair">
      ${download("jsonl", "To keep", "JSON Lines, which import restores without loss")}
      ${download("markdown", "To read", "Markdown, for any text editor")}
    </div>
    <label class="check"><input type="checkbox" checked=${everySpace} onChange=${() => setEverySpace(!everySpace)} />Include this user's other spaces</label>`;
}

/** @param {Api.Users} directory */
function forgetting(directory) {
  const { user, space } = directory.current;
  return html`<form class="inline" onSubmit=${onFields(({ query }) => forget(`all about “${query}”`, { query }))}>
      <label class="field grow">Everything about<input name="query" required autocomplete="off" placeholder="A name, a place or a few words" /></label>
      ${button("Show what would go", "submit")}
    </form>
    <div class="row">
      ${button("Forget this space", () => forget(`everything in the space “${space}”`, { all: "space" }), { icon: "forget", look: "risky" })}
      ${button("Forget all of this user's spaces", () => forget(`every space of ${userName(directory, user)}`, { all: "user" }), { icon: "forget", look: "risky" })}
    </div>`;
}
