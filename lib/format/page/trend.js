// The page of a trend. Each of its totals has the series' rows, and the times of its largest layers at each point.

const TREND_PLOT = { left: 70, right: 1195, top: 14, bottom: 214 };

/** The middle of a point's column. @param {number} index @param {number} count @returns {number} */
function pointX(index, count) {
  return TREND_PLOT.left + ((index + 0.5) / count) * (TREND_PLOT.right - TREND_PLOT.left);
}

/** Three to six multiples of 1, 2 or 5 times a power of ten. @param {number} low @param {number} high @returns {number[]} */
function roundValues(low, high) {
  const least = (high - low || 1) / 6;
  const step = [1, 2, 5, 10].map((digit) => digit * 10 ** Math.floor(Math.log10(least))).find((each) => each >= least);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

/** "+12.4%", or "36.0×" from three times the start's time on. @param {number} change @returns {string} */
function totalText(change) {
  return change < 2 ? changeText(change) : `${(1 + change).toFixed(1)}×`;
}

/** @param {object} row @returns {string} */
function stepText(row) {
  if (row.layer !== null || row.moved_layer === null) return shortOp(row.layer ?? "");
  return `${shortOp(row.moved_layer)} (${changeText(row.moved_by)}, hidden by the machine's drift)`;
}

/**
 * A plot's grid and labels, around what `draw` gives.
 * @param {object[]} rows @param {{low: number, high: number, text: (value: number) => string, label: string}} axis
 * @param {(y: (value: number) => number) => SVGElement[]} draw @returns {SVGElement}
 */
function trendPlot(rows, { low, high, text, label }, draw) {
  const { left, right, top, bottom } = TREND_PLOT;
  const y = (value) => bottom - Math.min(Math.max((value - low) / (high - low || 1), 0), 1) * (bottom - top);
  const grid = roundValues(low, high).flatMap((value) => {
    return [
      svg("line", { class: "grid", x1: left, x2: right, y1: y(value), y2: y(value) }),
      svg("text", { x: left - 6, y: y(value) + 4, "text-anchor": "end" }, [text(value)]),
    ];
  });
  const labels = rows.flatMap((row, i) => {
    if ((rows.length - 1 - i) % Math.ceil(rows.length / 10)) return [];
    const shown = row.label.length > 16 ? `${row.label.slice(0, 15)}…` : row.label;
    return [svg("text", { x: Math.min(pointX(i, rows.length), right - 35), y: bottom + 16, "text-anchor": "middle" }, [shown])];
  });
  return svg("svg", { viewBox: "0 0 1210 236", role: "img", "aria-label": label }, [...grid, ...draw(y), ...labels]);
}

/** The total change at each point, inside its interval, with the steps marked. @param {object[]} rows @param {?number} threshold @returns {SVGElement} */
function driftChart(rows, threshold) {
  const bounds = rows.map((row) => row.interval ?? [row.total_change, row.total_change]);
  const low = -largest(bounds.map(([least]) => -Math.max(least, -1)));
  const high = Math.max(Math.min(largest(bounds.map(([, most]) => most)), 2 * largest(rows.map((row) => row.total_change)) + 0.5), threshold ?? 0, low + 0.05);
  return trendPlot(rows, { low, high, text: changeText, label: "The change since the start" }, (y) => {
    const at = (value, i) => `${pointX(i, rows.length)},${y(value)}`;
    const band = [...bounds.map(([, most], i) => at(most, i)), ...bounds.map(([least], i) => at(least, i)).reverse()];
    const dots = rows.map((row, i) => {
      const look = row.step ? `step ${row.change > 0 ? "slower" : "faster"}` : "new";
      const title = `${row.label}: ${changeText(row.total_change)}${row.step ? `, a step of ${changeText(row.change)} in ${shortOp(row.layer ?? "an unknown layer")}` : ""}`;
      return svg("circle", { class: look, cx: pointX(i, rows.length), cy: y(row.total_change), r: row.step ? 6 : rows.length > 100 ? 1.5 : 3.5 }, [svg("title", {}, [title])]);
    });
    return [
      svg("polygon", { class: "band", points: band.join(" ") }),
      threshold !== null && svg("line", { class: "median", x1: TREND_PLOT.left, x2: TREND_PLOT.right, y1: y(threshold), y2: y(threshold) }),
      svg("polyline", { class: "series", points: rows.map((row, i) => at(row.total_change, i)).join(" ") }),
      ...dots,
    ];
  });
}

/** @param {object[]} rows @param {{key: string, times: number[]}[]} stack @param {string} unit @returns {Child[]} */
function stackedLayers(rows, stack, unit) {
  // Layers' names can differ in one digit, so neighbours get their colours by position.
  const color = (layer, i) => (layer.key === "(the rest)" ? "var(--grey)" : `hsl(${(215 + i * 137.5) % 360} 55% var(--tint))`);
  const name = (layer) => shortOp(layer.key) || "(root)";
  const half = (TREND_PLOT.right - TREND_PLOT.left) / rows.length / 2;
  const high = largest(rows.map((_, i) => stack.reduce((sum, layer) => sum + layer.times[i], 0)));
  const chart = trendPlot(rows, { low: 0, high, text: (value) => (value ? figure(value, unit) : "0"), label: "The layers' times, stacked" }, (y) => {
    const edge = (values) => values.flatMap((value, i) => [-half, half].map((side) => `${pointX(i, rows.length) + side},${y(value)}`));
    let below = rows.map(() => 0);
    return stack.map((layer, position) => {
      const above = below.map((value, i) => value + layer.times[i]);
      const points = [...edge(above), ...edge(below).reverse()].join(" ");
      below = above;
      return svg("polygon", { class: "tensor", points, style: { fill: color(layer, position) } }, [svg("title", {}, [name(layer)])]);
    });
  });
  const legend = stack.map((layer, position) =>
    html("div", { class: "legend" }, [
      html("i", { style: { background: color(layer, position) } }),
      html("span", {}, [name(layer)]),
      html("small", { class: "quiet" }, [`${figure(layer.times[0], unit)} → ${figure(layer.times.at(-1), unit)}`]),
    ]),
  );
  return [chart, ...legend.reverse()];
}

/** @param {object} data @param {object} total @returns {HTMLElement[]} */
function trendCards(data, total) {
  const rows = total.rows.map((row, i) => ({ ...row, number: i + 1 }));
  const stepLook = (row) => (!row.step ? "quiet" : row.change > 0 ? "slower" : "faster");
  const columns = [
    { title: "Point", text: (row) => String(row.number), value: (row) => row.number },
    { title: "Label", text: (row) => row.label },
    { title: "Time", text: (row) => figure(row.time, row.unit), value: (row) => row.time },
    { title: "Change", text: (row) => changeText(row.change), value: (row) => row.change, look: stepLook },
    { title: "Total", text: (row) => totalText(row.total_change), value: (row) => row.total_change },
    { title: "Step in", text: stepText },
    ...[["Size", "file_bytes", "bytes"], ["Heap", "heap_bytes", "bytes"], ["MACs", "macs", "count"]]
      .filter(([, field]) => rows.some((row) => row[field] !== null))
      .map(([title, field, unit]) => ({ title, text: (row) => figure(row[field], unit), value: (row) => row[field] })),
  ];
  const isGate = data.threshold !== null;
  const summary = facts([
    ["verdict", isGate && (total.verdict === "same" ? `within ${percent(data.threshold)}` : total.verdict), total.verdict],
    ["since the start", totalText(total.total_change)],
    ["95% interval", total.interval?.map(totalText).join(" to ")],
    ["points", String(total.points)],
    ["steps", String(rows.filter((row) => row.step).length)],
  ]);
  const remarks = [...total.lines, isGate && total.reason, ...data.doubts, ...data.notes.map(({ message }) => message)].filter(Boolean);
  return [
    html("section", { class: "card", "aria-label": "Summary" }, [summary, notes(remarks)]),
    card("Change since the start", [driftChart(rows, data.threshold)], { hint: `large dots are steps; the band is the 95% interval${isGate ? ", and the dashed line the threshold" : ""}` }),
    card("Layers", stackedLayers(rows, total.stack, data.unit), { hint: rows.some((row) => row.pair) ? "as on the first point's machine" : "" }),
    tableCard("Points", columns, rows, {}),
  ];
}
