// The current user and space: their names, linked identities, and the story mark.
import { may, read, write } from "../api.js";
import { counted, userName } from "../format.js";
import { holding, html, onFields } from "../view.js";
import { ask, tell, tellFailure } from "./dialog.js";
import { button } from "./page.js";
import { allScopes, chooseScope } from "./scope.js";

/** @param {Api.Users} directory */
export function people(directory) {
  const { user } = directory.current;
  const { display_name = "", identities = [] } = directory.users.find(({ name }) => name === user) ?? {};
  const others = directory.users.filter(({ name }) => name !== user);
  /** @param {Record<string, string>} fields */
  const rename = (fields) => write("PATCH", "user", fields).then(() => tell("Name saved."), tellFailure);
  const links = may.change && may.administer;
  return html`${
    may.change &&
    html`<form class="inline" onSubmit=${onFields(rename)}>
      <label class="field grow">Display name<input name="display_name" ref=${holding(display_name)} placeholder=${userName(directory, user)} autocomplete="off" /></label>
      ${button("Save", "submit")}
    </form>`
  }
    <ul class="list card identities" aria-label="Identities">
      <li><code class="grow">${user}</code><small>This user's own identity</small></li>
      ${identities.map((name) => html`<li key=${name}><code class="grow">${name}</code>${links && button("Unlink", () => unlink(name), { look: "plain" })}</li>`)}
    </ul>
    ${
      links &&
      html`<form class="inline" onSubmit=${onFields(({ name }, form) => offerLink(name, directory, form))}>
      <label class="field grow">
        Link another identity to this user
        <input name="name" list="identities" required autocomplete="off" placeholder=${others.length > 0 ? "Choose one, or type its name" : "Its name"} />
      </label>
      <datalist id="identities">${others.map(({ name }) => html`<option value=${name}>${userName(directory, name)}</option>`)}</datalist>
      ${button("Link…", "submit")}
    </form>`
    }`;
}

/**
 * @param {string} typed An identity, or the name that it is shown under.
 * @param {Api.Users} directory
 * @param {HTMLFormElement} form
 */
async function offerLink(typed, directory, form) {
  const shownAs = directory.users.filter(
    ({ name }) => userName(directory, name).toLowerCase() === typed.trim().toLowerCase(),
  );
  const other = directory.users.find(({ name }) => name === typed) ?? (shownAs.length === 1 ? shownAs[0] : undefined);
  const name = other?.name ?? typed;
  const mine = directory.users.find((user) => user.name === directory.current.user);
  const me = userName(directory, directory.current.user);
  try {
    const all = counted((await read("identities", { name, preview: true })).counts);
    ask({
      title: "Link these two?",
      body: html`<p>From now on, chats as <b dir="auto">${userName(directory, name)}</b> use the memory of <b dir="auto">${me}</b>.</p>
        <p>${all ? html`Its <b>${all}</b> move here, space by space. Unlinking later does not move them back.` : other ? "It has no memories to move." : "Nobody has chatted under that name yet."}</p>
        ${other?.display_name && !mine?.display_name && html`<p>Both will be shown as <b dir="auto">${other.display_name}</b>.</p>`}
        <p class="soft">Whoever chats under either identity is given the memories of both, so link only your own.</p>`,
      confirm: "Link",
      act: async () => {
        await write("POST", "identities", { name });
        form.reset();
        tell("Linked.");
      },
    });
  } catch (error) {
    tellFailure(error);
  }
}

/** @param {string} name */
const unlink = (name) =>
  ask({
    title: "Unlink this identity?",
    body: html`<p>Chats as <b dir="auto">${name}</b> will start a memory of their own. All that was said so far stays here.</p>`,
    confirm: "Unlink",
    act: () => write("DELETE", `identities/${encodeURIComponent(name)}`).then(() => tell("Unlinked.")),
  });

/** @param {Api.Users} directory */
export function thisSpace(directory) {
  const story = allScopes(directory).some((scope) => scope.current && scope.story);
  const mark = () =>
    ask({
      title: story ? "No longer a story?" : "Mark this space as a story?",
      body: html`<p>hamr will pick this space's facts again, ${story ? "from your words alone" : "from both speakers' words"}. Those that you corrected or pinned stay.</p>`,
      confirm: story ? "Unmark" : "Mark as a story",
      act: () =>
        write("PATCH", "space", { story: !story }).then(() =>
          tell(story ? "No longer a story." : "This space is now a story."),
        ),
    });
  return html`<ul class="list card identities">
    <li><span class="grow">You are in the space <b dir="auto">${directory.current.space}</b></span>${button("Switch user or space", () => chooseScope(directory))}</li>
    <li>
      <span class="grow"><b>Story</b><small id="story">For role-play and fiction: the model's words count as much as yours.</small></span>
      <button class="switch" role="switch" aria-checked=${story} aria-label="Story" aria-describedby="story" disabled=${!may.change} onClick=${mark} />
    </li>
  </ul>`;
}
