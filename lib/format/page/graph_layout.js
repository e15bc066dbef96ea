// Where the boxes of a graph go. dagre does the layout; this file decides what it is given.

/** @typedef {{x: number, y: number, width: number, height: number}} Place its top left corner and its size */
/** @typedef {{from: Box, to: Box, isCall: boolean, points?: {x: number, y: number}[]}} Edge */
/** @typedef {{box: Box, partition: ?number}} Outline around an open box, or around one partition's boxes in it */

/** One edge for each pair of shown boxes that a value passes between. @param {GraphTree} tree @param {Box[]} shown @returns {Edge[]} */
function edgesAmong({ graph, producers, ends }, shown) {
  const boxOfNode = [];
  for (const box of shown) for (const id of box.nodes) boxOfNode[id] = box;
  const inputs = new Map(ends.filter((end) => end.kind === "input").flatMap((end) => end.values.map((value) => [value, end])));
  const sourceOf = (value) => boxOfNode[producers[value]] ?? inputs.get(value);
  const targets = new Map([...shown, ...ends].map((box) => [box, new Map()]));
  const add = (from, to, isCall = false) => {
    if (from && from !== to && !targets.get(from).has(to)) targets.get(from).set(to, { from, to, isCall });
  };
  boxOfNode.forEach((box, id) => {
    const { inputs: read, caller } = graph.nodes[id];
    for (const value of read) add(sourceOf(value), box);
    const startsBody = caller !== undefined && !read.some((value) => graph.nodes[producers[value]]?.caller === caller);
    if (startsBody) add(boxOfNode[caller], box, true);
  });
  for (const end of ends) if (end.kind === "output") for (const value of end.values) add(sourceOf(value), end);
  return [...targets.values()].flatMap((edges) => [...edges.values()]);
}

/**
 * dagre's time grows with the rows that edges cross, and a mask that feeds 100 layers crosses 5,000. So it gets
 * each box's shortest edge in and out, and then the others from the shortest up, to a limit.
 * @param {Box[]} boxes @param {Edge[]} edges @returns {Set<Edge>}
 */
function edgesToRoute(boxes, edges) {
  const MOST_ROWS_CROSSED = 300;
  const position = (box) => (box.kind === "input" ? -1 : box.nodes[0] ?? Number.MAX_SAFE_INTEGER);
  const into = groupedBy(edges, (edge) => edge.to);
  const rows = new Map();
  for (const box of [...boxes].sort((a, b) => position(a) - position(b))) {
    rows.set(box, largest((into.get(box) ?? []).map((edge) => (rows.get(edge.from) ?? -1) + 1)));
  }
  const length = (edge) => Math.abs(rows.get(edge.to) - rows.get(edge.from)) || 1;
  const [left, entered, routed] = [new Set(), new Set(), new Set()];
  let crossed = 0;
  for (const edge of [...edges].sort((a, b) => length(a) - length(b))) {
    const isNeeded = !left.has(edge.from) || !entered.has(edge.to);
    if (!isNeeded && (crossed += length(edge)) > MOST_ROWS_CROSSED) continue;
    left.add(edge.from);
    entered.add(edge.to);
    routed.add(edge);
  }
  return routed;
}

/**
 * Modules and partitions overlap, and dagre can only nest. So a partition is outlined once in each open module
 * that has some of it, unless the module lies wholly inside it.
 * @param {GraphTree} tree @param {Set<Box>} open @param {(box: Box) => {width: number, height: number}} sizeOf
 * @returns {{width: number, height: number, boxes: Map<Box, Place>, outlines: Map<Outline, Place>, edges: Edge[]}}
 *   outer outlines come first, and an edge that was not routed has no points
 */
function layOutGraph(tree, open, sizeOf) {
  const layout = new dagre.graphlib.Graph({ compound: true }).setGraph({ nodesep: 18, edgesep: 14, ranksep: 38, marginx: 16, marginy: 16 });
  const ids = new Map();
  const add = (item, size, outline) => {
    ids.set(item, `n${ids.size}`);
    layout.setNode(ids.get(item), size);
    if (outline) layout.setParent(ids.get(item), ids.get(outline));
    return item;
  };
  const outlines = [];
  const addOutline = (outline, outer) => (outlines.push(outline), add(outline, {}, outer));
  const addContents = (box, outline, isInPartition) => {
    const partitions = new Map();
    for (const child of box.children) {
      const { partition } = child;
      if (partition !== null && !isInPartition && !partitions.has(partition)) partitions.set(partition, addOutline({ box, partition }, outline));
      const outer = partitions.get(partition) ?? outline;
      if (open.has(child)) addContents(child, addOutline({ box: child, partition: null }, outer), partition !== null);
      else add(child, sizeOf(child), outer);
    }
  };
  for (const end of tree.ends) add(end, sizeOf(end), null);
  addContents(tree.root, null, false);

  const shown = shownBoxes(tree.root, open);
  const boxes = [...tree.ends.filter((end) => end.kind === "input"), ...shown, ...tree.ends.filter((end) => end.kind === "output")];
  const edges = edgesAmong(tree, shown);
  const routed = edgesToRoute(boxes, edges);
  for (const { from, to } of routed) layout.setEdge(ids.get(from), ids.get(to), {});
  dagre.layout(layout);

  for (const edge of routed) edge.points = layout.edge(ids.get(edge.from), ids.get(edge.to)).points;
  const placed = (item) => {
    const { x, y, width, height } = layout.node(ids.get(item));
    return [item, { x: x - width / 2, y: y - height / 2, width, height }];
  };
  const { width, height } = layout.graph();
  return { width, height, boxes: new Map(boxes.map(placed)), outlines: new Map(outlines.map(placed)), edges };
}

/** An SVG path through the points, with its corners rounded. @param {{x: number, y: number}[]} points @returns {string} */
function curveThrough(points) {
  const at = ({ x, y }) => `${x.toFixed(1)} ${y.toFixed(1)}`;
  const middle = (a, b) => ({ x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 });
  const corners = points.slice(1, -1).map((point, i) => `L${at(middle(points[i], point))}Q${at(point)} ${at(middle(point, points[i + 2]))}`);
  return `M${at(points[0])}${corners.join("")}L${at(points.at(-1))}`;
}
