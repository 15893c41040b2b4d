// The switch of user and space.
import { inspectorOf, may } from "../api.js";
import { ago, count, userName } from "../format.js";
import { link, route } from "../route.js";
import { h, html, useState } from "../view.js";
import { asking, Dialog } from "./dialog.js";
import { icon } from "./icons.js";
import { badge, searchField } from "./page.js";

/** @param {string} name */
const avatar = (name) => html`<span class="avatar" aria-hidden="true">${[...name][0]?.toUpperCase()}</span>`;

/** @param {Api.Users} directory */
export function scopeButton(directory) {
  const name = userName(directory, directory.current.user);
  return html`<button class="scope" title="Switch user or space" onClick=${() => chooseScope(directory)}>
    ${avatar(name)}
    <span><b dir="auto">${name}</b><small>Space: <bdi>${directory.current.space}</bdi></small>${!may.change && html`<small>Read-only</small>`}</span>
    ${icon("choose")}
  </button>`;
}

/** @param {Api.Users} directory */
export const chooseScope = (directory) => asking.set(h(Scopes, { directory }));

/**
 * Every space of every user, the one last chatted in first.
 * @param {Api.Users} directory
 */
export const allScopes = ({ users, current }) =>
  users
    .flatMap((user) =>
      user.spaces.map((space) => ({
        ...space,
        user: user.name,
        space: space.name,
        current: user.name === current.user && space.name === current.space,
      })),
    )
    .sort((a, b) => Date.parse(b.last_turn ?? "0") - Date.parse(a.last_turn ?? "0"));

/** @param {{directory: Api.Users}} props */
function Scopes({ directory }) {
  const [words, setWords] = useState("");
  const all = allScopes(directory);
  const shown = all.filter((scope) =>
    `${userName(directory, scope.user)} ${scope.user} ${scope.space}`.toLowerCase().includes(words.toLowerCase()),
  );
  const people = [...new Set(shown.map((scope) => scope.user))];
  return h(
    Dialog,
    { title: "Whose memory?" },
    html`<p class="soft">Each user has a separate memory in each space. A space that starts with @ is shared by its members.</p>
      ${all.length > 8 && searchField("Find a user or a space", words, setWords)}
      ${all.length === 0 && html`<p>Nobody has chatted yet. Users and spaces appear here with their first message.</p>`}
      ${all.length > 0 && shown.length === 0 && html`<p>No user or space has that name.</p>`}
      ${people.slice(0, 50).map((user) => {
        const name = userName(directory, user);
        return html`<section class="scopes">
          <h3>${avatar(name)}<bdi>${name}</bdi>${name !== user && user !== "default" && html`<small>${user}</small>`}</h3>
          ${shown.filter((scope) => scope.user === user).map(scopeLink)}
        </section>`;
      })}
      ${people.length > 50 && html`<p class="soft">Search to find the other ${count(people.length - 50, "user")}.</p>`}`,
  );
}

/** @param {ReturnType<typeof allScopes>[number]} scope */
function scopeLink(scope) {
  const href = inspectorOf(scope, link(route.value.page));
  return html`<a href=${href} aria-current=${scope.current} onClick=${() => scope.current && asking.set(null)}>
    <bdi>${scope.space}</bdi>${scope.story && badge("Story")}${scope.right && badge(`Shared: may ${scope.right}`)}
    <small>
      ${count(scope.messages, "message")}${scope.last_turn && ` · ${ago(scope.last_turn)}`}
      ${!href && " · a browser cannot open this name; use the command line"}
    </small>
    ${scope.current && icon("check")}
  </a>`;
}
