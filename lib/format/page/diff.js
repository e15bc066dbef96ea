// The page of a comparison. Its data is the JSON report of `inspect diff`, with samples.

/** @param {?number} p @returns {string} */
function pText(p) {
  return p === null ? "" : p < 0.001 ? "<0.001" : p.toFixed(3);
}

/** @param {?number} change @returns {string} */
function changeText(change) {
  return signed(change, percent(change));
}

/** @type {Column[]} */
const DIFF_COLUMNS = [
  {
    title: "Delta",
    text: (row) => signed(row.delta, figure(row.delta, row.unit)),
    value: (row) => row.delta,
    look: (row) => (row.p_value >= 0.05 || row.delta === 0 ? "quiet" : row.delta > 0 ? "slower" : "faster"),
  },
  { title: "Change", text: (row) => changeText(row.change) || row.status, value: (row) => (typeof row.change === "number" ? row.change : null) },
  { title: "Base", text: (row) => figure(row.base, row.unit), value: (row) => row.base },
  { title: "New", text: (row) => figure(row.new, row.unit), value: (row) => row.new },
  { title: "p", text: (row) => pText(row.p_value), value: (row) => row.p_value, look: () => "quiet" },
  { title: "Where", text: (row) => shortOp(row.key) || "(root)" },
  { title: "Source", text: (row) => (row.source ? `${baseName(row.source.file)}:${row.source.line}` : ""), look: () => "quiet" },
];

/** @param {object} data @param {object} total @returns {HTMLElement[]} */
function diffCards(data, total) {
  const fromTo = (times) => (times.base ?? times.new) !== null && `${figure(times.base, times.unit) || "none"} → ${figure(times.new, times.unit) || "none"}`;
  const deciding = total.decided_by ?? { ...total, test: data.metric };
  const testNames = { paired: "sum of layers", floor: "best-case time", layer: "at equal machine speed" };
  const isOfLayers = deciding.test in testNames;
  const summary = facts([
    ["verdict", total.verdict, total.verdict],
    ["change", changeText(deciding.change), total.verdict],
    [total.counter ?? testNames[deciding.test] ?? deciding.test, fromTo({ ...deciding, unit: total.unit })],
    ["95% interval", deciding.interval?.map(changeText).join(" to ")],
    [data.metric, isOfLayers && fromTo(total)],
    ["load", fromTo(data.load)],
  ]);
  const hint = `${total.base_count} and ${total.new_count} samples, each ${total.basis === "dumps" ? `a dump's ${data.metric}` : "one run"}; dashed lines are medians`;
  const isOfTotal = (row) => row.method === total.method && row.phase === total.phase;
  const rows = data.rows.filter(isOfTotal);
  const clocks = total.own_clocks.map((clock, i) => {
    const layers = data.own_clock.filter((row) => isOfTotal(row) && row.backend === clock.backend && row.unit === clock.unit);
    return tableCard(`What changed in the ${clock.title} layers`, DIFF_COLUMNS, layers, { hint: `${fromTo(clock)} on their own clock`, suffix: `-${i}` });
  });
  return [
    html("section", { class: "card", "aria-label": "Summary" }, [summary, notes([...total.because, ...data.doubts])]),
    total.base_count + total.new_count > 0 && card("Distributions", [distributionChart(total)], { hint }),
    ...clocks,
    tableCard(clocks.length ? "What changed on the runtime's clock" : "What changed", DIFF_COLUMNS, rows, { hint: "self times; they explain the total" }),
  ].filter(Boolean);
}
