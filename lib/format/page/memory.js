// The page of a program's planned memory. Its data comes from lib/report/program/memory_plan_report.cpp.

/** @returns {{left: number, right: number, width: number}} */
function planFrame() {
  const width = chartWidth(1210);
  return { left: 70, right: width - 10, width };
}

/** @param {object} plan @returns {(instruction: number) => number} */
function instructionAxis(plan) {
  const { left, right } = planFrame();
  return (instruction) => left + (instruction / plan.live_bytes.length) * (right - left);
}

/**
 * The lines of the bytes, the labels of the instructions, and the mark of the peak.
 * @param {object} plan @param {(bytes: number) => number} y @returns {SVGElement[]}
 */
function planGrid(plan, y) {
  const { left, right } = planFrame();
  const x = instructionAxis(plan);
  const peak = x(plan.peak_instruction + 0.5);
  const levels = [0, 0.5, 1].map((part) => Math.round(part * plan.planned_bytes));
  return [
    ...levels.flatMap((bytes) => [
      svg("line", { class: "grid", x1: left, x2: right, y1: y(bytes), y2: y(bytes) }),
      svg("text", { x: left - 6, y: y(bytes) + 4, "text-anchor": "end" }, [bytes ? figure(bytes, "bytes") : "0"]),
    ]),
    svg("text", { x: left, y: y(0) + 15 }, ["instruction 0"]),
    svg("text", { x: right, y: y(0) + 15, "text-anchor": "end" }, [`${plan.live_bytes.length - 1}`]),
    svg("line", { class: "median", x1: peak, x2: peak, y1: y(plan.planned_bytes) - 4, y2: y(0) }),
    svg("text", { x: Math.min(peak, right - 30), y: y(plan.planned_bytes) - 8, "text-anchor": "middle" }, [`peak at ${plan.peak_instruction}`]),
  ];
}

/** @param {object} plan @returns {SVGElement} */
function liveChart(plan) {
  const x = instructionAxis(plan);
  const y = (bytes) => 120 - (bytes / plan.planned_bytes) * 100;
  const steps = plan.live_bytes.map((bytes, instruction) => `V${y(bytes).toFixed(1)}H${x(instruction + 1).toFixed(1)}`);
  const area = svg("path", { class: "run", "fill-opacity": 0.55, d: `M${x(0)} ${y(0)}${steps.join("")}V${y(0)}Z` });
  const label = `Live bytes by instruction; the peak is ${figure(plan.peak_live_bytes, "bytes")}`;
  return chart(planFrame().width, 140, label, [area, ...planGrid(plan, y)]);
}

/** @param {object} tensor @returns {string} */
function tensorOrigin({ role, op }) {
  return role === "activation" ? shortOp(op ?? "") : `(${role})`;
}

/** What gives it its colour. @param {object} tensor @returns {string} */
function tensorKind({ role, op }) {
  return (role === "activation" && shortOp(op ?? "")) || role;
}

/** Buffers are stacked, the first at the bottom. @param {object} plan @param {Colors} colors @param {(tensor: object) => void} choose @returns {SVGElement} */
function offsetChart(plan, colors, choose) {
  const frame = planFrame();
  const x = instructionAxis(plan);
  const y = (bytes) => 380 - (bytes / plan.planned_bytes) * 360;
  const bases = [0];
  for (const size of plan.buffers) bases.push(bases.at(-1) + size);
  const boxes = plan.tensors.flatMap((tensor) => {
    const start = bases[tensor.buffer - 1] + tensor.offset;
    const [left, top] = [x(tensor.first), y(start + tensor.bytes)];
    const [width, height] = [x(tensor.last + 1) - left, y(start) - top];
    // A large model has thousands of tensors that would not cover a pixel.
    if (width * height < 0.05) return [];
    const name = tensorOrigin(tensor);
    const title = `${name}${tensor.module ? ` in ${tensor.module}` : ""}: ${tensorType(tensor)}, ${figure(tensor.bytes, "bytes")}`;
    const box = { class: "tensor", x: left, y: top, width, height, style: { fill: colors.of(tensorKind(tensor)) }, onclick: () => choose(tensor) };
    const fits = height > 14 && width > 6.5 * name.length + 6;
    return [svg("rect", box, [svg("title", {}, [title])]), fits && svg("text", { class: "inside", x: left + 4, y: top + 12 }, [name])];
  });
  const borders = bases.slice(1, -1).map((base) => svg("line", { class: "median", x1: frame.left, x2: frame.right, y1: y(base), y2: y(base) }));
  const grid = planGrid(plan, y);
  const peakMark = grid.splice(-2);
  return fill(chart(frame.width, 400, "Each tensor by instruction and offset", [...grid, ...boxes, ...borders, ...peakMark]), { id: "offsets" }, []);
}

/** @type {Column[]} */
const TENSOR_COLUMNS = [
  { title: "Size", text: (row) => figure(row.bytes, "bytes"), value: (row) => row.bytes, bar: true },
  { title: "Live", text: (row) => `${row.first}–${row.last}`, value: (row) => row.first, isMinor: true },
  { title: "At", text: (row) => (row.at_peak ? "peak" : ""), look: () => "inconclusive" },
  { title: "From", text: tensorOrigin },
  { title: "Module", text: (row) => moduleName(row.module) },
  { title: "Type", text: tensorType, look: () => "quiet", isMinor: true },
];

/** @param {object} tensor @returns {HTMLElement} */
function tensorDetails(tensor) {
  const entries = [
    ["role", tensor.role],
    ["op", tensor.op],
    ["module", moduleName(tensor.module)],
    ["type", tensorType(tensor)],
    ["size", `${tensor.bytes.toLocaleString("en")} bytes`],
    ["place", `buffer ${tensor.buffer}, offset ${tensor.offset.toLocaleString("en")}`],
    ["live", `instructions ${tensor.first} to ${tensor.last}`],
  ];
  return detailList(entries);
}

/** @type {Column[]} */
const MODULE_HEAP_COLUMNS = [
  { title: "Heap", text: (row) => figure(row.bytes, "bytes"), value: (row) => row.bytes, bar: true },
  { title: "Weights", text: (row) => figure(row.weight_bytes || null, "bytes"), value: (row) => row.weight_bytes, isMinor: true },
  { title: "State", text: (row) => figure(row.state_bytes || null, "bytes"), value: (row) => row.state_bytes, isMinor: true },
  { title: "Module", text: (row) => moduleName(row.key), look: (row) => (row.key.startsWith("(") ? "quiet" : "") },
];

/** The program's heap, and then one method's plan. @param {object} data @param {object} plan @returns {Child[]} */
function memoryCards({ footprint, modules }, plan) {
  const size = (bytes) => bytes > 0 && figure(bytes, "bytes");
  const figures = facts([
    ["planned", figure(plan.planned_bytes, "bytes")],
    ["live peak", size(plan.peak_live_bytes)],
    ["KV cache", size(plan.kv_cache_bytes)],
    ["other state", size(plan.state_bytes - plan.kv_cache_bytes)],
    ["of the peak, sized for a bound", size(plan.dynamic_bytes)],
    ["from the caller", size(plan.unplanned_bytes)],
    ["delegate workspace", size(plan.workspace_bytes)],
  ]);
  const heap = [
    footprintCard(footprint, plan.notes, modules ? "half" : ""),
    modules && tableCard("Heap by module", MODULE_HEAP_COLUMNS, modules, { size: "half short", suffix: "-modules" }),
  ];
  if (plan.peak_live_bytes === 0) return [...heap, card(`The plan of ${plan.method}`, [figures])];
  const details = html("div", { id: "details", class: "aside", "aria-live": "polite" });
  const choose = (tensor) => details.replaceChildren(tensorDetails(tensor));
  const [largestAtPeak] = plan.tensors.filter((tensor) => tensor.at_peak).sort((a, b) => b.bytes - a.bytes);
  if (largestAtPeak) choose(largestAtPeak);
  const colors = paletteOf(plan.tensors.map((tensor) => [tensorKind(tensor), tensor.bytes * (tensor.last + 1 - tensor.first)]), "operators");
  const peak = `the peak, at ${shortOp(plan.peak_op ?? "a jump")}${plan.peak_module ? ` in ${plan.peak_module}` : ""}`;
  return [
    ...heap,
    card(`The plan of ${plan.method}`, [figures, liveChart(plan), legend([[swatch("var(--accent)"), "the bytes that are live"], ["┆", peak]])]),
    card("Tensors over time and offset", [offsetChart(plan, colors, choose), legend([...colors.entries(plan.tensors.map(tensorKind)), ["┆", "the peak"], plan.buffers.length > 1 && ["┄", "the end of a buffer"]])], {
      hint: "a box is as wide as its tensor's life and as tall as its bytes, in the colour of what made it",
    }),
    tableCard("Tensors", TENSOR_COLUMNS, plan.tensors, { size: "wide", choose, footer: legend([["peak", "live at the peak"], plan.tensors.some((tensor) => tensor.dynamic) && ["≤", "planned for the largest shape"]]) }),
    card("Selected tensor", [details], { size: "narrow unlisted" }),
  ];
}
