// The graph on a canvas, drawn by Cytoscape.
import cytoscape from "../../lib/cytoscape.js";
import { clip } from "../parts/memory.js";
import { arrange, crowd } from "./layout.js";

/** @typedef {Awaited<ReturnType<typeof draw>>} Drawing */

const fontSize = 12; // on the screen, at any zoom
const batch = 200; // elements that are added in one frame
const closest = 1.5; // that fitting zooms in

/**
 * Draws until the signal ends it.
 * @param {HTMLElement} container
 * @param {Api.Graph} graph
 * @param {(id: string) => void} select Is given "" for a tap on the background.
 * @param {AbortSignal} signal
 */
export async function draw(container, graph, select, signal) {
  const positions = await arrange(graph, Math.sqrt(container.clientWidth / container.clientHeight), signal);
  const crowded = graph.nodes.length > crowd;
  const nodes = graph.nodes.map(({ id, kind, type, name, memories = [] }, i) => {
    const size = kind === "self" ? 30 : Math.min(54, 6 + 9 * Math.sqrt(memories.length));
    return {
      data: { id, type, size, label: clip(name, 26), tint: kind === "self" ? kind : type },
      position: positions[i],
    };
  });
  const edges = graph.edges.map(({ from, to, label }) => ({
    data: { source: from, target: to, label },
    classes: crowded && (from === "self" || to === "self") ? "spoke" : "",
  }));
  const cy = cytoscape({
    container,
    style: style(container, crowded),
    minZoom: 0.05,
    maxZoom: 3,
    autoungrabify: true,
    autounselectify: true,
    boxSelectionEnabled: false,
    textureOnViewport: crowded,
  });
  let timer = 0;
  signal.addEventListener("abort", () => {
    clearTimeout(timer);
    cy.destroy();
  });
  // All at once, a thousand would hold up the page for a second.
  const elements = [...nodes, ...edges.filter((edge) => !edge.classes)];
  fit(cy, positions);
  for (let i = 0; i < elements.length; i += batch) {
    cy.add(elements.slice(i, i + batch));
    await new Promise((resume) => requestAnimationFrame(() => setTimeout(resume)));
    signal.throwIfAborted();
  }
  cy.on("tap", ({ target }) => select(target !== cy && target.isNode() ? target.id() : ""));
  cy.on("mouseover mouseout", "node", ({ type, target }) => {
    container.title = type === "mouseover" ? target.data("label") : "";
    container.style.cursor = container.title && "pointer";
  });
  cy.on("viewport resize", () => {
    clearTimeout(timer);
    timer = setTimeout(label, 120, cy);
  });

  const fitTo = (some = cy.nodes()) =>
    fit(
      cy,
      some
        .not(".hidden")
        .nodes()
        .map((node) => node.position()),
    );
  return {
    fit: () => fitTo(),
    recolour: () => void cy.style(style(container, crowded)),
    /** @param {number} factor */
    zoom: (factor) =>
      cy.zoom({ level: cy.zoom() * factor, renderedPosition: { x: cy.width() / 2, y: cy.height() / 2 } }),
    /**
     * Hides some types, and brings forward a selected node with its neighbours, or else what a search found.
     * @param {string[]} hidden
     * @param {string} [selected]
     * @param {string[]} [found]
     */
    show(hidden, selected, found) {
      const ids = new Set(found);
      const chosen = cy.getElementById(selected ?? "");
      const all = crowded && selected === "self";
      cy.remove(".spoke");
      if (!all)
        cy.add(edges.filter(({ classes, data }) => classes && [data.source, data.target].includes(chosen.id())));
      const near =
        selected && !all ? chosen.closedNeighborhood() : cy.nodes().filter((node) => all || ids.has(node.id()));
      cy.batch(() => {
        cy.edges(".named").removeClass("named");
        cy.elements(".hidden, .faded, .near, .chosen").removeClass("hidden faded near chosen");
        cy.nodes()
          .filter((node) => node.id() !== "self" && hidden.includes(node.data("type")))
          .addClass("hidden");
        if (selected || found) cy.elements().not(near).addClass("faded");
        near.edges().addClass("near");
        if (near.edges().length <= 8) near.edges().addClass("named");
        chosen.addClass("chosen");
      });
      fitTo(near.nodes().not(".hidden").nonempty() ? near.nodes() : undefined);
      label(cy);
    },
  };
}

/**
 * Brings points into view, with room for their labels.
 * @param {cytoscape.Core} cy
 * @param {cytoscape.Position[]} points
 */
function fit(cy, points) {
  /** @param {"x" | "y"} axis */
  const reach = (axis) => {
    const values = points.map((point) => point[axis]);
    const [least, most] = [Math.min(...values), Math.max(...values)];
    return { size: most - least, middle: (least + most) / 2 };
  };
  const [x, y] = [reach("x"), reach("y")];
  const zoom = Math.max(cy.minZoom(), Math.min(closest, (cy.width() - 130) / x.size, (cy.height() - 100) / y.size));
  cy.viewport({ zoom, pan: { x: cy.width() / 2 - zoom * x.middle, y: cy.height() / 2 - zoom * y.middle } });
}

/**
 * Names as many of the nodes in view as fit without touching, below or else above, the weightiest first.
 * @param {cytoscape.Core} cy
 */
function label(cy) {
  /** @type {{x: number, y: number, half: number}[]} */
  const placed = [];
  const [width, height, zoom] = [cy.width(), cy.height(), cy.zoom()];
  /** @param {cytoscape.SingularElementArgument} node */
  const weight = (node) => node.data("size") + (node.hasClass("chosen") || node.id() === "self" ? 100 : 0);
  const candidates = cy
    .nodes()
    .not(".hidden, .faded")
    .sort((a, b) => weight(b) - weight(a))
    .nodes();
  const air = candidates.length > crowd ? 14 : 2;
  const line = fontSize + 2 + 1.5 * air;
  /** @type {Set<string>} */
  const above = new Set();
  const named = candidates.filter((node) => {
    const { x, y: centre } = node.renderedPosition();
    const [radius, half] = [(zoom * node.data("size")) / 2, 0.3 * fontSize * node.data("label").length + air];
    if (x < 0 || x > width || centre < 0 || centre > height) return false;
    const y = [centre + radius, centre - radius - fontSize - 6].find(
      (y) => !placed.some((other) => Math.abs(other.x - x) < other.half + half && Math.abs(other.y - y) < line),
    );
    if (y === undefined) return false;
    if (y < centre) above.add(node.id());
    placed.push({ x, y, half });
    return true;
  });

  cy.batch(() => {
    cy.nodes(".named").not(named).removeClass("named");
    named.union(cy.edges(".named")).data({ font: fontSize / zoom, halo: 2.5 / zoom });
    named.addClass("named").forEach((node) => void node.toggleClass("above", above.has(node.id())));
  });
}

/**
 * The page's own colours, which a canvas cannot inherit.
 * @param {HTMLElement} container
 * @param {boolean} crowded Then it is seen from afar, and needs thicker edges.
 * @returns {cytoscape.StylesheetJson}
 */
function style(container, crowded) {
  const computed = getComputedStyle(container);
  /** @param {string} name */
  const colour = (name) => {
    container.style.color = `var(--${name})`;
    return computed.color;
  };
  const text = {
    label: "data(label)",
    "font-family": computed.fontFamily,
    "font-size": "data(font)",
    "text-outline-width": "data(halo)",
    "text-outline-color": colour("card"),
  };
  return [
    { selector: "core", style: /** @type {cytoscape.Css.Core} */ ({ "active-bg-opacity": 0 }) },
    {
      selector: "node",
      style: { width: "data(size)", height: "data(size)", "background-color": colour("other"), "overlay-opacity": 0 },
    },
    ...["self", "person", "place", "organisation", "thing", "topic"].map((tint) => ({
      selector: `node[tint = "${tint}"]`,
      style: { "background-color": colour(tint) },
    })),
    { selector: 'node[tint = "topic"]', style: { shape: "round-rectangle" } },
    {
      selector: "edge",
      style: {
        width: crowded ? 3 : 1.2,
        "line-color": colour("edge"),
        "curve-style": "haystack",
        "haystack-radius": 0,
        events: "no",
      },
    },
    {
      selector: "node.named",
      style: { ...text, color: colour("ink"), "text-valign": "bottom", "text-margin-y": 3, "z-index": 2 },
    },
    { selector: "node.above", style: { "text-valign": "top", "text-margin-y": -3 } },
    { selector: ".hidden", style: { display: "none" } },
    { selector: ".faded", style: { "background-opacity": 0.16, "line-opacity": 0.2 } },
    { selector: "edge.near", style: { width: 1.4, "line-color": colour("border") } },
    { selector: "edge.named[font]", style: { ...text, color: colour("soft"), "text-rotation": "autorotate" } },
    { selector: ".chosen", style: { "border-width": 3, "border-color": colour("ink") } },
  ];
}
