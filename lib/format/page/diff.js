// The page of a comparison. Its data is the JSON report of `inspect diff`, with samples.

/** @param {?number} p @returns {string} */
function pText(p) {
  return p === null ? "" : p < 0.001 ? "<0.001" : p.toFixed(3);
}

/** @param {?number} change @returns {string} */
function changeText(change) {
  return signed(change, percent(change));
}

/** Grey if chance can explain it. @param {object} row @returns {string} */
function changeLook(row) {
  return row.p_value >= 0.05 || row.delta === 0 ? "quiet" : row.delta > 0 ? "slower" : "faster";
}

/** @param {object} row @returns {string} */
function diffLine({ source }) {
  return source ? `${baseName(source.file)}:${source.line}` : "";
}

/** @param {object} row @returns {string} */
function rowChange({ change, status }) {
  return changeText(change) || (status === "matched" ? "from 0" : status);
}

/** @param {object} times @returns {string | false} */
function fromTo(times) {
  return (times.base ?? times.new) !== null && `${figure(times.base, times.unit) || "none"} → ${figure(times.new, times.unit) || "none"}`;
}

/** @type {Column[]} */
const DIFF_COLUMNS = [
  { title: "Delta", text: (row) => signed(row.delta, figure(row.delta, row.unit)), value: (row) => row.delta, look: changeLook },
  { title: "Change", text: rowChange, value: (row) => (typeof row.change === "number" ? row.change : null) },
  { title: "Base", text: (row) => figure(row.base, row.unit), value: (row) => row.base, isMinor: true },
  { title: "New", text: (row) => figure(row.new, row.unit), value: (row) => row.new, isMinor: true },
  { title: "p", text: (row) => pText(row.p_value), value: (row) => row.p_value, look: () => "quiet", isMinor: true },
  { title: "Where", text: (row) => shortOp(row.key) || "(root)" },
  { title: "Line", text: diffLine, look: () => "quiet line", isMinor: true },
];

/** Sums of the rows. They have no test, so they have no colour. @param {object[]} rows @returns {TableView[]} */
function diffViews(rows) {
  const keys = [["operator", (row) => row.op, (row) => shortOp(row.op)], ["module", (row) => row.module, (row) => moduleName(row.module)], ["line", (row) => row.source && `${row.source.file}:${row.source.line}`, diffLine]];
  return keys.filter(([, keyOf]) => rows.some((row) => keyOf(row) !== null)).map(([name, keyOf, shown]) => {
    const sums = [...groupedBy(rows, keyOf)].map(([key, some]) => {
      const [base, changed] = ["base", "new"].map((side) => sumOf(some, (row) => row[side] ?? 0));
      return { name: key === null ? `(no ${name})` : shown(some[0]), unit: some[0].unit, base, new: changed, delta: changed - base, change: base ? changed / base - 1 : null, status: changed ? "matched" : "" };
    });
    const label = { title: name[0].toUpperCase() + name.slice(1), text: (sum) => sum.name, look: () => (name === "line" ? "line" : "") };
    return { name, rows: sums, columns: [{ ...DIFF_COLUMNS[0], look: () => "" }, ...DIFF_COLUMNS.slice(1, 4), label] };
  });
}

/** @param {string} title @param {object[]} rows @param {string} hint @param {string} suffix @returns {HTMLElement} */
function diffTable(title, rows, hint, suffix) {
  const footer = legend([[swatch("var(--bad)"), "slower"], [swatch("var(--good)"), "faster"], [swatch("var(--quiet)"), "within the noise"], ["p", "how often chance alone gives such a difference"]]);
  return tableCard(title, DIFF_COLUMNS, rows, { hint, suffix, footer, views: diffViews(rows) });
}

/** The rows that moved most, as bars. @param {object[]} rows @returns {HTMLElement} */
function largestChanges(rows) {
  const MOST = 5;
  const moved = rows.filter((row) => changeLook(row) !== "quiet").sort((a, b) => Math.abs(b.delta) - Math.abs(a.delta)).slice(0, MOST);
  if (moved.length === 0) return remarks(["No layer changed by more than its noise."]);
  const item = (row) =>
    html("li", {}, [
      html("b", { class: changeLook(row) }, [signed(row.delta, figure(row.delta, row.unit))]),
      html("span", {}, [...breakable(shortOp(row.key) || "(root)"), html("span", { class: "quiet" }, [` ${[rowChange(row), diffLine(row)].filter(Boolean).join(" · ")}`])]),
      html("i", { class: changeLook(row), style: { width: `${100 * Math.abs(row.delta / moved[0].delta)}%` } }),
    ]);
  return html("ol", { class: "changes" }, moved.map(item));
}

/** What differs between the two .pte files. @param {{program: ?object[], layers: ?object[]}} data @returns {Child[]} */
function programCards({ program, layers }) {
  if (!program) return [];
  const names = new Map([["file_bytes", "file"], ["macs", "MACs"], ["float_macs", "float MACs"]]);
  const name = ({ measure, method }) => (names.get(measure) ?? measure.replace(/_bytes$/, " memory").replaceAll("_", " ")) + (method ? ` of ${method}` : "");
  const entries = program.filter((total) => total.base !== total.new).map((total) => [name(total), `${fromTo(total)}${changeText(total.change) && ` (${changeText(total.change)})`}`]);
  const isAlike = entries.length === 0 && layers.length === 0;
  const summary = card("The programs", [detailList(entries), remarks([isAlike && "The two .pte files agree in their sizes, MACs and layers."])], { size: "half", hint: "what differs in the .pte" });
  const sides = (text) => (layer) => [...new Set([layer.base, layer.new].map((side) => (side ? text(side) : "none")))].join(" → ");
  const added = (layer) => (layer.new?.macs ?? 0) - (layer.base?.macs ?? 0);
  const isCounted = (layer) => layer.base?.macs !== null && layer.new?.macs !== null;
  const columns = [
    { title: "MACs", text: (layer) => (isCounted(layer) ? signed(added(layer), figure(added(layer), "count")) : "unknown"), value: (layer) => (isCounted(layer) ? added(layer) : null) },
    { title: "Layer", text: (layer) => [layer.module, shortOp(layer.op ?? "")].filter(Boolean).join(" ") },
    { title: "Weight", text: sides((side) => tensorType(side) || "no weight") },
    { title: "Backend", text: sides((side) => side.backend ?? "not delegated") },
  ];
  return [summary, layers.length > 0 && tableCard("Layers that differ", columns, layers, { size: "short", suffix: "-layers" })];
}

/** @param {object} data @param {object} total @returns {HTMLElement} */
function verdictCard(data, total) {
  const deciding = total.decided_by ?? { ...total, test: data.metric };
  const testNames = { paired: "sum of layers", floor: "best-case time", layer: "at equal machine speed" };
  const figures = facts([
    ["verdict", total.verdict, total.verdict],
    ["change", changeText(deciding.change), total.verdict],
    [total.counter ?? testNames[deciding.test] ?? deciding.test, fromTo({ ...deciding, unit: total.unit })],
    ["95% interval", deciding.interval?.map(changeText).join(" to ")],
    [data.metric, deciding.test in testNames && fromTo(total)],
    ["load, not gated", fromTo(data.load)],
  ]);
  const [base, changed] = [data.base_recording, data.recording].map(conditionsText);
  const samples = total.paired ? "both builds took turns in each process" : total.basis === "dumps" ? "each is one process" : "each is one run";
  const list = detailList([
    // A pair's tests mostly agree, and the first gave the figures above.
    ["because", (total.paired ? total.because.slice(0, 1) : total.because).join("; ")],
    ["samples", `${total.base_count} of the base and ${total.new_count} of the new build; ${samples}`],
    ...(base === changed ? [["ran on", base]] : [["base ran on", base || "not stated"], ["new ran on", changed || "not stated"]]),
    ["gate", data.pass !== null && (data.pass ? "passed" : "failed")],
  ]);
  // The title speaks for all the methods, and it alone says that a run failed.
  const headline = html("p", { class: "headline" }, [data.title]);
  return summaryCard([headline, figures, list, notes([...data.doubts, ...data.notes])]);
}

/** @param {object} data @param {object} total @returns {Child[]} */
function diffCards(data, total) {
  const isOfTotal = (row) => row.method === total.method && row.phase === total.phase;
  const rows = data.rows.filter(isOfTotal);
  const clocks = total.own_clocks.map((clock) => ({ ...clock, rows: data.own_clock.filter((row) => isOfTotal(row) && row.backend === clock.backend && row.unit === clock.unit) }));
  const changes = clocks.length
    ? [...clocks, { title: "", rows }].flatMap((clock) => [html("h3", {}, [clock.title ? `${clock.title} layers` : "On the runtime's clock"]), largestChanges(clock.rows)])
    : [largestChanges(rows)];
  const [programs, layers] = programCards(data);
  const sample = total.basis === "dumps" ? `the ${data.metric} of one process` : "one run";
  const key = legend([[swatch("var(--quiet)"), `base: ${sample}`], [swatch("var(--accent)"), "new"], ["┆", total.basis === "dumps" ? "their median" : `the ${data.metric}`]]);
  return [
    verdictCard(data, total),
    rows.length > 0 && card("Largest changes", changes, { size: programs ? "half" : "" }),
    programs,
    total.base_count + total.new_count > 0 && card("Distributions", [distributionChart(total), key]),
    ...clocks.map((clock, i) => diffTable(`What changed in the ${clock.title} layers`, clock.rows, `${fromTo(clock)} on the backend's clock`, `-${i}`)),
    rows.length > 0 && diffTable(clocks.length ? "What changed on the runtime's clock" : "What changed", rows, "each layer's own time", ""),
    layers,
  ];
}
