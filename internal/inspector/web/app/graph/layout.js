// Where the graph's nodes go.
import { forceCollide, forceLink, forceManyBody, forceSimulation, forceX, forceY } from "../../lib/d3-force.js";

/**
 * Lets the graph settle under forces, in slices short enough for the page to stay responsive.
 * The same graph always gets the same positions.
 * @param {Api.Graph} graph
 * @param {number} aspect The width of the drawing over its height.
 * @param {AbortSignal} signal
 */
export async function arrange(graph, aspect, signal) {
  const nodes = graph.nodes.map(({ id, kind }) => ({ id, x: NaN, y: NaN, ...(kind === "self" && { fx: 0, fy: 0 }) }));
  // Nearly everything is linked to the user. In a large graph those links would pull it into one ball.
  const crowded = nodes.length > crowd;
  const links = graph.edges
    .filter(({ from, to }) => !crowded || (from !== "self" && to !== "self"))
    .map(({ from, to }) => ({ source: from, target: to }));
  const linked = new Set(links.flatMap(({ source, target }) => [source, target]));
  /** @param {number} strength */
  const pull = (strength) => (/** @type {{index?: number}} */ node) =>
    crowded || linked.has(nodes[node.index ?? 0].id) ? strength : 2.5 * strength;
  const ticks = crowded ? 160 : 500;
  const simulation = forceSimulation(nodes)
    .stop()
    .velocityDecay(crowded ? 0.4 : 0.12) // with little friction, nodes get past each other and untangle
    .alphaDecay(1 - 0.005 ** (1 / ticks))
    .force(
      "link",
      forceLink(links)
        .id((node) => nodes[node.index ?? 0].id)
        .distance(crowded ? 40 : 80),
    )
    .force(
      "repel",
      forceManyBody()
        .strength(crowded ? -90 : -520)
        .theta(1.2),
    )
    .force("x", forceX().strength(pull(0.07 / aspect)))
    .force("y", forceY().strength(pull(0.07 * aspect)));
  for (let tick = 0, since = performance.now(); tick < ticks; tick++) {
    if (tick === ticks / 2) simulation.force("collide", forceCollide(crowded ? 18 : 34));
    simulation.tick();
    if (performance.now() - since > 25) {
      await new Promise((resume) => setTimeout(resume));
      since = performance.now();
    }
    signal.throwIfAborted();
  }
  return nodes.map(({ x, y }) => ({ x, y }));
}

/** The number of nodes past which a graph is laid out and drawn without the user's own links. */
export const crowd = 120;
