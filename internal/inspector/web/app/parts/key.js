// Signing in with a key, and out again.
import { heldKey, hold, home, open, stranger } from "../api.js";
import { useAction } from "../load.js";
import { html, onFields } from "../view.js";
import { icon } from "./icons.js";
import { button, failure } from "./page.js";

/** @param {Record<string, string>} fields */
async function signIn({ key }) {
  if (!/^hamr_\w+$/.test(key.trim())) throw new Error("that is not a key of hamr's, which starts with hamr_");
  hold(key.trim());
  try {
    await open("users");
    stranger.set(false);
  } catch (error) {
    // The key is good, and this address is of a memory that it cannot open.
    if (error instanceof Error && error.cause === 403 && location.pathname !== new URL(home).pathname) {
      return location.assign(home);
    }
    hold("");
    throw error;
  }
}

export function SignIn() {
  const { busy, error, run } = useAction();
  document.title = "Sign in · hamr";
  return html`<main class="sign-in">
    <form class="card stack" onSubmit=${onFields((fields) => run(() => signIn(fields)))}>
      <span class="brand"><img src="icon.svg" alt="" width="28" height="28" />hamr</span>
      <h1>Sign in</h1>
      <p class="soft">This memory needs a key. This tab keeps it until you close it or sign out.</p>
      <label class="field">
        Key<input name="key" type="password" required autofocus autocomplete="current-password" placeholder="hamr_…" />
      </label>
      ${failure(error)} ${button("Sign in", "submit", { look: "primary", busy })}
      <p class="soft small">No key yet? Whoever runs hamr makes one with <code>hamr keys create NAME</code></p>
    </form>
  </main>`;
}

/** @param {Event} event */
function signOut(event) {
  event.preventDefault();
  hold("");
  location.replace(home);
}

export const signOutLink = () =>
  heldKey() &&
  html`<a href=${home} aria-label="Sign out" onClick=${signOut}>${icon("leave")}<span class="wide">Sign out</span></a>`;
