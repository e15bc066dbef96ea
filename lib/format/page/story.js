// The answers that a reader wants first: under what conditions, what to try, how many tokens a second, and how
// much memory. The data comes from lib/report/pictures/page_story.cpp.

/** "x86_64 · 4 threads · ExecuTorch 1.6.0" @param {?object} recording @returns {string} */
function conditionsText(recording) {
  const { machine, threads, executorch } = recording ?? {};
  return [machine, threads && counted(threads, "thread"), executorch && `ExecuTorch ${executorch}`].filter(Boolean).join(" · ");
}

/** @param {object} data @param {object} group @returns {HTMLElement} */
function conditionsList(data, group) {
  const phases = { recorded: "stated by the recording", given: "given by an option or a runner's log", guessed: "guessed from the times" };
  return detailList([
    ["ran on", conditionsText(data.recording) || html("span", { class: "quiet" }, ["not stated: an ETDump does not name its machine or threads"])],
    ["inputs", firstFew(group.input_shapes, 3)],
    ["phases", phases[data.phase_source]],
    ["read from", [counted(data.dumps, "ETDump"), data.program && baseName(data.program), data.record && baseName(data.record)].filter(Boolean).join(" · ")],
  ]);
}

/** @param {object} finding @param {?GraphView} view @returns {HTMLElement} */
function findingItem(finding, view) {
  const MOST_PLACES = 3;
  const stake = [
    figure(finding.time, finding.unit),
    typeof finding.share === "number" && `${percent(finding.share)} of ${finding.own_clock ? `${finding.own_clock}'s clock` : nameOf(finding)}`,
    finding.bytes && `${figure(finding.bytes, "bytes")} of the file`,
  ];
  const modules = finding.where.slice(0, MOST_PLACES).map((module) => view?.link(moduleName(module), view.nodesOf(module, finding.op)) || moduleName(module));
  const places = [...modules, finding.where.length > MOST_PLACES && `${finding.where.length - MOST_PLACES} more`].filter(Boolean);
  return html("li", {}, [
    html("h3", {}, [[finding.code.replaceAll("-", " "), finding.op].filter(Boolean).join(": "), html("span", {}, [stake.filter(Boolean).join(" · ")])]),
    detailList([
      ["why", html("span", {}, withCode(finding.evidence))],
      ["next", html("span", { class: "action" }, withCode(finding.action))],
      ["code", finding.change?.length > 0 && html("pre", {}, [finding.change.join("\n")])],
      ["where", places.length > 0 && html("span", {}, places.flatMap((place, i) => (i ? [", ", place] : [place])))],
      ["lines", firstFew(finding.lines.map(baseName), MOST_PLACES)],
    ]),
  ]);
}

/** Those of this method and phase, and those of the whole program. @param {object} data @param {object} group @param {?GraphView} view @returns {HTMLElement} */
function findingsCard({ advice, closing }, group, view) {
  const OPEN = 3;
  const isHere = ({ method, phase }) => (method ?? group.method) === group.method && (phase ?? group.phase) === group.phase;
  const items = advice.rows.filter(isHere).map((finding) => findingItem(finding, view));
  const elsewhere = [...new Set(advice.rows.filter((finding) => !isHere(finding)).map(nameOf))];
  const body = [
    items.length === 0 && html("p", {}, [`No known cause takes ${percent(advice.least_share)} of an inference or more.`]),
    html("ol", { class: "findings" }, items.slice(0, OPEN)),
    items.length > OPEN && html("details", {}, [html("summary", {}, [counted(items.length - OPEN, "more finding")]), html("ol", { class: "findings", start: OPEN + 1 }, items.slice(OPEN))]),
    remarks([elsewhere.length > 0 && `There are also findings for ${elsewhere.join(" and ")}.`, ...advice.remarks.filter((text) => !closing.includes(text))]),
  ];
  return card("What to try", body, { hint: advice.rows.some((finding) => isHere(finding) && finding.time !== null) ? "a finding's time is the most that removing it can gain" : "" });
}

/** @param {?object} tokens @returns {HTMLElement | null} */
function tokensCard(tokens) {
  if (!tokens) return null;
  const { rows, unit, growth, prompts } = tokens;
  const rate = ({ tokens_per_second: value }) => (typeof value !== "number" ? "" : value >= 100 ? Math.round(value).toLocaleString("en") : value.toPrecision(3));
  const figures = facts([
    [`time to first token${prompts > 1 ? ", median" : ""}`, figure(tokens.time_to_first_token, unit)],
    ...rows.map((row) => [row.phase, rate(row) && `${rate(row)} tokens/s`]),
    [`a step's growth over ${growth?.steps} steps`, growth && changeText(growth.change)],
  ]);
  const table = plainTable([
    { title: "Phase", text: (row) => row.phase },
    { title: "Method", text: (row) => row.method ?? "" },
    { title: "Tokens", text: (row) => figure(row.tokens, "count"), value: (row) => row.tokens },
    { title: "Calls", text: (row) => figure(row.runs, "count"), value: (row) => row.runs, isMinor: true },
    { title: "Median call", text: (row) => figure(row.p50, unit), value: (row) => row.p50 },
    { title: "p90", text: (row) => figure(row.p90, unit), value: (row) => row.p90, isMinor: true },
  ], rows);
  const lacksRate = tokens.why_uncounted && `The prefill has no rate: ${tokens.why_uncounted}.`;
  return card("Tokens", [figures, table, remarks([lacksRate])], { hint: "the model alone: sampling and tokenizing are not in an ETDump" });
}

const HEAP_KINDS = new Map([
  ["planned", "activations and state, as the .pte plans them"],
  ["delegate weights", "the backend's packed copy"],
  ["delegate indirection", "its pointers for sliding windows"],
  ["delegate workspace", "its activations"],
  ["runtime", "the runtime's own structures"],
]);

/** The heap of the whole program, by kind. @param {object} footprint @param {string[]} texts @param {string} size @returns {HTMLElement} */
function footprintCard(footprint, texts, size) {
  const bytes = (value) => value > 0 && figure(value, "bytes");
  const figures = facts([
    [footprint.unknown.length ? "heap, at least" : "heap, estimated", bytes(footprint.heap_bytes)],
    ["heap, measured", bytes(footprint.measured?.heap_bytes)],
    ["peak resident, measured", bytes(footprint.measured?.peak_rss_bytes)],
    ["files, on top", bytes(footprint.file_bytes)],
  ]);
  const parts = [...groupedBy(footprint.parts, (part) => part.kind)].map(([kind, some]) => {
    const total = sumOf(some, (part) => part.bytes);
    return { name: kind, about: HEAP_KINDS.get(kind), color: PALETTE[[...HEAP_KINDS.keys()].indexOf(kind)] ?? OTHER_COLOR, amount: bytes(total), share: total / footprint.heap_bytes };
  });
  return card("Memory", [figures, ...shareChart(parts.sort((a, b) => b.share - a.share)), remarks(texts)], { size, hint: "to load every method and run it once" });
}
