// Try a question: what a new chat would be given.
import { useLoad } from "../load.js";
import { explanation } from "../parts/explanation.js";
import { button, heading, loaded } from "../parts/page.js";
import { go, link } from "../route.js";
import { h, holding, html, onFields, useState } from "../view.js";

const examples = [
  "What do you know about me?",
  "Where do I live?",
  "Plan dinner for me",
  "What did we talk about last week?",
];

/** @param {import("../main.js").Context} context */
export function Try({ route: { params } }) {
  const [asked, setAsked] = useState(0);
  const question = params.q?.trim() ?? "";
  /** @param {Record<string, string>} fields */
  const submit = ({ q }) => (q.trim() === question ? setAsked(asked + 1) : go(link("try", "", { q: q.trim() })));
  return html`${heading("Try a question", "See what a new chat would be given. Nothing is stored, and no model is asked.")}
    <form class="question" onSubmit=${onFields(submit)}>
      <input name="q" ref=${holding(question)} aria-label="Your question" placeholder="Ask as you would in a chat" required autocomplete="off" dir="auto" />
      ${button("Recall", "submit", { look: "primary" })}
    </form>
    ${
      question
        ? h(Recalled, { key: asked, question })
        : html`<p class="row examples"><span class="soft">For example:</span>${examples.map((q) => html`<a class="button" href=${link("try", "", { q })}>${q}</a>`)}</p>`
    }`;
}

/** @param {{question: string}} props */
function Recalled({ question }) {
  /** @type {import("../load.js").Loaded<Api.Recalled>} */
  const load = useLoad("recall", { body: { query: question, explain: true, limit: 20 } });
  return loaded(load, ({ explanation: why, block, results }) =>
    explanation({
      why,
      block,
      title: "The block that it would get",
      silence:
        results.length > 0
          ? "Nothing would be added: no memory bears on this closely enough."
          : "Nothing would be added: no memory matches at all.",
      memories: Object.fromEntries(results.map((m) => [m.id, m])),
    }),
  );
}
