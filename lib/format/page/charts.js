// The small charts: latency by run, the split, one run's timeline, and two distributions.

/** @param {number[]} values @returns {number} */
function largest(values) {
  return values.reduce((a, b) => Math.max(a, b), 0);
}

/** @param {{latencies: number[], numbers: number[], outliers: boolean[], p50: number, unit: string}} group @returns {SVGElement} */
function latencyChart({ latencies, numbers, outliers, p50, unit }) {
  const [left, right, top, bottom] = [62, 780, 16, 122];
  // A cold first run would flatten the rest, so outliers are cut off at the top.
  const highest = largest(latencies);
  const ceiling = Math.min(highest, 1.6 * largest(latencies.filter((_, run) => !outliers[run]))) || 1;
  const y = (value) => bottom - Math.min(value / ceiling, 1) * (bottom - top);
  const perBar = Math.ceil(latencies.length / 360);
  const step = (right - left) / Math.ceil(latencies.length / perBar);
  const parts = [0, ceiling / 2, ceiling].flatMap((value) => [
    svg("line", { class: "grid", x1: left, x2: right, y1: y(value), y2: y(value) }),
    svg("text", { x: left - 6, y: y(value) + 4, "text-anchor": "end" }, [value ? figure(value, unit) : "0"]),
  ]);
  for (let first = 0; first < latencies.length; first += perBar) {
    const slowest = largest(latencies.slice(first, first + perBar));
    const run = latencies.indexOf(slowest, first);
    const shape = { x: left + (first / perBar) * step, y: y(slowest), width: Math.min(step * 0.8, 40), height: bottom - y(slowest) };
    parts.push(svg("rect", { ...shape, class: outliers[run] ? "outlier" : "run" }, [svg("title", {}, [`run ${numbers[run]}: ${figure(slowest, unit)}`])]));
    if (slowest > ceiling && slowest === highest) parts.push(svg("text", { x: Math.min(shape.x, right - 70), y: top - 5 }, [`↑ ${figure(slowest, unit)}`]));
  }
  parts.push(
    svg("line", { class: "median", x1: left, x2: right, y1: y(p50), y2: y(p50) }),
    svg("text", { x: left, y: bottom + 15 }, [`run ${numbers[0]}`]),
    svg("text", { x: right, y: bottom + 15, "text-anchor": "end" }, [`${numbers.at(-1)}`]),
  );
  return svg("svg", { viewBox: "0 0 784 140", role: "img", "aria-label": `Latency by run; the median is ${figure(p50, unit)}` }, parts);
}

/** @param {{typical_split: Record<string, ?number>, p50: number, unit: string}} group @returns {HTMLElement[]} */
function splitChart({ typical_split: split, p50, unit }) {
  const entries = Object.entries(split);
  const fixed = new Map([["(not delegated)", "var(--caution)"], ["(runtime)", "var(--grey)"]]);
  fixed.set(Object.keys(split).find((name) => !fixed.has(name)), "var(--accent)");
  const color = (name) => fixed.get(name) ?? colorOf(name);
  const bar = entries.map(([name, share]) => html("div", { style: { flex: `${share ?? 0} 0 0`, background: color(name) } }));
  const legend = entries.map(([name, share]) =>
    html("div", { class: "legend" }, [
      html("i", { style: { background: color(name) } }),
      html("span", {}, [name.replace(/^\((.*)\)$/, "$1")]),
      html("small", { class: "quiet" }, [figure(share * p50, unit)]),
      html("b", {}, [percent(share)]),
    ]),
  );
  return [html("div", { class: "split" }, bar), ...legend];
}

/**
 * @param {{timeline: {run: number, latency: number, cut: boolean, spans: number[][]}, rows: object[], unit: string}} group
 * @param {(row: object) => void} choose @returns {HTMLElement}
 */
function timelineCard({ timeline, rows, unit }, choose) {
  const length = Math.max(timeline.latency, largest(timeline.spans.map(([, , start, time]) => start + time))) || 1;
  const boxes = timeline.spans.map(([index, lane, start, time]) => {
    const row = rows[index];
    const isCall = row.name === "DELEGATE_CALL";
    const name = isCall ? row.backend ?? "delegate" : row.key;
    const place = { left: `${(100 * start) / length}%`, width: `max(1px, ${(100 * time) / length}%)`, top: `${lane * 22}px` };
    const title = `${name}${row.module ? ` in ${row.module}` : ""}: ${row.unit === unit ? figure(time, unit) : "on the backend's own clock"}`;
    return html("div", { class: "box", title, style: { ...place, background: colorOf(name) }, onclick: () => choose(row) }, [html("span", {}, [name])]);
  });
  const lanes = html("div", { class: "boxes", style: { height: `${22 * (largest(timeline.spans.map(([, lane]) => lane)) + 1) + 2}px` } }, boxes);
  const axis = html("div", { class: "axis" }, [0, 0.25, 0.5, 0.75, 1].map((part) => html("span", {}, [part ? figure(part * length, unit) : "0"])));
  const content = html("div", {}, [lanes, axis]);
  const zoom = html("input", {
    type: "range", min: 0, max: 7, step: 0.25, value: 0, "aria-label": "Zoom the timeline",
    oninput: () => (content.style.width = `${100 * 2 ** zoom.value}%`),
  });
  const hint = `run ${timeline.run}, nearest the median${timeline.cut ? "; only its first 20,000 events" : ""}`;
  return card("Timeline", [html("div", { class: "scroller", tabindex: 0 }, [content])], { hint, tools: [html("span", { class: "quiet" }, ["zoom"]), zoom] });
}

/** Each side's samples as dots on one axis. @param {object} total @returns {SVGElement} */
function distributionChart(total) {
  const [left, right] = [70, 1160];
  const all = [...total.base_samples, ...total.new_samples].sort((a, b) => a - b);
  // A cold run would squeeze the rest into a corner, so far outliers stop at the edge.
  const high = Math.min(all.at(-1), 1.5 * all[Math.floor((all.length - 1) * 0.9)]);
  const x = (value) => left + (high > all[0] ? Math.min((value - all[0]) / (high - all[0]), 1) : 0.5) * (right - left);
  const parts = (high > all[0] ? [0, 0.25, 0.5, 0.75, 1] : [0.5]).flatMap((part) => {
    const value = all[0] + part * (high - all[0]);
    const more = part === 1 && high < all.at(-1) ? " or more" : "";
    return [
      svg("line", { class: "grid", x1: x(value), x2: x(value), y1: 4, y2: 116 }),
      svg("text", { x: x(value), y: 132, "text-anchor": "middle" }, [figure(value, total.unit) + more]),
    ];
  });
  for (const [side, y] of [["base", 32], ["new", 88]]) {
    const samples = total[`${side}_samples`];
    parts.push(svg("text", { x: 0, y: y + 4 }, [side]));
    samples.forEach((value, i) => {
      if (i % Math.ceil(samples.length / 2000)) return;
      const dot = { class: side, cx: x(value), cy: y + ((i * 0.618) % 1) * 30 - 15, r: samples.length > 100 ? 2.5 : 5 };
      parts.push(svg("circle", dot, [svg("title", {}, [figure(value, total.unit)])]));
    });
    if (samples.length) parts.push(svg("line", { class: "median", x1: x(total[side]), x2: x(total[side]), y1: y - 24, y2: y + 24 }));
  }
  return svg("svg", { viewBox: "0 0 1210 138", role: "img", "aria-label": "The samples of both sides" }, parts);
}
