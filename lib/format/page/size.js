// The page of a program's size. Its data comes from lib/report/program/size_report.cpp.

/** @param {{key: string, bytes: number, share: number}[]} rows @returns {HTMLElement[]} */
function bytesChart(rows) {
  const bar = rows.map(({ key, share }) => html("div", { style: { flex: `${share} 0 0`, background: sizeColor(key) } }));
  const legend = rows.map(({ key, bytes, share }) =>
    html("div", { class: "legend" }, [
      html("i", { style: { background: sizeColor(key) } }),
      html("span", {}, [key]),
      html("small", { class: "quiet" }, [figure(bytes, "bytes")]),
      html("b", {}, [percent(share)]),
    ]),
  );
  return [html("div", { class: "split" }, bar), ...legend];
}

/** @param {string} key @returns {string} */
function sizeColor(key) {
  return key === "padding" ? "var(--grey)" : colorOf(key);
}

/** @param {{dtype: ?string, shape: ?number[], dynamic?: boolean}} tensor @returns {string} */
function tensorType({ dtype, shape, dynamic }) {
  return dtype ? `${dtype}${dynamic ? "≤" : ""}[${shape.join(",")}]` : "";
}

/** @type {Column[]} */
const WEIGHT_COLUMNS = [
  { title: "Size", text: (row) => figure(row.bytes, "bytes"), value: (row) => row.bytes, bar: true },
  { title: "Share", text: (row) => percent(row.share), value: (row) => row.share },
  { title: "Module", text: (row) => (row.module === "" ? "(root)" : row.module ?? "") },
  { title: "Type", text: (row) => (row.key.endsWith(" scales") ? `${row.dtype} scales` : tensorType(row)) },
  { title: "First used by", text: (row) => shortOp(row.op ?? "(unused)") },
  { title: "Method", text: (row) => row.method ?? "", look: () => "quiet" },
  { title: "Kind", text: (row) => row.kind, look: () => "quiet" },
];

/** @param {object} data @returns {HTMLElement[]} */
function sizeCards(data) {
  const size = (bytes) => bytes > 0 && figure(bytes, "bytes");
  const weights = data.weights.filter((row) => row.kind);
  const summary = facts([
    ["file", size(data.file_bytes)],
    ["weights", size(weights.reduce((sum, row) => sum + row.bytes, 0))],
    ["in duplicates", size(data.duplicate_bytes)],
    ["more in a .ptd", size(data.external_bytes)],
  ]);
  const columns = WEIGHT_COLUMNS.filter((column) => weights.some((row) => column.text(row)));
  return [
    html("section", { class: "card", "aria-label": "Summary" }, [summary, notes(data.notes)]),
    flameCard({ title: baseName(data.file), rows: data.stacks, unit: "bytes", measure: "bytes" }, () => {}),
    card("By kind", bytesChart(data.kinds), { size: "half" }),
    card("By dtype", bytesChart(data.dtypes), { size: "half" }),
    ...(weights.length ? [tableCard("Weights", columns, weights, {})] : []),
  ];
}
