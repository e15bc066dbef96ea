// Colours, and the legends that say what they mean.

/** Light enough to write on, or in dark mode dark enough. */
const PALETTE = [32, 150, 350, 265, 185, 62, 310, 100].map((hue) => `hsl(${hue} 62% var(--tint))`);
const OTHER_COLOR = "var(--other)";
const MODULE_COLOR = "hsl(216 55% var(--tint))";

/** @param {string} background @param {string} look @returns {HTMLElement} */
function swatch(background, look = "") {
  return html("i", { class: look, style: { background } });
}

/** @param {([Child, string] | false)[]} entries a mark and its meaning @returns {HTMLElement} */
function legend(entries) {
  const item = ([mark, meaning]) => html("li", {}, [typeof mark === "string" ? html("b", {}, [mark]) : mark, meaning]);
  return html("ul", { class: "key", "aria-label": "Legend" }, entries.filter(Boolean).map(item));
}

/** @typedef {{of: (name: string) => string, entries: (names: string[]) => [Child, string][]}} Colors */

/**
 * The heaviest names get a colour each, and the others share one. A name in parentheses is grey.
 * @param {[string, ?number][]} weights a name may repeat @param {string} plural what the names are of
 * @returns {Colors} `entries` is the legend of a picture that has these names
 */
function paletteOf(weights, plural) {
  const isUnnamed = (name) => name.startsWith("(");
  const ranked = [...groupedBy(weights.filter(([name]) => !isUnnamed(name)), ([name]) => name)]
    .map(([name, some]) => [name, sumOf(some, ([, weight]) => weight ?? 0)])
    .sort((a, b) => b[1] - a[1]);
  const own = new Map(ranked.slice(0, PALETTE.length).map(([name], i) => [name, PALETTE[i]]));
  return {
    of: (name) => own.get(name) ?? (isUnnamed(name) ? "var(--grey)" : OTHER_COLOR),
    entries: (names) => [
      ...[...own].filter(([name]) => names.includes(name)).map(([name, color]) => [swatch(color), name]),
      names.some((name) => !own.has(name) && !isUnnamed(name)) && [swatch(OTHER_COLOR), `other ${plural}`],
      names.some(isUnnamed) && [swatch("var(--grey)"), firstFew([...new Set(names.filter(isUnnamed))], 3)],
    ],
  };
}

/** @param {string[]} backends @returns {(backend: string) => string} */
function backendColors(backends) {
  const colors = ["var(--accent)", "var(--good)", "var(--violet)"];
  const names = [...new Set(backends)].filter((name) => !name.startsWith("(")).sort();
  return (name) => (name === "(not delegated)" ? "var(--caution)" : name === "(runtime)" ? "var(--grey)" : colors[names.indexOf(name) % colors.length] ?? OTHER_COLOR);
}

/** A bar cut into shares, and a line for each. @param {{name: string, about?: string, color: string, amount: string, share: ?number}[]} parts @returns {HTMLElement[]} */
function shareChart(parts) {
  const bar = parts.map(({ share, color }) => html("div", { style: { flex: `${share ?? 0} 0 0`, background: color } }));
  const lines = parts.map(({ name, about, color, amount, share }) =>
    html("div", { class: "legend" }, [
      swatch(color),
      html("span", {}, [name, about && html("small", { class: "quiet" }, [` ${about}`])]),
      html("small", { class: "quiet" }, [amount]),
      html("b", {}, [percent(share)]),
    ]),
  );
  return [html("div", { class: "split" }, bar), ...lines];
}
