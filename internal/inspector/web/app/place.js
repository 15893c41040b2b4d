// Keeps the reader's place, by scrolling and by focus, in pages that load late and change by themselves.

history.scrollRestoration = "manual";
let [saving, restoring] = [0, 0];

addEventListener("scroll", () => {
  clearTimeout(saving);
  saving = setTimeout(() => history.replaceState({ y: scrollY }, ""), 100);
});
addEventListener("hashchange", () => clearTimeout(saving));
for (const input of ["wheel", "touchstart", "keydown"]) {
  addEventListener(input, () => cancelAnimationFrame(restoring), { passive: true });
}

/** Scrolls to where this step of the history was left, once the page is long enough. */
export function restoreScroll() {
  const [y, until] = [history.state?.y ?? 0, performance.now() + 2000];
  const attempt = () => {
    scrollTo(0, y);
    if (scrollY < y - 1 && performance.now() < until) restoring = requestAnimationFrame(attempt);
  };
  cancelAnimationFrame(restoring);
  attempt();
}

/** @type {EventTarget[]} What last had the focus, and all that was around it. */
let focused = [];
addEventListener("focusin", (event) => {
  focused = event.composedPath();
});

// When that is removed, the focus goes to the nearest that is left, and not to the start of the page.
new MutationObserver(() => {
  const [was] = focused;
  if (document.activeElement !== document.body || !(was instanceof Element) || was.isConnected) return;
  const near = focused.find((node) => node instanceof HTMLElement && node.isConnected && node !== document.body);
  const heir = near instanceof HTMLElement && near !== document.documentElement ? near : document.querySelector("main");
  if (heir && heir.tabIndex < 0) heir.tabIndex = -1;
  heir?.focus({ preventScroll: true });
}).observe(document.body, { childList: true, subtree: true });
