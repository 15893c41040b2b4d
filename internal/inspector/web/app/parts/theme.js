import { Cell, html, useCell } from "../view.js";
import { tool } from "./page.js";

const { dataset } = document.documentElement;
const themes = /** @type {const} */ (["system", "light", "dark"]);
const labels = { system: "Same theme as the system", light: "Light theme", dark: "Dark theme" };

/** Changes whenever the colours may have. */
export const colours = new Cell(0);
const recolour = () => colours.set(colours.value + 1);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", recolour);

/** @param {string} theme */
function choose(theme) {
  dataset.theme = theme;
  recolour();
  try {
    localStorage.setItem("theme", theme);
  } catch {
    // Then it holds until the page is closed.
  }
}

export function ThemeSwitch() {
  useCell(colours);
  const at = Math.max(0, themes.indexOf(/** @type {"system"} */ (dataset.theme)));
  const next = themes[(at + 1) % themes.length];
  return html`
    <div class="themes wide" role="group" aria-label="Theme">
      ${themes.map((theme, i) => tool(theme, labels[theme], () => choose(theme), i === at))}
    </div>
    <div class="narrow">${tool(themes[at], `Change to: ${labels[next]}`, () => choose(next))}</div>`;
}
