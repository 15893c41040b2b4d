// Runs before the first paint, so that the other theme never flashes.
try {
  document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "system";
} catch {
  // The browser keeps nothing for this site; the system's theme holds.
}
