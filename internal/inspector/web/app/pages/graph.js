// Graph: entities and topics, as a drawing and as a list.
import { cause, query } from "../api.js";
import { capital, count, number } from "../format.js";
import { useLoad, usePages } from "../load.js";
import { memoryItem } from "../parts/memory.js";
import { backLink, empty, failure, heading, loaded, searchField, showMore, tool } from "../parts/page.js";
import { colours } from "../parts/theme.js";
import { adjust, go, here } from "../route.js";
import { h, html, useCell, useEffect, useMemo, useRef, useState } from "../view.js";

/** @import { Drawing } from "../graph/drawing.js" */

const typeNames = new Map(
  Object.entries({
    person: "People",
    place: "Places",
    organisation: "Organisations",
    thing: "Things",
    topic: "Topics",
  }),
);

/**
 * The name of a node's colour. Types that the owner's ontology adds share one.
 * @param {string} [type]
 */
const tint = (type = "") => (typeNames.has(type) ? type : "other");

/** @param {Api.Vertex} node */
const dot = (node) => html`<i class="dot ${node.kind === "self" ? "self" : tint(node.type)}" />`;

/** @param {import("../main.js").Context} context */
export function Graph({ route: { params } }) {
  /** @type {import("../load.js").Loaded<Api.Graph>} */
  const load = useLoad("graph");
  return html`${heading("Graph", "The people, places and things in your facts, and the topics that you return to.")}
    ${loaded(load, (graph) =>
      graph.nodes.length > 0
        ? h(Explorer, { graph, params })
        : empty(
            "graph",
            "Nothing to draw yet",
            "Name someone or something in a chat, as in “My sister Odile lives in Lyon”, and they appear here.",
          ),
    )}`;
}

/** @param {{graph: Api.Graph, params: Record<string, string>}} props */
function Explorer({ graph, params: { q = "", node = "", without = "" } }) {
  const [shown, setShown] = useState(60);
  const hidden = without.split(",");
  const others = graph.nodes.filter((n) => n.kind !== "self");
  const types = [...new Set([...typeNames.keys(), ...others.map((n) => n.type ?? "")])];
  /** @param {string} text */
  const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const matches = others.filter(
    (n) => !hidden.includes(n.type ?? "") && fold([n.name, ...(n.aliases ?? [])].join(" ")).includes(fold(q)),
  );
  const selected = graph.nodes.find((n) => n.id === node);
  /** @param {string} type */
  const chip = (type) => {
    const n = others.filter((other) => other.type === type).length;
    const toggled = hidden.includes(type) ? hidden.filter((other) => other !== type) : [...hidden, type];
    return (
      n > 0 &&
      html`<button aria-pressed=${!hidden.includes(type)} onClick=${() => adjust({ without: toggled.filter(Boolean).join() })}>
        <i class="dot ${tint(type)}" />${typeNames.get(type) ?? capital(type)} <small>${number(n)}</small>
      </button>`
    );
  };
  const panel = useRef(/** @type {HTMLElement | null} */ (null));
  useEffect(() => {
    panel.current?.scrollTo(0, 0);
    if (document.activeElement === document.body) panel.current?.focus({ preventScroll: true }); // the link that had it is gone
  }, [node]);
  return html`<div class="filters">
      ${searchField("Find a name", q, (q) => adjust({ q, node: "" }))}
      <div class="chips types" role="group" aria-label="Types shown">${types.map(chip)}</div>
    </div>
    <div class="explorer card">
      ${h(Canvas, { graph, without, selected: selected?.id, found: q ? matches.map((n) => n.id).join("\n") : undefined })}
      <aside ref=${panel} tabindex="-1" aria-label="The graph as a list">
        ${
          selected
            ? h(Selected, { key: node, graph, node: selected })
            : html`<p class="label" role="status">${q ? count(matches.length, "match", "matches") : "Most mentioned first"}</p>
              <ul class="list nodes">${matches.slice(0, shown).map((n) => nodeLink(n, n.aliases?.find((alias) => alias !== n.name) ?? n.type))}</ul>
              ${matches.length > shown && showMore({ more: () => setShown(shown + 200) })}`
        }
      </aside>
    </div>`;
}

/**
 * @param {Api.Vertex} node
 * @param {string} [note]
 */
const nodeLink = (node, note) =>
  html`<li key=${node.id}><a href=${here({ node: node.id })}>${dot(node)}<bdi>${node.name}</bdi><small dir="auto">${note}</small></a></li>`;

/** @param {{graph: Api.Graph, node: Api.Vertex}} props */
function Selected({ graph, node }) {
  const [shown, setShown] = useState(8);
  const nodes = useMemo(() => new Map(graph.nodes.map((n) => [n.id, n])), [graph]);
  const neighbours = graph.edges.flatMap(({ from, to, label }) => {
    const other = from === node.id ? nodes.get(to) : to === node.id && nodes.get(from);
    return other ? [nodeLink(other, label)] : [];
  });
  const ids = node.memories ?? [];
  return html`${backLink(here({ node: "" }), "All")}
    <h2 dir="auto">${node.name}</h2>
    <p class="meta">${dot(node)}${[capital(node.type ?? ""), ...(node.aliases ?? [])].map((word) => html`<bdi>${word}</bdi>`)}</p>
    ${neighbours.length > 0 && html`<h3 class="label">Linked to</h3><ul class="list nodes">${neighbours.slice(0, shown)}</ul>`}
    ${neighbours.length > shown && showMore({ more: () => setShown(shown + 200) })}
    ${
      ids.length > 0 &&
      html`<h3 class="label">${count(ids.length, node.kind === "topic" ? "episode" : "fact")}</h3>${h(Memories, { ids: ids.slice(-1000) })}`
    }`;
}

/** @param {{ids: string[]}} props */
function Memories({ ids }) {
  /** @type {import("../load.js").Paged<Api.Found>} */
  const found = usePages(query("search", { ids: ids.join(), limit: 20 }));
  return html`${loaded(found, (pages) => html`<ul class="list">${pages.flatMap((page) => page.memories).map((m) => memoryItem(m))}</ul>`)}${showMore(found)}`;
}

/** @param {{graph: Api.Graph, without: string, selected?: string, found?: string}} props */
function Canvas({ graph, without, selected, found }) {
  const container = useRef(/** @type {HTMLDivElement | null} */ (null));
  const [drawing, setDrawing] = useState(/** @type {Drawing | undefined} */ (undefined));
  const [error, setError] = useState("");
  const shape = useMemo(() => JSON.stringify(graph), [graph]); // an edit elsewhere must not move it

  useEffect(() => {
    const abort = new AbortController();
    setDrawing(undefined);
    import("../graph/drawing.js") // its libraries are most of the inspector's size
      .then(
        ({ draw }) => container.current && draw(container.current, graph, (node) => go(here({ node })), abort.signal),
      )
      .then((made) => setDrawing(made ?? undefined))
      .catch((failed) => abort.signal.aborted || setError(`the graph cannot be drawn: ${cause(failed)}`));
    return () => abort.abort();
  }, [shape]);
  useEffect(() => drawing?.recolour(), [useCell(colours)]);
  useEffect(() => drawing?.show(without.split(","), selected, found?.split("\n")), [drawing, without, selected, found]);

  return html`<div class="canvas" aria-busy=${!drawing}>
    <div ref=${container} role="img" aria-label="A drawing of the graph. The list beside it has the same." />
    ${
      drawing
        ? html`<div class="zoom card">
          ${tool("plus", "Zoom in", () => drawing.zoom(1.6))}${tool("minus", "Zoom out", () => drawing.zoom(1 / 1.6))}${tool("fit", "Show all", () => drawing.fit())}
        </div>`
        : html`<div class="arranging">${failure(error) || html`<p class="live waiting">Arranging ${count(graph.nodes.length, "name")}</p>`}</div>`
    }
  </div>`;
}
