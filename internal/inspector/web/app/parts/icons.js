import { html } from "../view.js";

/**
 * @param {number} x
 * @param {number} y
 * @param {number} r
 */
const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

/** Strokes on a grid of 24. */
const paths = {
  person: `${ring(12, 8, 3.6)}M5 20c.6-3.6 3.3-5.4 7-5.4s6.4 1.8 7 5.4`,
  clock: `${ring(12, 12, 8.5)}M12 7.5V12l3 2`,
  note: "M4.5 4.5h15v10l-5 5h-10zM14.5 19.5v-5h5M8.5 9h7M8.5 12.5h3",
  shield: "M12 3.5l7 2.7v5.3c0 4.3-2.7 7.3-7 9-4.3-1.7-7-4.7-7-9V6.2zM9.2 11.8l2.1 2.1 3.7-3.9",
  receipt: "M6 3.5h12v17l-3-1.8-3 1.8-3-1.8-3 1.8zM9.5 8.5h5M9.5 12.5h5",
  question: `${ring(12, 12, 8.5)}M9.6 9.7a2.4 2.4 0 1 1 3.6 2.1c-.8.5-1.2.9-1.2 1.7M12 16.5v.1`,
  graph: `${ring(6, 7, 2.5)}${ring(18, 6, 2)}${ring(13, 17.5, 3)}M8.5 6.8l7.5-.6M7.4 9.2l3.9 5.7M17.2 8l-3 6.6`,
  data: "M4 4.5h16V9H4zM5.5 9v10.5h13V9M10 13h4",
  plug: "M9 3v4.5M15 3v4.5M6.5 7.5h11V11a5.5 5.5 0 0 1-11 0zM12 16.5V21",
  search: `${ring(10.5, 10.5, 6)}M15 15l5 5`,
  pin: "M8.5 4h7M10 4v5.5L7 14h10l-3-4.5V4M12 14v6.5",
  edit: "M4.5 19.5l1-4.3L16 4.7l3.3 3.3L8.8 18.5zM13.8 7l3.2 3.2",
  forget: "M4.5 7h15M9.5 7V4.5h5V7M6.5 7l.8 12.5h9.4L17.5 7M10.3 11v5M13.7 11v5",
  restore: "M8.5 5L4.5 9l4 4M4.5 9H14a5 5 0 0 1 0 10h-4",
  up: "M4 11h3.5v8.5H4zM7.5 11l4-7c1.7 0 2.4 1.2 2.1 2.7L13 9.5h5.2c1.2 0 2 1 1.7 2.2l-1.4 6.2c-.2 1-1 1.6-2 1.6h-9",
  down: "M4 13h3.5V4.5H4zM7.5 13l4 7c1.7 0 2.4-1.2 2.1-2.7L13 14.5h5.2c1.2 0 2-1 1.7-2.2l-1.4-6.2c-.2-1-1-1.6-2-1.6h-9",
  check: "M5 12.5l4.5 4.5L19 7.5",
  close: "M6 6l12 12M18 6L6 18",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  fit: "M4 9V4h5M20 9V4h-5M4 15v5h5M20 15v5h-5",
  back: "M14.5 6l-6 6 6 6",
  choose: "M8 9.5l4-4 4 4M8 14.5l4 4 4-4",
  move: "M4 12h15M13.5 6.5L19 12l-5.5 5.5",
  leave: "M10 4.5H5v15h5M10 12h10M16 8l4 4-4 4",
  warning: "M12 4l9 15.5H3zM12 10v4.3M12 17v.1",
  import: "M12 15V4M7.5 8.5L12 4l4.5 4.5M4.5 15v4.5h15V15",
  export: "M12 4v11M7.5 10.5L12 15l4.5-4.5M4.5 15v4.5h15V15",
  document: "M6 3.5h8l4 4v13H6zM13.5 3.5V8H18M9 12.5h6M9 16h6",
  copy: "M9 9h11v11H9zM15 5.5V4H4v11h1.5",
  light: `${ring(12, 12, 3.8)}M12 3v1.8M12 19.2V21M3 12h1.8M19.2 12H21M5.6 5.6l1.3 1.3M17.1 17.1l1.3 1.3M5.6 18.4l1.3-1.3M17.1 6.9l1.3-1.3`,
  dark: "M19.5 14.2A8 8 0 1 1 9.8 4.5a7 7 0 0 0 9.7 9.7z",
  system: "M3.5 5h17v11h-17zM9 20h6M12 16v4",
};

/** @typedef {keyof typeof paths} Icon */

/** @param {Icon} name */
export const icon = (name) =>
  html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=${paths[name]} /></svg>`;
