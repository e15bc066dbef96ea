// The flame graph: modules from the top down, then operators.

/** @typedef {{name: string, time: number, parent: ?Frame, children: Map<string, Frame>, row: ?object}} Frame */

/** @param {string} title @param {object[]} rows @returns {Frame} */
function frameTree(title, rows) {
  const frame = (name, parent) => ({ name, time: 0, parent, children: new Map(), row: null });
  const root = frame(title, null);
  for (const row of rows.filter((each) => each.frames)) {
    let at = root;
    root.time += row.typical;
    for (const name of row.frames) {
      if (!at.children.has(name)) at.children.set(name, frame(name, at));
      at = at.children.get(name);
      at.time += row.typical;
    }
    if (!at.row || row.typical > at.row.typical) at.row = row;
  }
  return root;
}

/** @param {{title: string, rows: object[], unit: string, colors: Colors, measure?: string, heading?: string, id?: string}} group @param {(row: object) => void} choose @returns {HTMLElement} */
function flameCard({ title, rows, unit, colors, measure = "median time by module", heading = "Flame graph", id = "flame" }, choose) {
  const NARROWEST = 0.0015;
  const pixels = chartWidth(1200);
  const root = frameTree(title, rows);
  const area = html("div", { id, class: "boxes", onkeydown: move });
  /** @type {Map<Frame, HTMLElement>} */
  const boxes = new Map();

  /** @param {Frame} frame @param {number} depth @param {number} left @param {number} width @param {string} look */
  function addBox(frame, depth, left, width, look) {
    const isOp = frame.children.size === 0;
    const name = isOp ? shortOp(frame.name) : frame.name;
    const label = `${name}: ${figure(frame.time, unit)}, ${percent(frame.time / root.time)}`;
    const background = isOp ? colors.of(name) : MODULE_COLOR;
    const style = { left: `${100 * left}%`, width: `${100 * width}%`, top: `${depth * 22}px`, background };
    const attributes = { class: `box ${look}`, type: "button", tabindex: -1, title: label, "aria-label": label, style, onclick: () => zoom(frame) };
    boxes.set(frame, html("button", attributes, [width * pixels > 17 && name]));
  }

  /** @param {Frame} focus */
  function draw(focus) {
    boxes.clear();
    const above = [];
    for (let frame = focus.parent; frame; frame = frame.parent) above.unshift(frame);
    above.forEach((frame, depth) => addBox(frame, depth, 0, 1, "above"));
    let deepest = 0;
    const descend = (frame, depth, left) => {
      const width = frame === focus ? 1 : frame.time / focus.time;
      if (!(width >= NARROWEST)) return;
      deepest = Math.max(deepest, depth);
      addBox(frame, depth, left, width, "");
      for (const child of frame.children.values()) {
        descend(child, depth + 1, left);
        left += child.time / focus.time;
      }
    };
    descend(focus, above.length, 0);
    area.replaceChildren(...boxes.values());
    area.style.height = `${22 * (deepest + 1)}px`;
    boxes.get(focus).tabIndex = 0;
  }

  /** @param {Frame} frame */
  function zoom(frame) {
    draw(frame);
    focusOnly(area, boxes.get(frame));
    if (frame.row) choose(frame.row);
  }

  /** @param {KeyboardEvent} event */
  function move(event) {
    const frame = [...boxes.keys()].find((each) => boxes.get(each) === event.target);
    const drawn = (parent) => [...(parent?.children.values() ?? [])].filter((child) => boxes.has(child));
    const siblings = drawn(frame.parent);
    const targets = {
      ArrowUp: frame.parent,
      ArrowDown: drawn(frame)[0],
      ArrowLeft: siblings[siblings.indexOf(frame) - 1],
      ArrowRight: siblings[siblings.indexOf(frame) + 1],
    };
    if (event.key === "Escape") zoom(root);
    if (!(event.key in targets)) return;
    event.preventDefault();
    focusOnly(area, boxes.get(targets[event.key]));
  }

  draw(root);
  const reset = button("Reset zoom", () => zoom(root));
  const names = rows.filter((row) => row.frames).map((row) => shortOp(row.frames.at(-1)));
  const key = legend([[swatch(MODULE_COLOR), "the sum of what is under it"], ...colors.entries(names)]);
  return card(heading, [area, key], { hint: `${measure}; click or press Enter to zoom, arrows to move`, tools: [reset] });
}
