import { may, write } from "../api.js";
import { counted, userName } from "../format.js";
import { h, html, onValue, useState } from "../view.js";
import { ask, tell } from "./dialog.js";

/**
 * Asks where conversations or documents are to go, and moves them.
 * @param {string} what Follows "Move" in the title.
 * @param {string[]} conversations
 * @param {Api.Users} directory
 * @param {() => void} after
 */
export const move = (what, conversations, directory, after) =>
  ask({
    title: `Move ${what}`,
    body: h(Destination, { directory }),
    confirm: "Move",
    act: async ({ user, name, space }) => {
      const to = { user: user || name, space };
      const { counts } = await write("POST", "move", { conversations, ...to });
      after();
      tell(`Moved ${counted(counts) || "nothing"} to ${userName(directory, to.user)}, space ${space}.`);
    },
  });

/** @param {{directory: Api.Users}} props */
function Destination({ directory }) {
  const [user, setUser] = useState(directory.current.user);
  const spaces = directory.users.find(({ name }) => name === user)?.spaces ?? [];
  return html`<p class="soft">What was learned from it goes along, and chats here will no longer be given it. You can move it back.</p>
    <label class="field">
      To the user
      <select name="user" value=${user} onChange=${onValue(setUser)}>
        ${directory.users.map(({ name }) => html`<option value=${name}>${userName(directory, name)}</option>`)}
        ${may.nameUsers && html`<option value="">A new user…</option>`}
      </select>
    </label>
    ${!user && html`<label class="field">The new user's name<input name="name" required autocomplete="off" /></label>`}
    <label class="field">
      In the space
      <input name="space" list="spaces" required autofocus autocomplete="off" placeholder="Choose one, or name a new one" />
      <datalist id="spaces">${spaces.map(({ name }) => html`<option value=${name} />`)}</datalist>
    </label>`;
}
