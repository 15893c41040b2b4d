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
  const ticks = 160;
  const simulation = forceSimulation(nodes)
    .stop()
    .alphaDecay(1 - 0.005 ** (1 / ticks))
    .force(
      "link",
      forceLink(links)
        .id((node) => nodes[node.index ?? 0].id)
        .distance(crowded ? 40 : 90),
    )
    .force(
      "repel",
      forceManyBody()
        .strength(crowded ? -90 : -320)
        .theta(1.2),
    )
    .force("collide", forceCollide(crowded ? 18 : 36))
    .force("x", forceX().strength(0.07 / aspect))
    .force("y", forceY().strength(0.07 * aspect));
  for (let tick = 0, since = performance.now(); tick < ticks; tick++) {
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
