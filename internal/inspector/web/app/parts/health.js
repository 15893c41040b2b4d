// The size of the memory, the jobs that wait, and failures.
import { count, number, sentence } from "../format.js";
import { useLoad } from "../load.js";
import { html } from "../view.js";
import { icon } from "./icons.js";
import { loaded } from "./page.js";

/** What each job and each failure that the status counts means to the owner. */
const meanings = new Map(
  Object.entries({
    embed: "waiting to become searchable by meaning",
    consolidate: "waiting to be read for episodes and facts",
    scrub: "waiting to be wiped from the disk after forgetting",
    recalls: "chats went on without memory, as recall failed or was too slow",
    queries: "recalls went by keywords only, as the embedder failed or was too slow",
    reranks: "recalls went without the reranker",
    late_turns: "turns were stored late",
    lost_turns: "turns could not be stored",
    embeddings: "attempts to embed failed",
    consolidations: "attempts to make episodes and facts failed",
    rules: "rules could not be read or checked",
    hooks: "calls of hooks failed",
  }),
);

/** @param {Record<string, number>} [counts] */
const tallies = (counts = {}) =>
  Object.entries(counts)
    .filter(([, n]) => n > 0)
    .map(([name, n]) => html`<p><b>${number(n)}</b> ${meanings.get(name) ?? name}</p>`);

/**
 * @param {string} name
 * @param {"check" | "clock" | "warning"} state
 * @param {import("../view.js").View} text
 */
const line = (name, state, text) =>
  html`<div class="vital ${state}"><dt>${icon(state)}${name}</dt><dd>${text}</dd></div>`;

export function Health() {
  /** @type {import("../load.js").Loaded<Api.Status>} */
  const load = useLoad("status?probe=true", { every: 5000, live: true });
  return loaded(load, (status) => {
    const { upstream, memory_model: model } = status;
    const [jobs, failures, bypassed] = [tallies(status.jobs), tallies(status.failures), tallies(status.bypassed)];
    return html`<dl class="sizes card">
        ${
          /** @type {const} */ (["messages", "episodes", "facts", "topics", "documents"]).map(
            (kind) =>
              html`<div><dt>${status[kind] === 1 ? kind.slice(0, -1) : kind}</dt><dd>${number(status[kind])}</dd></div>`,
          )
        }
      </dl>
      <dl class="card">
        ${upstream && line("Upstream", upstream.error ? "warning" : "check", upstream.error ? sentence(upstream.error) : html`Answers at <code>${upstream.url}</code>`)}
        ${line("Recall", status.ready ? "check" : "clock", status.notice ? sentence(status.notice) : "Ready")}
        ${line("Jobs", jobs.length ? "clock" : "check", jobs.length ? jobs : "All done")}
        ${status.failures && line("Failures", failures.length ? "warning" : "check", failures.length ? [failures, html`<p class="soft">For all users, since hamr started. Its log says why.</p>`] : "None since hamr started")}
        ${bypassed.length > 0 && line("Bypassed", "warning", [bypassed, html`<p class="soft">Requests to these routes can get no memory.</p>`])}
        ${
          model &&
          line("Memory model", model.state === "off" || model.failed ? "warning" : model.pending ? "clock" : "check", [
            html`<p><bdi>${model.model}</bdi> is ${model.state}. ${model.notice && sentence(model.notice)}</p>
            <p class="soft">${count(model.pending, "memory", "memories")} to refine, ${number(model.failed)} given up.</p>`,
            tallies(model.causes),
          ])
        }
      </dl>`;
  });
}
