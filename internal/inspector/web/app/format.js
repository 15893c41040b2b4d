// Numbers, dates and names as the inspector writes them.

/** @param {number} n */
export const number = (n) => n.toLocaleString("en");

/**
 * @param {number} n
 * @param {string} one
 */
export const count = (n, one, many = `${one}s`) => `${number(n)} ${n === 1 ? one : many}`;

/** @param {string[]} items */
export const listed = (items) => new Intl.ListFormat("en-GB").format(items);

/**
 * "2 messages and 1 fact", or "" for none.
 * @param {Api.Counts} [counts]
 */
export const counted = (counts = {}) =>
  listed(
    /** @type {const} */ (["message", "fact", "episode", "topic", "document", "note", "rule"])
      .filter((kind) => counts[kind])
      .map((kind) => count(counts[kind] ?? 0, kind === "document" ? "document section" : kind)),
  );

/** @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/**
 * Makes a sentence of one of the API's messages.
 * @param {string} text
 */
export const sentence = (text) => (text.startsWith("hamr") ? text : capital(text)).replace(/[^.!?]$/u, "$&.");

/** @param {Intl.DateTimeFormatOptions} options */
function dated(options) {
  const format = new Intl.DateTimeFormat(
    navigator.language.startsWith("en-") ? navigator.language.slice(0, 5) : "en-GB",
    options,
  );
  return (/** @type {string} */ time) => format.format(new Date(time));
}

export const day = dated({ dateStyle: "medium" });
export const longDay = dated({ dateStyle: "full" });
export const clock = dated({ timeStyle: "short" });
export const moment = dated({ dateStyle: "medium", timeStyle: "short" });

/** @param {string} time */
export function ago(time) {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  return minutes < 24 * 60 ? `${count(Math.floor(minutes / 60), "hour")} ago` : day(time);
}

/**
 * @param {number} n
 * @param {number} digits
 */
export const signed = (n, digits) => (n < 0 ? "−" : "+") + Math.abs(n).toFixed(digits);

/** @param {string} [name] A speaker's, or a role. */
export const speaker = (name = "user") => (name === "user" ? "You" : name === "assistant" ? "Assistant" : name);

/**
 * @param {Api.Users} directory
 * @param {string} name
 */
export const userName = ({ users }, name) =>
  users.find((user) => user.name === name)?.display_name || (name === "default" ? "Default user" : name);
