// What the owner must not miss, at the top of every page.
import { inspectorOf, may } from "../api.js";
import { sentence, userName } from "../format.js";
import { link } from "../route.js";
import { html, useRef, useState } from "../view.js";
import { icon } from "./icons.js";
import { tool } from "./page.js";
import { allScopes } from "./scope.js";

/**
 * Sets the settings that a message names as code.
 * @param {string} text
 */
const withCode = (text) =>
  text
    .split(/(--[a-z][a-z-]+|\b[A-Z_]{12,}(?:=\w+)?|X-Hamr-User: \S+)/)
    .map((part, i) => (i % 2 ? html`<code>${part}</code>` : part));

/**
 * One piece of the status's advice, which has the trouble before a semicolon and its cure after.
 * @param {string} text
 * @param {() => void} [hide]
 */
export function advice(text, hide) {
  const [trouble, ...cure] = text.split("; ");
  return html`<div class="notice warn">
    ${icon("warning")}
    <p><b>${withCode(sentence(trouble))}</b> ${cure.length > 0 && withCode(sentence(cure.join("; ")))}</p>
    ${hide && tool("close", "Hide until the next visit", hide)}
  </div>`;
}

const unlocked =
  "there are several users, and anyone on a trusted machine can read all their memories here; " +
  "give each a key with “hamr keys create NAME”, and start hamr with --lock";

/** @param {{status?: Api.Status, directory?: Api.Users, reachable: boolean, page: string}} props */
export function Attention({ status, directory, reachable, page }) {
  const [hidden, setHidden] = useState(/** @type {string[]} */ ([]));
  const opened = useRef(/** @type {{turn?: string} | undefined} */ (undefined));
  if (!status || !directory) return null;

  // With Open WebUI, every turn goes to an account's memory, and the one at /hamr/ stays empty.
  const latest = allScopes(directory).find((scope) => scope.messages > 0);
  opened.current ??= { turn: latest?.last_turn };
  const fresh = latest?.last_turn !== opened.current.turn;
  const vacant = status.messages + status.facts + status.documents === 0;
  const elsewhere =
    latest && !latest.current && (fresh ? page === "receipts" || (vacant && page !== "connect") : vacant);
  const troubles = [...(status.advice ?? [])];
  if (status.failures?.lost_turns) troubles.push("some turns could not be stored; hamr's log says why");
  if (status.backup?.error) troubles.push(`the last backup failed: ${status.backup.error}`);
  if (may.administer && !directory.caller.locked && directory.users.length > 1) troubles.push(unlocked);
  /** @param {string} text */
  const hide = (text) => () => setHidden([...hidden, text]);

  return html`<div class="attention" aria-live="polite">
    ${
      !reachable &&
      html`<div class="notice bad">
      ${icon("warning")}
      <p><b>hamr is not answering.</b> Start it with <code>hamr serve</code>, and this page will carry on by itself.</p>
    </div>`
    }
    ${troubles.map((text) => (page === "data" ? advice(text) : !hidden.includes(text) && advice(text, hide(text))))}
    ${
      elsewhere &&
      !hidden.includes("elsewhere") &&
      html`<div class="notice">
      ${icon("person")}
      <p>
        ${vacant ? "This memory is empty. The latest chats are in another: " : "The latest turn went to another memory: "}
        <a href=${inspectorOf(latest, page === "connect" ? "#/" : link(page))}><bdi>${userName(directory, latest.user)}</bdi>, space <bdi>${latest.space}</bdi></a>.
      </p>
      ${tool("close", "Hide until the next visit", hide("elsewhere"))}
    </div>`
    }
  </div>`;
}
