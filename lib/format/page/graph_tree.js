// A method's nodes as a tree of modules, and the time of each part. The data comes from
// lib/report/pictures/page_graph.cpp. Nothing here draws.

/**
 * A node, or a set of nodes that can be folded into one box.
 * @typedef {object} Box
 * @property {"node" | "module" | "range" | "input" | "output"} kind
 * @property {string} label
 * @property {number[]} nodes all those under it, in the graph's order
 * @property {Box[]} children
 * @property {?Box} parent
 * @property {?number} partition set if that one partition holds all its nodes
 * @property {string} [module]
 * @property {number[]} [values] of an input or an output
 */

/**
 * @typedef {object} GraphTree
 * @property {object} graph
 * @property {Box} root
 * @property {Box[]} leaves each node's box; none for a node that is not drawn
 * @property {Box[]} ends the method's inputs and outputs
 * @property {number[]} producers each value's node
 * @property {number[][]} members each partition's nodes
 */

/** @param {object} node @returns {?number} */
function partitionOf(node) {
  return node.partitions?.length === 1 ? node.partitions[0] : null;
}

/** @param {object} graph @param {"module" | "range"} kind @param {string} label @param {Box[]} children @param {string} module @returns {Box} */
function boxAround(graph, kind, label, children, module) {
  const nodes = children.flatMap((child) => child.nodes).sort((a, b) => a - b);
  const partition = children.every((child) => child.partition === children[0].partition) ? children[0]?.partition ?? null : null;
  const box = { kind, label, module, nodes, partition, parent: null, children: inRanges(graph, children, module) };
  for (const child of box.children) child.parent = box;
  return box;
}

/** Too many siblings to lay out at once are folded by tens, hundreds or thousands. @param {object} graph @param {Box[]} boxes @param {string} module @returns {Box[]} */
function inRanges(graph, boxes, module) {
  const [MOST_SIBLINGS, MOST_RANGES] = [80, 24];
  boxes.sort((a, b) => a.nodes[0] - b.nodes[0]);
  if (boxes.length <= MOST_SIBLINGS) return boxes;
  const size = 10 ** Math.ceil(Math.log10(boxes.length / MOST_RANGES));
  const name = (box) => (box.kind === "node" ? graph.nodes[box.nodes[0]].name.replace(/^aten_/, "") : box.label);
  return Array.from({ length: Math.ceil(boxes.length / size) }, (_, i) => {
    const part = boxes.slice(i * size, (i + 1) * size);
    return part.length === 1 ? part[0] : boxAround(graph, "range", `${name(part[0])} … ${name(part.at(-1))}`, part, module);
  });
}

/**
 * A module that is called twice, as the ReLU of a ResNet block is, would be one box with a loop through it.
 * So its nodes are cut into the sets that edges join.
 * @param {object} graph @param {number[]} producers @param {number[]} nodes @returns {number[][]}
 */
function connectedSets(graph, producers, nodes) {
  const leaders = new Map(nodes.map((id) => [id, id]));
  const leaderOf = (id) => {
    while (leaders.get(id) !== id) id = leaders.set(id, leaders.get(leaders.get(id))).get(id);
    return id;
  };
  for (const id of nodes) {
    const { inputs, caller } = graph.nodes[id];
    for (const other of [caller, ...inputs.map((value) => producers[value])]) {
      if (leaders.has(other)) leaders.set(leaderOf(id), leaderOf(other));
    }
  }
  return [...groupedBy(nodes, leaderOf).values()];
}

/** @param {object} graph @returns {GraphTree} */
function graphTree(graph) {
  const producers = [];
  graph.nodes.forEach((node, id) => node.outputs.forEach((value) => (producers[value] = id)));
  const members = graph.partitions.map(() => []);
  graph.nodes.forEach((node, id) => members[partitionOf(node)]?.push(id));
  // A backend transposes or dequantizes its weights before the first run. Those nodes would double the picture.
  const computes = members.map((ids) => ids.some((id) => !graph.nodes[id].constant));
  const isDrawn = (node) => !node.constant || !node.partitions?.every((partition) => computes[partition]);

  const folder = (path) => ({ path, nodes: [], folders: new Map() });
  const top = folder("");
  const leaves = [];
  graph.nodes.forEach((node, id) => {
    if (!isDrawn(node)) return;
    leaves[id] = { kind: "node", label: shortOp(node.op), module: node.module, nodes: [id], children: [], parent: null, partition: partitionOf(node) };
    let at = top;
    for (const name of node.module ? node.module.split(".") : []) {
      if (!at.folders.has(name)) at.folders.set(name, folder(at === top ? name : `${at.path}.${name}`));
      at = at.folders.get(name);
    }
    at.nodes.push(id);
  });

  // Dynamic shapes bring a cloud of nodes that compute and check sizes. Those of a module share one box.
  const isAboutSizes = (id) => graph.nodes[id].bookkeeping && !graph.nodes[id].splits;
  const ownBoxes = (ids, module) => {
    const sizes = ids.filter(isAboutSizes).map((id) => leaves[id]);
    if (sizes.length < 2 || sizes.length === ids.length) return ids.map((id) => leaves[id]);
    return [...ids.filter((id) => !isAboutSizes(id)).map((id) => leaves[id]), boxAround(graph, "range", "sizes and checks", sizes, module)];
  };
  const contentsOf = ({ path, nodes, folders }) => [...ownBoxes(nodes, path), ...[...folders.values()].flatMap(boxesOf)];
  const boxesOf = (module) => {
    const calls = module.folders.size ? [contentsOf(module)] : connectedSets(graph, producers, module.nodes).map((ids) => ownBoxes(ids, module.path));
    return calls.map((children) => (children.length === 1 ? children[0] : boxAround(graph, "module", module.path, children, module.path)));
  };
  const root = boxAround(graph, "module", graph.method, contentsOf(top), "");

  const MOST_ENDS = 4;
  const endsOf = (kind, values) =>
    (values.length > MOST_ENDS ? [values] : values.map((value) => [value])).map((some) => {
      const label = some.length > 1 ? `${some.length} ${kind}s` : kind === "input" ? graph.values[some[0]].name ?? kind : kind;
      return { kind, label, values: some, nodes: [], children: [], parent: root, partition: null };
    });
  return { graph, root, leaves, producers, members, ends: [...endsOf("input", graph.inputs), ...endsOf("output", graph.outputs)] };
}

/** @param {Box} box @param {Set<Box>} open @returns {Box[]} */
function shownBoxes(box, open) {
  return box.children.flatMap((child) => (open.has(child) ? shownBoxes(child, open) : [child]));
}

/** Outermost first, without the root. @param {Box} box @returns {Box[]} */
function ancestorsOf(box) {
  return box.parent?.parent ? [...ancestorsOf(box.parent), box.parent] : [];
}

/** Opens modules until there is enough to see, and no box holds most of the model. @param {Box} root @returns {Set<Box>} */
function openAtFirst(root) {
  const [TOO_FEW, ENOUGH, PLENTY] = [5, 8, 32];
  const open = new Set();
  for (;;) {
    const shown = shownBoxes(root, open);
    const folded = shown.filter((box) => box.kind === "module");
    const fit = (boxes) => shown.length + sumOf(boxes, (box) => box.children.length - 1) <= PLENTY;
    const most = folded.filter((box) => box.nodes.length > 0.6 * root.nodes.length);
    const opened = most.length && (fit(most) || shown.length < TOO_FEW) ? most : shown.length < ENOUGH && fit(folded) ? folded : [];
    if (opened.length === 0) return open;
    for (const box of opened) open.add(box);
  }
}

/** The times of one clock, by box and by partition. */
class GraphTimes {
  /** @param {GraphTree} tree @param {{title: string, unit: string, rows: object[]}} clock */
  constructor(tree, { title, unit, rows }) {
    Object.assign(this, { tree, title, unit, whole: sumOf(rows, (row) => row.typical) });
    this.rowsOfNode = [];
    for (const row of rows) for (const id of row.nodes ?? []) (this.rowsOfNode[id] ??= []).push(row);
    const byInstruction = groupedBy(rows, (row) => row.instruction);
    this.rowsOfPartition = tree.graph.partitions.map(({ instruction }) => byInstruction.get(instruction) ?? []);
  }

  /**
   * The rows that time any of the box's nodes. The rest of a delegate call counts for a box that holds its whole
   * partition, unless that is one node with a time of its own.
   * @param {Box} box @returns {?{time: number, rows: object[], isShared: boolean}} null if nothing in it was timed
   */
  of(box) {
    const { graph, leaves, members } = this.tree;
    const inside = new Set(box.nodes);
    const holds = (ids) => ids.every((id) => inside.has(id) || !leaves[id]);
    const rows = new Set(box.nodes.flatMap((id) => this.rowsOfNode[id] ?? []));
    const isShared = [...rows].some((row) => !holds(row.nodes));
    if (box.kind !== "node" || rows.size === 0) {
      for (const partition of new Set(box.nodes.map((id) => partitionOf(graph.nodes[id])))) {
        if (partition !== null && holds(members[partition])) this.rowsOfPartition[partition].forEach((row) => rows.add(row));
      }
    }
    return rows.size ? { time: sumOf([...rows], (row) => row.typical), rows: [...rows], isShared } : null;
  }

  /** @param {number} partition @returns {?{time: number, rows: object[]}} */
  ofPartition(partition) {
    const rows = this.rowsOfPartition[partition];
    return rows.length ? { time: sumOf(rows, (row) => row.typical), rows } : null;
  }
}
