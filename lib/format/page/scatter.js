// Two plots of points: each layer's rate against its MACs per byte, and a decode step's latency against its position.

/** @typedef {{x: number, y: number, radius: number, color: string, label: string, choose?: () => void}} Point */
/** @typedef {{title: string, isLog: boolean, text: (value: number) => string}} Axis */

/** @param {number[]} values @param {boolean} isLog @returns {{ticks: number[], place: (value: number) => number}} */
function axisScale(values, isLog) {
  if (!isLog) {
    const rough = (largest(values) || 1) / 4;
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
    const steps = Math.ceil(largest(values) / step) || 1;
    return { ticks: Array.from({ length: steps + 1 }, (_, i) => i * step), place: (value) => value / (steps * step) };
  }
  const low = Math.floor(values.reduce((least, value) => Math.min(least, Math.log10(value)), Infinity) - 0.1);
  const high = Math.ceil(Math.log10(largest(values)) + 0.1);
  return { ticks: Array.from({ length: high - low + 1 }, (_, i) => 10 ** (low + i)), place: (value) => (Math.log10(value) - low) / (high - low) };
}

/** @param {Point[]} points @param {Axis} across @param {Axis} up @returns {SVGElement} */
function scatterChart(points, across, up) {
  const width = chartWidth(1184);
  const [left, right, top, bottom] = [66, width - 24, 14, 236];
  const [xs, ys] = [axisScale(points.map((point) => point.x), across.isLog), axisScale(points.map((point) => point.y), up.isLog)];
  const x = (value) => left + xs.place(value) * (right - left);
  const y = (value) => bottom - ys.place(value) * (bottom - top);
  const parts = [
    ...ys.ticks.flatMap((value) => [
      svg("line", { class: "grid", x1: left, x2: right, y1: y(value), y2: y(value) }),
      svg("text", { x: left - 6, y: y(value) + 4, "text-anchor": "end" }, [value ? up.text(value) : "0"]),
    ]),
    ...xs.ticks.map((value) => svg("text", { x: x(value), y: bottom + 16, "text-anchor": "middle" }, [across.text(value)])),
    svg("text", { x: (left + right) / 2, y: bottom + 34, "text-anchor": "middle" }, [across.title]),
    ...points.map((point) => {
      const circle = svg("circle", { cx: x(point.x), cy: y(point.y), r: point.radius, fill: point.color, class: "point" }, [svg("title", {}, [point.label])]);
      if (point.choose) circle.addEventListener("click", point.choose);
      return circle;
    }),
  ];
  return chart(width, 276, `${up.title} against ${across.title}`, parts);
}

/** @param {{rows: object[], unit: string}} group @param {Colors} colors @param {(row: object) => void} choose @returns {HTMLElement|false} */
function rateCard({ rows }, colors, choose) {
  const MOST_LAYERS = 1000;
  const layers = rows.filter((row) => row.macs > 0 && row.bytes > 0 && row.macs_per_second > 0).sort((a, b) => b.typical - a.typical).slice(0, MOST_LAYERS);
  if (layers.length < 2) return false;
  const rate = (value) => `${new Intl.NumberFormat("en", { maximumSignificantDigits: 3 }).format(value / 1e9)} G/s`;
  const points = layers.map((row) => ({
    x: row.macs / row.bytes,
    y: row.macs_per_second,
    radius: 2.5 + 15 * Math.sqrt(row.typical / layers[0].typical),
    color: colors.of(row.key),
    label: `${row.key} ${row.module ?? ""}: ${rate(row.macs_per_second)}, ${figure(row.typical, row.unit)}`,
    choose: () => choose(row),
  }));
  const plot = scatterChart(points, { title: "MACs per byte", isLog: true, text: String }, { title: "MACs a second", isLog: true, text: rate });
  plot.id = "rates";
  const key = legend([["○", `${layers.length === MOST_LAYERS ? "one of the 1,000 slowest layers" : "a layer"}, sized by its time`], ...colors.entries(layers.map((row) => row.key))]);
  return card("MACs a second", [plot, key], { hint: "a large circle far below its neighbours is slow for its multiply-accumulates" });
}

/** @param {{positions: number[], latencies: number[], outliers: boolean[], unit: string}} group @returns {HTMLElement|false} */
function positionCard({ positions, latencies, outliers, unit }) {
  const MOST_POINTS = 2000;
  if (positions.length < 2) return false;
  const points = positions
    .map((x, run) => ({ x, y: latencies[run], radius: 2.5, color: "var(--accent)", label: `position ${x}: ${figure(latencies[run], unit)}` }))
    .filter((_, run) => !outliers[run] && run % Math.ceil(positions.length / MOST_POINTS) === 0);
  const plot = scatterChart(points, { title: "tokens before the step", isLog: false, text: String }, { title: "Latency", isLog: false, text: (value) => figure(value, unit) });
  plot.id = "positions";
  return card("Latency by position", [plot], { hint: "a dot is a decode step, without outliers; a prompt's tokens count where --tokens gives them" });
}
