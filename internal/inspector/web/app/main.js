// The frame around every page: navigation, the switch of user and space, and what needs attention.
import { learnRights, reachable, stranger } from "./api.js";
import { arrivals, useLoad } from "./load.js";
import { About } from "./pages/about.js";
import { Connect } from "./pages/connect.js";
import { Conversation } from "./pages/conversation.js";
import { Data } from "./pages/data.js";
import { Documents } from "./pages/documents.js";
import { Graph } from "./pages/graph.js";
import { Notes } from "./pages/notes.js";
import { Receipts } from "./pages/receipts.js";
import { Rules } from "./pages/rules.js";
import { Timeline } from "./pages/timeline.js";
import { Try } from "./pages/try.js";
import { Attention } from "./parts/attention.js";
import { Detail } from "./parts/detail.js";
import { asking, Toast } from "./parts/dialog.js";
import { icon } from "./parts/icons.js";
import { DropAnywhere } from "./parts/import.js";
import { SignIn, signOutLink } from "./parts/key.js";
import { empty, heading, loaded } from "./parts/page.js";
import { scopeButton } from "./parts/scope.js";
import { ThemeSwitch } from "./parts/theme.js";
import { restoreScroll } from "./place.js";
import { route } from "./route.js";
import { h, html, render, useCell, useEffect, useLayoutEffect, useRef } from "./view.js";

/** @typedef {{route: import("./route.js").Route, status: Api.Status, directory: Api.Users}} Context What a page is given. */

/** The address, title, short title and icon of each page in the navigation. */
const pages = /** @type {const} */ ([
  ["about", "About you", "You", "person"],
  ["timeline", "Timeline", "Timeline", "clock"],
  ["notes", "Notes", "Notes", "note"],
  ["rules", "Rules", "Rules", "shield"],
  ["receipts", "Receipts", "Receipts", "receipt"],
  ["try", "Try a question", "Try", "question"],
  ["graph", "Graph", "Graph", "graph"],
  ["data", "Data and health", "Data", "data"],
]);

/** @type {Record<string, (context: Context) => import("./view.js").View>} */
const views = {
  about: About,
  timeline: (context) => h(context.route.id ? Conversation : Timeline, context),
  documents: (context) => h(context.route.id ? Conversation : Documents, context),
  notes: Notes,
  rules: Rules,
  receipts: Receipts,
  try: Try,
  graph: Graph,
  data: Data,
  connect: Connect,
};

const lost = () => html`${heading("No such page")}
  ${empty("question", "This address leads nowhere", html`Start again from <a href="#/">the first page</a>.`)}`;

function App() {
  const place = useCell(route);
  /** @type {import("./load.js").Loaded<Api.Status>} */
  const status = useLoad("status", { every: 4000, live: true });
  /** @type {import("./load.js").Loaded<Api.Users>} */
  const directory = useLoad("users", { every: 2000 });
  const [now, users] = [status.data, directory.data];
  if (users) learnRights(users.caller);
  const size = now && [now.messages, now.facts, now.episodes, now.topics, now.documents, now.notes, now.rules];
  const spaces = users?.users.find((user) => user.name === users.current.user)?.spaces;
  useArrivals(size?.join());
  useArrivals(users && JSON.stringify(spaces ?? []));

  // The first visit stays on its page when a turn arrives, so as to show it.
  const start = useRef("");
  if (size && (!start.current || place.page)) start.current = size.some(Boolean) ? "about" : "connect";
  const page = place.page || start.current;
  const section = page === "documents" ? "timeline" : page;
  const main = useArrivalAt(page === "receipts" ? page : page && `${page}/${place.id}`);
  const ready = {
    ...status,
    error: status.error ?? directory.error,
    data: now && users && { status: now, directory: users },
  };

  return html`
    <button class="skip button" onClick=${() => main.current?.focus()}>Skip to the content</button>
    <header class="side">
      <a class="brand" href="#/"><img src="icon.svg" alt="" width="28" height="28" />hamr</a>
      ${users && scopeButton(users)}
      <nav aria-label="Pages">
        ${pages.map(
          ([address, title, short, symbol]) => html`
            <a href="#/${address}" aria-label=${title} aria-current=${address === section ? "page" : undefined}>
              ${icon(symbol)}<span class="wide">${title}</span><span class="narrow">${short}</span>
            </a>`,
        )}
      </nav>
      <div class="side-end">
        <a href="#/connect" aria-label="Connect a client" aria-current=${page === "connect" ? "page" : undefined}>
          ${icon("plug")}<span class="wide">Connect a client</span>
        </a>
        ${signOutLink()} ${h(ThemeSwitch, {})}
      </div>
    </header>
    <main ref=${main} tabindex="-1" class="page-${section}">
      ${h(Attention, { status: now, directory: users, reachable: useCell(reachable), page })}
      ${loaded({ ...ready, error: ready.data ? undefined : ready.error }, (data) =>
        h(Object.hasOwn(views, page) ? views[page] : lost, { ...data, route: place }),
      )}
    </main>
    ${h(DropAnywhere, {})} ${h(Toast, {})}
    ${place.params.memory && h(Detail, { id: place.params.memory })} ${useCell(asking)}`;
}

/**
 * Tells the pages when a summary of the memory is no longer what it was.
 * @param {string | undefined} summary
 */
function useArrivals(summary) {
  const last = useRef(summary);
  useEffect(() => {
    if (last.current !== undefined && last.current !== summary) arrivals.set(arrivals.value + 1);
    last.current = summary;
  }, [summary]);
}

/**
 * Starts the reader at the top of each new page, or where they left it, as a browser would. Returns the ref for its content.
 * @param {string} place
 */
function useArrivalAt(place) {
  const main = useRef(/** @type {HTMLElement | null} */ (null));
  const last = useRef("");
  useLayoutEffect(() => {
    if (last.current) {
      main.current?.focus({ preventScroll: true });
      restoreScroll();
    }
    last.current = place;
  }, [place]);
  return main;
}

document.querySelector("noscript")?.remove();
const Door = () => h(useCell(stranger) ? SignIn : App, {});
render(h(Door, {}), document.body);
