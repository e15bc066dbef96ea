// The page of one recording. Its data comes from lib/report/pictures/page_data.cpp.

/** The line that the terminal's table shows. @param {object} row @param {object[]} stacks @returns {string} */
function lineOf(row, stacks) {
  return baseName(stacks[row.stack]?.source ?? row.source ?? "");
}

/** @param {object} row @param {object[]} stacks @param {?GraphView} view @returns {Child[]} */
function rowDetails(row, stacks, view) {
  const list = detailList([
    ["time", `${figure(row.typical, row.unit)}${row.estimated ? ", estimated" : ""}; p90 ${figure(row.p90, row.unit)}`],
    ["part of", row.part_of],
    ["module", moduleName(row.module)],
    ["line", lineOf(row, stacks)],
    ["shape", row.shape],
    ["MACs", row.macs && (row.is_bound ? "≤ " : "") + row.macs.toLocaleString("en")],
    ["backend", row.backend],
    ["device", row.device],
    ["event", row.name],
    ["matched", { exact: "by debug handle", inferred: "by the order or the names of the kernels" }[row.link]],
    ["graph", view?.link("Show in the graph", row.nodes ?? [])],
  ]);
  return [html("h3", {}, [row.key]), list, stackList(stacks[row.stack])];
}

/** @param {object} sum @param {?GraphView} view @returns {Child[]} */
function sumDetails(sum, view) {
  const MOST = 10;
  const costliest = [...sum.members].sort((a, b) => b.typical - a.typical);
  const name = (row) => [row.key, row.module].filter(Boolean).join(" in ");
  const entries = costliest.slice(0, MOST).map((row) => [figure(row.typical, row.unit), view?.link(name(row), row.nodes ?? []) || name(row)]);
  const about = costliest.length > MOST ? `The costliest of its ${counted(costliest.length, "row")}:` : costliest.length ? "Its rows:" : "All its time is in its submodules.";
  return [html("h3", {}, breakable(sum.name)), html("p", { class: "quiet" }, [about]), detailList(entries)];
}

/** @param {object[]} stacks @returns {Column[]} */
function workColumns(stacks) {
  return [
    { title: "Share", text: (row) => percent(row.typical_share), value: (row) => row.typical_share, bar: true },
    { title: "Median", text: (row) => figure(row.typical, row.unit), value: (row) => row.typical },
    { title: "Mean", text: (row) => figure(row.self, row.unit), value: (row) => row.self, isMinor: true },
    { title: "Op", text: (row) => (row.estimated ? "≈ " : "") + row.key, look: (row) => (!["kernel", "backend", "application"].includes(row.role) ? "quiet" : "") },
    { title: "Module", text: (row) => moduleName(row.module) + (row.link === "inferred" ? "\u00a0~" : "") },
    { title: "Line", text: (row) => lineOf(row, stacks), look: () => "quiet line", isMinor: true },
  ];
}

/** The same sums as `--by` gives. @param {{groupings: object, unit: string}} clock @param {object[]} rows all the group's @returns {TableView[]} */
function groupedViews({ groupings, unit }, rows) {
  const keys = [["op", "operator", shortOp], ["original", "operator as written", String], ["module", "module", moduleName], ["source", "line", baseName], ["backend", "backend", String]];
  return keys.filter(([by]) => by === "op" || by === "backend" || groupings[by].some((sum) => sum.named)).map(([by, title, shown]) => {
    const whole = sumOf(groupings[by], (sum) => sum.typical);
    const sums = groupings[by].map((sum) => ({ ...sum, name: sum.named ? shown(sum.key) : sum.key, members: sum.rows.map((i) => rows[i]) }));
    const columns = [
      { title: "Share", text: (sum) => percent(sum.total / whole), value: (sum) => sum.total, bar: true },
      { title: by === "module" ? "With submodules" : "Median", text: (sum) => figure(sum.total, unit), value: (sum) => sum.total },
      by === "module" && { title: "Self", text: (sum) => (sum.rows.length ? figure(sum.typical, unit) : ""), value: (sum) => sum.typical, isMinor: true },
      { title: "Rows", text: (sum) => (sum.rows.length ? figure(sum.rows.length, "count") : ""), value: (sum) => sum.rows.length, isMinor: true },
      { title: title[0].toUpperCase() + title.slice(1), text: (sum) => sum.name, look: (sum) => `${sum.named ? "" : "quiet"} ${by === "source" ? "line" : ""}` },
      by === "source" && { title: "Operators", text: (sum) => (sum.named ? firstFew([...new Set(sum.members.map((row) => row.key))], 3) : ""), look: () => "quiet", isMinor: true },
    ];
    return { name: title, columns: columns.filter(Boolean), rows: sums };
  });
}

/** What the marks and the names in parentheses mean, for those that the rows have. @param {object[]} rows @returns {HTMLElement} */
function workLegend(rows) {
  const meanings = [
    ["(runtime)", "the interpreter's time between kernels"],
    ["(unattributed)", "in a delegate call, but in none of the events that it logged"],
    ["(opaque delegate)", "a delegate call that timed none of its layers"],
  ];
  const inserted = rows.find((row) => row.role === "inserted");
  const wait = rows.find((row) => /^\(.* layers\)$/.test(row.key));
  return legend([
    rows.some((row) => row.link === "inferred") && ["~", "inferred from the order or the names of the kernels"],
    rows.some((row) => row.estimated) && ["≈", "the backend's estimate"],
    ...meanings.filter(([key]) => rows.some((row) => row.key === key)),
    inserted && [inserted.key, "the backend added it; it is not in the model"],
    wait && [wait.key, "the wait for the layers that the GPU or the NPU timed"],
  ]);
}

/** The runtime's clock, after those that backends have of their own. @param {object} group @returns {object[]} */
function clocksOf(group) {
  const own = group.clocks.map((clock, i) => {
    const rows = group.rows.slice(clock.first, clock.first + clock.count);
    return { ...clock, rows, unit: rows[0].unit, title: `${clock.title} layers`, suffix: `-${i}` };
  });
  const rows = group.rows.slice(0, own[0]?.first ?? group.in_sums);
  return [...own, { rows, unit: group.unit, groupings: group.groupings, title: "runtime's clock", description: "", suffix: "" }];
}

/** @param {object} data @param {object} group @param {object[]} ownClocks @returns {HTMLElement} */
function profileSummary(data, group, ownClocks) {
  const time = (value) => figure(value, group.unit);
  const counters = Object.entries(data.counters).filter(([name]) => name.includes("cycle_cntr"));
  const figures = facts([
    ["median", time(group.p50)],
    ["p90", time(group.p90)],
    ["mean", time(group.avg)],
    ["first run", time(group.first)],
    ["load", time(data.load)],
    ["runs", group.runs.toLocaleString("en")],
    ...counters.map(([, value]) => ["NPU", figure(value, "cycles")]),
    ...ownClocks.map(({ title, typical, unit }) => [title, figure(typical, unit)]),
  ]);
  // Each group has these two among its own notes.
  const general = data.notes.filter(({ code }) => code !== "unlabelled-phases" && code !== "disturbed-runs");
  return summaryCard([figures, conditionsList(data, group), notes([...group.notes, ...data.closing, ...general])]);
}

/** @param {object} data @param {object} group @returns {Child[]} */
function profileCards(data, group) {
  const clocks = clocksOf(group);
  const isAlone = clocks.length === 1;
  const view = group.graph === undefined ? null : new GraphView(data.graphs[group.graph], clocks, data.stacks);
  const details = html("div", { id: "details", class: "aside", "aria-live": "polite" });
  const choose = (row) => details.replaceChildren(...(row.members ? sumDetails(row, view) : rowDetails(row, data.stacks, view)).filter(Boolean));
  const named = group.rows.filter((row) => row.stack !== null);
  choose((named.length ? named : group.rows).reduce((a, b) => ((b.typical_share ?? 0) > (a.typical_share ?? 0) ? b : a)));

  const columns = workColumns(data.stacks);
  const alsoSearched = (row) => [row.name, row.key, row.op, row.original_op, row.source, row.backend];
  const tables = clocks.map((clock) => {
    const title = clock.suffix ? clock.title : isAlone ? "Where the time goes" : "On the runtime's clock";
    const options = { size: "wide", hint: clock.description, choose, suffix: clock.suffix, views: groupedViews(clock, group.rows), alsoSearched, footer: workLegend(clock.rows) };
    return tableCard(title, columns, clock.rows, options);
  });
  const others = group.rows.slice(group.in_sums);
  // One operator has one colour in all the pictures.
  const colors = paletteOf(group.rows.filter((row) => row.frames).map((row) => [row.key, row.typical_share]), "operators");
  const flames = clocks.map(({ title, description, rows, unit, suffix }) => {
    const own = suffix && { title, measure: `medians ${description}`, heading: `Flame graph of the ${title}` };
    return flameCard({ title: group.title, rows, unit, colors, id: `flame${suffix}`, ...own }, choose);
  });
  const noGraph = data.record ? "The ETRecord does not tell which of its methods ran; --method names it." : "Drawing the graph takes the model's ETRecord: add --etrecord FILE.";
  return [
    profileSummary(data, group, clocks.slice(0, -1)),
    tokensCard(data.tokens),
    findingsCard(data, group, view),
    card("Latency by run", latencyChart(group), { size: "wide" }),
    card("Backends", splitChart(group), { size: "narrow" }),
    view ? view.card() : card("Graph", [remarks([noGraph])]),
    tables[0],
    card("Selected row", [details], { size: "narrow unlisted" }),
    ...tables.slice(1),
    others.length > 0 && tableCard("The backend's other figures", columns.slice(1, 4), others, { size: "wide", hint: "they overlap, so they are in no sum", choose, suffix: "-others" }),
    ...flames,
    timelineCard(group, colors, choose),
    data.footprint && footprintCard(data.footprint, data.footprint.remarks, ""),
    rateCard(group, colors, choose),
    positionCard(group),
  ];
}
