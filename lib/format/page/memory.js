// The page of a program's planned memory. Its data comes from lib/report/program/memory_plan_report.cpp.

const PLAN_FRAME = { left: 70, right: 1200 };

/** @param {object} plan @returns {(instruction: number) => number} */
function instructionAxis(plan) {
  return (instruction) => PLAN_FRAME.left + (instruction / plan.live_bytes.length) * (PLAN_FRAME.right - PLAN_FRAME.left);
}

/**
 * The lines of the bytes, the labels of the instructions, and the mark of the peak.
 * @param {object} plan @param {(bytes: number) => number} y @returns {SVGElement[]}
 */
function planGrid(plan, y) {
  const x = instructionAxis(plan);
  const peak = x(plan.peak_instruction + 0.5);
  const levels = [0, 0.5, 1].map((part) => Math.round(part * plan.planned_bytes));
  return [
    ...levels.flatMap((bytes) => [
      svg("line", { class: "grid", x1: PLAN_FRAME.left, x2: PLAN_FRAME.right, y1: y(bytes), y2: y(bytes) }),
      svg("text", { x: PLAN_FRAME.left - 6, y: y(bytes) + 4, "text-anchor": "end" }, [bytes ? figure(bytes, "bytes") : "0"]),
    ]),
    svg("text", { x: PLAN_FRAME.left, y: y(0) + 15 }, ["instruction 0"]),
    svg("text", { x: PLAN_FRAME.right, y: y(0) + 15, "text-anchor": "end" }, [`${plan.live_bytes.length - 1}`]),
    svg("line", { class: "median", x1: peak, x2: peak, y1: y(plan.planned_bytes) - 4, y2: y(0) }),
    svg("text", { x: Math.min(peak, PLAN_FRAME.right - 30), y: y(plan.planned_bytes) - 8, "text-anchor": "middle" }, [`peak at ${plan.peak_instruction}`]),
  ];
}

/** @param {object} plan @returns {SVGElement} */
function liveChart(plan) {
  const x = instructionAxis(plan);
  const y = (bytes) => 120 - (bytes / plan.planned_bytes) * 100;
  const steps = plan.live_bytes.map((bytes, instruction) => `V${y(bytes).toFixed(1)}H${x(instruction + 1).toFixed(1)}`);
  const area = svg("path", { class: "run", "fill-opacity": 0.55, d: `M${x(0)} ${y(0)}${steps.join("")}V${y(0)}Z` });
  const label = `Live bytes by instruction; the peak is ${figure(plan.peak_live_bytes, "bytes")}`;
  return svg("svg", { viewBox: "0 0 1210 140", role: "img", "aria-label": label }, [area, ...planGrid(plan, y)]);
}

/** @param {object} tensor @returns {string} */
function tensorOrigin({ role, op }) {
  return role === "activation" ? shortOp(op ?? "") : `(${role})`;
}

/** Buffers are stacked, the first at the bottom. @param {object} plan @param {(tensor: object) => void} choose @returns {SVGElement} */
function offsetChart(plan, choose) {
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
    const box = { class: "tensor", x: left, y: top, width, height, style: { fill: colorOf(tensor.role === "activation" ? name : tensor.role) }, onclick: () => choose(tensor) };
    const fits = height > 14 && width > 6.5 * name.length + 6;
    return [svg("rect", box, [svg("title", {}, [title])]), fits && svg("text", { class: "inside", x: left + 4, y: top + 12 }, [name])];
  });
  const borders = bases.slice(1, -1).map((base) => svg("line", { class: "median", x1: PLAN_FRAME.left, x2: PLAN_FRAME.right, y1: y(base), y2: y(base) }));
  const grid = planGrid(plan, y);
  const peakMark = grid.splice(-2);
  return svg("svg", { id: "offsets", viewBox: "0 0 1210 400", role: "img", "aria-label": "Each tensor by instruction and offset" }, [...grid, ...boxes, ...borders, ...peakMark]);
}

/** @type {Column[]} */
const TENSOR_COLUMNS = [
  { title: "Size", text: (row) => figure(row.bytes, "bytes"), value: (row) => row.bytes, bar: true },
  { title: "Live", text: (row) => `${row.first}–${row.last}`, value: (row) => row.first },
  { title: "At", text: (row) => (row.at_peak ? "peak" : ""), look: () => "inconclusive" },
  { title: "From", text: tensorOrigin },
  { title: "Module", text: (row) => (row.module === "" ? "(root)" : row.module ?? "") },
  { title: "Type", text: tensorType, look: () => "quiet" },
];

/** @param {object} tensor @returns {HTMLElement} */
function tensorDetails(tensor) {
  const entries = [
    ["role", tensor.role],
    ["op", tensor.op],
    ["module", tensor.module === "" ? "(root)" : tensor.module],
    ["type", tensorType(tensor)],
    ["size", `${tensor.bytes.toLocaleString("en")} bytes`],
    ["place", `buffer ${tensor.buffer}, offset ${tensor.offset.toLocaleString("en")}`],
    ["live", `instructions ${tensor.first} to ${tensor.last}`],
  ];
  return html("dl", { class: "details" }, entries.filter(([, value]) => value).flatMap(([term, value]) => [html("dt", {}, [term]), html("dd", {}, [value])]));
}

/** @param {object} plan @param {object} footprint @returns {HTMLElement[]} */
function memoryCards(plan, footprint) {
  const size = (bytes) => bytes > 0 && figure(bytes, "bytes");
  const figures = facts([
    [footprint.unknown.length ? "heap, at least" : "heap, estimated", size(footprint.heap_bytes)],
    ["heap, measured", size(footprint.measured?.heap_bytes)],
    ["planned", figure(plan.planned_bytes, "bytes")],
    ["live peak", size(plan.peak_live_bytes)],
    ["KV cache", size(plan.kv_cache_bytes)],
    ["other state", size(plan.state_bytes - plan.kv_cache_bytes)],
    ["of the peak, sized for a bound", size(plan.dynamic_bytes)],
    ["from the caller", size(plan.unplanned_bytes)],
    ["delegate workspace", size(plan.workspace_bytes)],
  ]);
  const summary = html("section", { class: "card", "aria-label": "Summary" }, [figures, notes(plan.notes)]);
  if (plan.peak_live_bytes === 0) return [summary];
  const details = html("div", { id: "details", "aria-live": "polite" });
  const choose = (tensor) => details.replaceChildren(tensorDetails(tensor));
  const [largestAtPeak] = plan.tensors.filter((tensor) => tensor.at_peak).sort((a, b) => b.bytes - a.bytes);
  if (largestAtPeak) choose(largestAtPeak);
  const columns = TENSOR_COLUMNS.filter((column) => plan.tensors.some((row) => column.text(row)));
  return [
    summary,
    card("Live bytes", [liveChart(plan)], { hint: `the peak is at ${shortOp(plan.peak_op ?? "a jump")}${plan.peak_module ? ` in ${plan.peak_module}` : ""}` }),
    card("Tensors over time and offset", [offsetChart(plan, choose)], { hint: "a box is as wide as its tensor's life and as tall as its bytes; click one" }),
    tableCard("Tensors", columns, plan.tensors, { size: "wide", choose }),
    card("Selected tensor", [details], { size: "narrow" }),
  ];
}
