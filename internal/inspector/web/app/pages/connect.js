// The first visit: how to connect a client, and the sign that it worked.
import { addressOf, inspectorOf, may } from "../api.js";
import { ago, sentence, userName } from "../format.js";
import { useLoad } from "../load.js";
import { tell } from "../parts/dialog.js";
import { icon } from "../parts/icons.js";
import { heading, tool } from "../parts/page.js";
import { allScopes } from "../parts/scope.js";
import { adjust } from "../route.js";
import { html, useRef } from "../view.js";

/**
 * For each client: what to do, what to copy for that, and what else to know.
 * @param {string} address
 * @param {string} shared For clients with accounts. It names no user, since all their accounts would become that one.
 * @returns {Record<string, string[]>}
 */
const clients = (address, shared) => ({
  "Open WebUI": [
    "Start it like this. If it has run before, also change the Ollama URL under Connections in its admin settings.",
    `OLLAMA_BASE_URL=${shared} ENABLE_FORWARD_USER_INFO_HEADERS=true open-webui serve`,
    "The second setting gives each account its own memory. In Docker, use host.docker.internal as the host; the manual's page on clients has the rest.",
  ],
  Ollama: [
    "Chat from a terminal, with any model that you have.",
    `OLLAMA_HOST=${address} ollama run llama3.2`,
    "Set it for this command only, and not for “ollama serve”. The window of Ollama's desktop app cannot be pointed at hamr.",
  ],
  LibreChat: [
    "Add a custom endpoint to librechat.yaml, with these lines.",
    `baseURL: "${shared}/v1"\nheaders:\n  X-Hamr-User: "{{LIBRECHAT_USER_ID}}"`,
    "The header gives each account its own memory.",
  ],
  SillyTavern: [
    "Choose the API Chat Completion and the source Custom, with this endpoint.",
    `${address}/v1`,
    "To give a character a memory of its own, put [hamr space: NAME] in its system prompt.",
  ],
  Continue: ["Add this to the model in config.yaml.", `apiBase: ${address}`],
  "Claude Code": ["Start it like this.", `ANTHROPIC_BASE_URL=${address} ANTHROPIC_AUTH_TOKEN=any claude`],
  "Any other": [
    "Where a client asks for the address of an OpenAI-compatible server, give it this one.",
    `${address}/v1`,
    "Where it asks for Ollama's or Anthropic's, leave off the /v1.",
  ],
});

/** @param {string} text */
async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    tell("Copied.");
  } catch {
    // A page on plain HTTP has no clipboard, unless it is this machine's.
    getSelection()?.selectAllChildren(document.querySelector(".copy code") ?? document.body);
    tell("The text is selected: copy it from there.");
  }
}

/** @param {import("../main.js").Context} context */
export function Connect({ route: { params }, directory }) {
  /** @type {import("../load.js").Loaded<Api.Status>} */
  const probed = useLoad("status?probe=true", { every: 5000 });
  const upstream = probed.data?.upstream;
  const all = clients(addressOf(directory.current), addressOf({ ...directory.current, user: "default" }));
  const client = Object.hasOwn(all, params.client) ? params.client : "Open WebUI";
  const [what, text, note] = all[client];

  const latest = allScopes(directory).find((scope) => scope.last_turn);
  const before = useRef(latest?.last_turn);
  const arrived = latest && latest.last_turn !== before.current;
  /**
   * @param {string} title
   * @param {string} state
   * @param {import("../view.js").View} body
   */
  const step = (title, state, body) =>
    html`<li class="step ${state}">
      <span class="number" aria-hidden="true">${state.startsWith("done") ? icon("check") : state === "stuck" && icon("warning")}</span>
      <div class="stack"><h2>${title}</h2>${body}</div>
    </li>`;

  return html`${heading("Give your model a memory", "Change one address in your chat client, and your model remembers you across chats, models and months.", undefined, "Connect a client")}
    <ol class="steps card">
      ${
        may.administer &&
        step(
          upstream?.error ? "Start your model server" : "Your model server",
          upstream ? (upstream.error ? "stuck" : "done") : "",
          html`<p class="soft" role="status">
          ${!upstream ? "Looking for it…" : upstream.error ? sentence(upstream.error) : html`This is the upstream, and it answers at <code>${upstream.url}</code>`}
        </p>`,
        )
      }
      ${step(
        "Point your client at hamr",
        arrived ? "done" : "",
        html`<div class="chips" role="group" aria-label="Your client">
            ${Object.keys(all).map((name) => html`<button aria-pressed=${name === client} onClick=${() => adjust({ client: name })}>${name}</button>`)}
          </div>
          <p>${what}</p>
          <div class="copy"><code>${text}</code>${tool("copy", "Copy", () => copy(text))}</div>
          ${note && html`<p class="soft small">${note}</p>`}
          ${directory.caller.key && html`<p class="soft small">Give the client a key of hamr's as its API key.</p>`}`,
      )}
      ${step(
        arrived ? "It works: a turn has arrived" : "Say something about yourself",
        arrived ? "done lit" : "",
        html`<div class="stack" role="status">
          ${!arrived && html`<p class="soft">Try “I live in Porto”, and then ask in a new chat where you live.</p><p class="live waiting">Waiting for a turn</p>`}
          ${latest && lastTurn(latest, directory, Boolean(arrived))}
        </div>`,
      )}
    </ol>
    <p class="soft aside">Years of chats elsewhere? <a href="#/data">Import them</a> from ChatGPT, Claude, Open WebUI and others, and memory is useful from the first day.</p>`;
}

/**
 * @param {ReturnType<typeof allScopes>[number]} scope
 * @param {Api.Users} directory
 * @param {boolean} fresh
 */
function lastTurn(scope, directory, fresh) {
  /** @param {string} hash */
  const there = (hash) => (scope.current ? hash : inspectorOf(scope, hash));
  return html`<p>
      ${fresh ? "It went" : `The last one came ${ago(scope.last_turn ?? "")}, and went`} to${" "}
      ${scope.current ? "this memory." : html`the memory of <b dir="auto">${userName(directory, scope.user)}</b>, in the space <bdi>${scope.space}</bdi>.`}
    </p>
    <p class="row">
      <a class="button ${fresh && "primary"}" href=${there("#/receipts")}>See its receipt</a>
      <a class="button" href=${there("#/about")}>See what hamr knows</a>
    </p>`;
}
