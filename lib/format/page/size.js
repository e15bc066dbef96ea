// The page of a program's size. Its data comes from lib/report/program/size_report.cpp.

/** @param {{key: string, bytes: number, share: number}[]} rows @returns {HTMLElement[]} */
function bytesChart(rows) {
  const colors = paletteOf(rows.map(({ key, bytes }) => [key, bytes]), "kinds");
  return shareChart(rows.map(({ key, bytes, share }) => ({ name: key, color: key === "padding" ? "var(--grey)" : colors.of(key), amount: figure(bytes, "bytes"), share })));
}

/** @param {{dtype: ?string, shape: ?number[], dynamic?: boolean}} tensor @returns {string} */
function tensorType({ dtype, shape, dynamic }) {
  return dtype ? `${dtype}${dynamic ? "≤" : ""}[${shape.join(",")}]` : "";
}

/** @type {Column[]} */
const WEIGHT_COLUMNS = [
  { title: "Size", text: (row) => figure(row.bytes, "bytes"), value: (row) => row.bytes, bar: true },
  { title: "Share", text: (row) => percent(row.share), value: (row) => row.share, isMinor: true },
  { title: "Module", text: (row) => moduleName(row.module) },
  { title: "Type", text: (row) => (row.key.endsWith(" scales") ? `${row.dtype} scales` : tensorType(row)) },
  { title: "First used by", text: (row) => shortOp(row.op ?? "(unused)") },
  { title: "Method", text: (row) => row.method ?? "", look: () => "quiet", isMinor: true },
  { title: "Kind", text: (row) => row.kind, look: () => "quiet", isMinor: true },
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
  const colors = paletteOf(data.stacks.map(({ frames, typical }) => [shortOp(frames.at(-1)), typical]), "parts");
  return [
    summaryCard([summary, notes(data.notes)]),
    flameCard({ title: baseName(data.file), rows: data.stacks, unit: "bytes", colors, measure: "bytes" }, () => {}),
    card("By kind", bytesChart(data.kinds), { size: "half" }),
    card("By dtype", bytesChart(data.dtypes), { size: "half" }),
    ...(weights.length ? [tableCard("Weights", WEIGHT_COLUMNS, weights)] : []),
  ];
}
