// The page of one recording. Its data comes from lib/report/pictures/page_data.cpp.

/** @param {object} row @param {object[][]} stacks @returns {HTMLElement[]} */
function rowDetails(row, stacks) {
  const entries = [
    ["op", row.key],
    ["part of", row.part_of],
    ["event", row.name],
    ["MACs", row.macs && (row.is_bound ? "≤ " : "") + row.macs.toLocaleString("en")],
    ["module", row.module === "" ? "(root)" : row.module],
    ["backend", row.backend],
    ["device", row.device],
    ["shape", row.shape],
    ["link", row.link === "inferred" ? "inferred from order" : row.link],
    ["time", `${figure(row.typical, row.unit)}${row.estimated ? ", estimated" : ""}; p90 ${figure(row.p90, row.unit)}`],
  ];
  const terms = entries.filter(([, value]) => value).flatMap(([term, value]) => [html("dt", {}, [term]), html("dd", {}, [value])]);
  const frames = (stacks[row.stack] ?? []).map((frame) => {
    const place = `${frame.file}:${frame.line}`;
    return html("li", { class: place === row.source ? "own" : "" }, [`${place} in ${frame.function}`, html("code", {}, [frame.text])]);
  });
  const stack = frames.length ? html("ol", { class: "stack" }, frames) : html("p", { class: "quiet" }, ["No stack trace: this time has no single line of the model."]);
  return [html("dl", { class: "details" }, terms), stack];
}

/** @type {Column[]} */
const WORK_COLUMNS = [
  { title: "Share", text: (row) => percent(row.typical_share), value: (row) => row.typical_share, bar: true },
  { title: "Median", text: (row) => figure(row.typical, row.unit), value: (row) => row.typical },
  { title: "Mean", text: (row) => figure(row.self, row.unit), value: (row) => row.self },
  { title: "Op", text: (row) => (row.estimated ? "≈ " : "") + row.key, look: (row) => (!["kernel", "backend", "application"].includes(row.role) ? "quiet" : "") },
  { title: "Module", text: (row) => (row.module === "" ? "(root)" : row.module ?? "") + (row.link === "inferred" ? " ~" : "") },
  { title: "Source", text: (row) => baseName(row.source ?? ""), look: () => "quiet" },
];

/** @param {object} data @param {object} group @returns {HTMLElement[]} */
function profileCards(data, group) {
  const details = html("div", { id: "details", "aria-live": "polite" });
  const choose = (row) => details.replaceChildren(...rowDetails(row, data.stacks));
  const clocks = group.clocks.map((clock) => ({ ...clock, rows: group.rows.slice(clock.first, clock.first + clock.count) }));
  const summed = group.rows.slice(0, clocks[0]?.first ?? group.in_sums);
  const others = group.rows.slice(group.in_sums);
  const named = group.rows.filter((row) => row.stack !== null);
  choose((named.length ? named : group.rows).reduce((a, b) => ((b.typical_share ?? 0) > (a.typical_share ?? 0) ? b : a)));
  const time = (value) => figure(value, group.unit);
  const counters = Object.entries(data.counters).filter(([name]) => name.includes("cycle_cntr"));
  const summary = facts([
    ["median", time(group.p50)],
    ["p90", time(group.p90)],
    ["mean", time(group.avg)],
    ["first run", time(group.first)],
    ["load", time(data.load)],
    ["runs", group.runs.toLocaleString("en")],
    ...counters.map(([, value]) => ["NPU", figure(value, "cycles")]),
    ...clocks.map(({ title, typical, rows }) => [`${title} layers`, figure(typical, rows[0].unit)]),
  ]);
  const hint = group.rows.some((row) => row.link === "inferred") ? "~ inferred from the order of the kernels" : "";
  const tables = [
    ...clocks.map(({ title, description, rows }, i) =>
      tableCard(`${title} layers`, WORK_COLUMNS, rows, { size: "wide", hint: [description, hint].filter(Boolean).join("; "), choose, suffix: `-${i}` }),
    ),
    tableCard(clocks.length ? "On the runtime's clock" : "Where the time goes", WORK_COLUMNS, summed, { size: "wide", hint: clocks.length ? "" : hint, choose }),
    others.length > 0 && tableCard("The backend's other figures", WORK_COLUMNS.slice(1, 4), others, { size: "wide", hint: "they overlap, so they are in no sum", choose, suffix: "-others" }),
  ];
  return [
    html("section", { class: "card", "aria-label": "Summary" }, [summary, notes([...group.notes, ...data.closing])]),
    card("Latency by run", [latencyChart(group)], { size: "wide", hint: "the dashed line is the median; outliers are amber" }),
    card("Backends", splitChart(group), { size: "narrow" }),
    ...clocks.map(({ title, description, rows }, i) =>
      flameCard({ title, rows, unit: rows[0].unit, measure: `medians ${description}`, heading: `Flame graph of the ${title} layers`, id: `flame-${i}` }, choose),
    ),
    flameCard({ ...group, rows: summed }, choose),
    timelineCard(group, choose),
    tables[0],
    card("Selected row", [details], { size: "narrow" }),
    ...tables.slice(1),
    rateCard(group, choose),
    positionCard(group),
  ].filter(Boolean);
}
