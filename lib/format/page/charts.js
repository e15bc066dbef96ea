// The small charts: latency by run, the split, one run's timeline, and two distributions.

/** @param {number[]} values @returns {number} */
function largest(values) {
  return values.reduce((a, b) => Math.max(a, b), 0);
}

/** The width of a chart's coordinates. On a phone they are pixels, so that its text keeps its size. @param {number} onDesktop @returns {number} */
function chartWidth(onDesktop) {
  const CARD_PADDING = 26;
  return matchMedia("(max-width: 860px)").matches ? document.getElementById("main").clientWidth - CARD_PADDING : onDesktop;
}

/** @param {number} width from `chartWidth` @param {number} height @param {string} label @param {Child[]} parts @returns {SVGElement} */
function chart(width, height, label, parts) {
  return svg("svg", { class: "fitted", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label }, parts);
}

/** @param {{latencies: number[], numbers: number[], outliers: boolean[], p50: number, unit: string}} group @returns {Child[]} */
function latencyChart({ latencies, numbers, outliers, p50, unit }) {
  const width = chartWidth(784);
  const [left, right, top, bottom] = [62, width - 4, 16, 122];
  // A cold first run would flatten the rest, so outliers are cut off at the top.
  const highest = largest(latencies);
  const ceiling = Math.min(highest, 1.6 * largest(latencies.filter((_, run) => !outliers[run]))) || 1;
  const y = (value) => bottom - Math.min(value / ceiling, 1) * (bottom - top);
  const perBar = Math.ceil(latencies.length / ((right - left) / 2));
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
  const key = legend([
    [swatch("var(--accent)"), perBar > 1 ? `the slowest of ${perBar} runs` : "a run"],
    outliers.includes(true) && [swatch("var(--caution)"), "an outlier"],
    ["┄", "the median"],
    highest > ceiling && ["↑", "cut off at the top"],
  ]);
  return [chart(width, 140, `Latency by run; the median is ${figure(p50, unit)}`, parts), key];
}

/** @param {{typical_split: Record<string, ?number>, p50: number, unit: string}} group @returns {HTMLElement[]} */
function splitChart({ typical_split: split, p50, unit }) {
  const color = backendColors(Object.keys(split));
  const part = ([name, share]) => ({ name: name.replace(/^\((.*)\)$/, "$1"), color: color(name), amount: figure(share * p50, unit), share });
  return shareChart(Object.entries(split).map(part));
}

/**
 * @param {{timeline: {run: number, latency: number, cut: boolean, spans: number[][]}, rows: object[], unit: string}} group
 * @param {Colors} colors @param {(row: object) => void} choose @returns {HTMLElement}
 */
function timelineCard({ timeline, rows, unit }, colors, choose) {
  const length = Math.max(timeline.latency, largest(timeline.spans.map(([, , start, time]) => start + time))) || 1;
  const isCall = (row) => row.name === "DELEGATE_CALL";
  const lanes = html("div", { class: "boxes", style: { height: `${22 * (largest(timeline.spans.map(([, lane]) => lane)) + 1) + 2}px` } });
  const axis = html("div", { class: "axis" }, [0, 0.25, 0.5, 0.75, 1].map((part) => html("span", {}, [part ? figure(part * length, unit) : "0"])));
  const content = html("div", {}, [lanes, axis]);
  const scroller = html("div", { id: "timeline", class: "scroller", tabindex: 0, onscroll: draw }, [content]);
  const zoom = html("input", { type: "range", min: 0, max: 7, step: 0.25, value: 0, "aria-label": "Zoom the timeline", oninput: draw });

  // Thousands of boxes would take seconds. So only those in view are drawn, and one where several share a pixel.
  function draw() {
    const shown = scroller.clientWidth || chartWidth(1200);
    const pixels = (shown * 2 ** zoom.value) / length;
    content.style.width = `${100 * 2 ** zoom.value}%`;
    const scrolled = scroller.scrollLeft;
    const lastPixels = [];
    const boxes = timeline.spans.flatMap(([index, lane, start, time]) => {
      const [left, width] = [Math.floor(start * pixels), time * pixels];
      if (left + width < scrolled || left > scrolled + shown || (width < 1 && lastPixels[lane] === left)) return [];
      lastPixels[lane] = left;
      const row = rows[index];
      const name = isCall(row) ? row.backend ?? "delegate" : row.key;
      const place = { left: `${(100 * start) / length}%`, width: `max(1px, ${(100 * time) / length}%)`, top: `${lane * 22}px` };
      const title = `${name}${row.module ? ` in ${row.module}` : ""}: ${row.unit === unit ? figure(time, unit) : "in GPU time or NPU cycles"}`;
      const style = { ...place, background: isCall(row) ? MODULE_COLOR : colors.of(name) };
      return [html("div", { class: width < 3 ? "box thin" : "box", title, style, onclick: () => choose(row) }, [width > 34 && name])];
    });
    lanes.replaceChildren(...boxes);
  }

  draw();
  const drawn = timeline.spans.map(([index]) => rows[index]);
  const key = legend([drawn.some(isCall) && [swatch(MODULE_COLOR), "a delegate call"], ...colors.entries(drawn.filter((row) => !isCall(row)).map((row) => row.key))]);
  const hint = `run ${timeline.run}, nearest the median${timeline.cut ? "; only its first 20,000 events" : ""}`;
  return card("Timeline", [scroller, key], { hint, tools: [html("span", { class: "quiet" }, ["zoom"]), zoom] });
}

/** Each build's samples as dots on one axis. @param {object} total @returns {SVGElement} */
function distributionChart(total) {
  const width = chartWidth(1210);
  const [left, right] = [44, width - 46];
  const all = [...total.base_samples, ...total.new_samples].sort((a, b) => a - b);
  // A cold run would squeeze the rest into a corner, so far outliers stop at the edge.
  const high = Math.min(all.at(-1), 1.5 * all[Math.floor((all.length - 1) * 0.9)]);
  const x = (value) => left + (high > all[0] ? Math.min((value - all[0]) / (high - all[0]), 1) : 0.5) * (right - left);
  const parts = (high <= all[0] ? [0.5] : width < 600 ? [0, 0.5, 1] : [0, 0.25, 0.5, 0.75, 1]).flatMap((part) => {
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
  return chart(width, 138, "The samples of both builds", parts);
}
