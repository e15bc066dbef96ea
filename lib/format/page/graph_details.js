// What the graph says in words about a node, a module or a partition. People count partitions from 1.

/** "2–5, 9" @param {number[]} partitions in order @returns {string} */
function partitionNumbers(partitions) {
  const runs = [];
  for (const number of partitions.map((partition) => partition + 1)) {
    if (runs.at(-1)?.[1] === number - 1) runs.at(-1)[1] = number;
    else runs.push([number, number]);
  }
  return firstFew(runs.map(([first, last]) => (first === last ? `${first}` : `${first}–${last}`)), 4);
}

/** The operator as its author called it. @param {object} node @returns {string} */
function authorsOp(node) {
  return node.original_op ?? shortOp(node.op);
}

/** The nodes among `ids` that split partitions, by operator, the commonest first. @param {object} graph @param {number[]} ids @returns {[string, number[]][]} */
function splittersAmong(graph, ids) {
  const splitters = ids.filter((id) => graph.nodes[id].splits);
  return [...groupedBy(splitters, (id) => authorsOp(graph.nodes[id]))].sort((a, b) => b[1].length - a[1].length);
}

/** In order. @param {object} graph @param {Box} box @returns {number[]} */
function partitionsIn(graph, box) {
  return [...new Set(box.nodes.flatMap((id) => graph.nodes[id].partitions ?? []))].sort((a, b) => a - b);
}

/** "partitions 2–5", or nothing outside the delegates. @param {object} graph @param {Box} box @returns {string} */
function partitionsText(graph, box) {
  const partitions = partitionsIn(graph, box);
  return partitions.length ? `partition${partitions.length > 1 ? "s" : ""} ${partitionNumbers(partitions)}` : "";
}

/** @param {object} graph @param {object} node @returns {string} */
function placementText(graph, node) {
  if (node.undecided) return "inside a delegate or outside: these files do not tell, and the .pte would";
  if (node.no_instruction) return "no kernel of its own: it is a view or control flow, or was fused away";
  if (!node.partitions) return "a kernel outside the delegates";
  return `${graph.partitions[node.partitions[0]].backend}, ${node.partitions.length > 1 ? "one or more of partitions" : "partition"} ${partitionNumbers(node.partitions)}`;
}

/** @param {object} graph @param {number[]} values @returns {HTMLElement | false} */
function valueList(graph, values) {
  const MOST = 8;
  const item = ({ type, name, constant }) =>
    html("li", {}, [type || "not a tensor", (name || constant) && html("span", { class: "quiet" }, [" ", ...breakable(name ?? "from weights")])]);
  const more = values.length > MOST && html("li", { class: "quiet" }, [`and ${values.length - MOST} more`]);
  return values.length > 0 && html("ul", { class: "values" }, [...values.slice(0, MOST).map((value) => item(graph.values[value])), more]);
}

/** The activations that enter a set of nodes, and those that leave it. @param {GraphTree} tree @param {number[]} ids @returns {[string, Child][]} */
function boundaryEntries({ graph, producers }, ids) {
  const inside = new Set(ids);
  const readBy = (isInside) => graph.nodes.flatMap((node, id) => (inside.has(id) === isInside ? node.inputs : []));
  // A branch has values of its own for its operands, which the node that runs it has read already.
  const operands = new Set(ids.flatMap((id) => (inside.has(graph.nodes[id].caller) ? graph.nodes[id].inputs : [])));
  const entering = readBy(true).filter((value) => !inside.has(producers[value]) && !graph.values[value].constant && !operands.has(value));
  const leaving = [...readBy(false), ...graph.outputs].filter((value) => inside.has(producers[value]));
  return [["inputs", valueList(graph, [...new Set(entering)])], ["outputs", valueList(graph, [...new Set(leaving)])]];
}

/** One entry for each clock that timed it. @param {GraphTimes[]} clocks @param {(times: GraphTimes) => ?object} timedBy @returns {[string, Child][]} */
function timeEntries(clocks, timedBy) {
  const entries = clocks.flatMap((times) => {
    const timed = timedBy(times);
    if (!timed) return [];
    const remarks = [
      timed.isShared && "shared with other nodes that the same kernel runs",
      timed.rows.some((row) => row.estimated) && "the backend's estimate",
      timed.rows.some((row) => row.nodes && row.link === "inferred") && "matched to kernels by their order or names",
    ].filter(Boolean);
    const text = `${figure(timed.time, times.unit)}, ${percent(timed.time / times.whole) || "0%"}`;
    return [[clocks.length > 1 ? times.title : "time", html("span", {}, [html("b", {}, [text]), ...remarks.map((remark) => html("div", { class: "quiet" }, [remark]))])]];
  });
  return entries.length || !clocks.length ? entries : [["time", "no event times it alone"]];
}

/** @param {GraphTree} tree @param {Box} box @param {GraphTimes[]} clocks @param {object[]} stacks @returns {Child[]} */
function boxDetails(tree, box, clocks, stacks) {
  const { graph } = tree;
  if (box.values) return [html("h3", {}, [box.label]), detailList([[box.kind, valueList(graph, box.values)]])];
  const times = timeEntries(clocks, (clock) => clock.of(box));
  const className = graph.classes.find(([module]) => module === box.module)?.[1].split(".").pop();
  if (box.kind !== "node") {
    const hidden = box.parent ? 0 : graph.nodes.length - box.nodes.length;
    const outside = box.nodes.filter((id) => ["partitions", "undecided", "no_instruction"].every((key) => !graph.nodes[id][key]));
    return [
      html("h3", {}, breakable(box.label)),
      detailList([
        ["class", box.kind === "module" && className],
        ...times,
        ["nodes", box.nodes.length.toLocaleString("en") + (hidden ? `, and ${hidden.toLocaleString("en")} not drawn that only prepare a delegate's weights` : "")],
        ["runs in", [partitionsText(graph, box), outside.length && `${counted(outside.length, "node")} outside the delegates`].filter(Boolean).join("; ")],
        ["split by", firstFew(splittersAmong(graph, box.nodes).map(([op]) => op), 6)],
        ...boundaryEntries(tree, box.nodes),
      ]),
    ];
  }
  const node = graph.nodes[box.nodes[0]];
  const stack = stacks[node.stack];
  const events = clocks.flatMap((clock) => clock.rowsOfNode[box.nodes[0]] ?? []).map((row) => row.name);
  return [
    html("h3", {}, breakable(box.label)),
    detailList([
      ...times,
      ["splits", node.splits && html("b", { class: "slower" }, [`partition ${node.splits[0] + 1} from partition ${node.splits[1] + 1}`])],
      ["runs in", placementText(graph, node)],
      ["written as", node.original_op],
      ["module", moduleName(node.module) + (className && node.module ? ` (${className})` : "")],
      ["line", stack && baseName(stack.source)],
      ["inputs", valueList(graph, node.inputs)],
      ["outputs", valueList(graph, node.outputs)],
      ["node", node.name],
      ["event", firstFew([...new Set(events)], 3)],
    ]),
    stackList(stack),
  ];
}

/** @param {GraphTree} tree @param {number} partition @param {GraphTimes[]} clocks @returns {Child[]} */
function partitionDetails(tree, partition, clocks) {
  const { graph, members } = tree;
  const { backend, instruction } = graph.partitions[partition];
  const beside = (side) => firstFew([...new Set(graph.nodes.filter((node) => node.splits?.[side] === partition).map(authorsOp))], 6);
  return [
    html("h3", {}, [`Partition ${partition + 1} of ${graph.partitions.length}`]),
    detailList([
      ...timeEntries(clocks, (clock) => clock.ofPartition(partition)),
      ["backend", backend],
      ["instruction", String(instruction)],
      ["nodes", members[partition].length.toLocaleString("en")],
      ["split before by", beside(1)],
      ["split after by", beside(0)],
      ...boundaryEntries(tree, members[partition]),
    ]),
  ];
}
