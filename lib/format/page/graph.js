// The graph view: modules that open and fold, coloured by time, with the partitions outlined.

const GRAPH_BOX = { nodeWidth: 176, moduleWidth: 232, widest: 300, letter: 7.4, line: 16, padding: 10 };
const SPLIT_MARK = "✂︎";

class GraphView {
  /** @param {object} graph @param {{title: string, unit: string, rows: object[]}[]} clocks none without a dump @param {object[]} stacks */
  constructor(graph, clocks, stacks) {
    this.graph = graph;
    this.stacks = stacks;
    this.tree = graphTree(graph);
    this.clocks = clocks.map((clock) => new GraphTimes(this.tree, clock));
    this.times = this.clocks[0];
    this.classes = new Map(graph.classes);
    this.backendColor = backendColors(graph.partitions.map(({ backend }) => backend));
    /** In the order in which they were opened. @type {Set<Box>} */
    this.open = openAtFirst(this.tree.root);
    /** A box, or a partition's number. @type {Box | number | null} */
    this.selected = null;
    /** The nodes that the search found, and how many of them were visited. */
    this.found = { nodes: [], visited: 0 };
    this.scale = 1;
    this.isZoomedByHand = false;
    this.canvas = html("div", { class: "canvas" });
    this.sheet = html("div", { class: "sheet" }, [this.canvas]);
    this.pane = html("div", { id: "graph", class: "pane", tabindex: 0, role: "group", "aria-label": "The graph. Tab moves between its boxes" }, [this.sheet]);
    this.details = html("div", { id: "node", class: "aside", "aria-live": "polite" });
    this.key = html("div");
    this.count = html("span", { id: "found", class: "quiet", "aria-live": "polite" });
    this.panByDragging();
  }

  /** @returns {HTMLElement} */
  card() {
    const search = html("input", {
      id: "find", type: "search", placeholder: "Find an op, module or line", "aria-label": "Find a node; Enter goes to the next",
      oninput: () => this.find(search.value),
      onkeydown: (event) => event.key === "Enter" && this.visitNext(this.found),
    });
    const tools = [
      this.count,
      search,
      this.clocks.length > 1 && choice("Colour by", this.clocks.map(({ title }) => title), (i) => ((this.times = this.clocks[i]), this.draw())),
      button("−", () => this.zoomByHand(this.scale / 1.25), { "aria-label": "Zoom out" }),
      button("+", () => this.zoomByHand(this.scale * 1.25), { "aria-label": "Zoom in" }),
      button("Fit", () => this.zoomByHand(Math.min(1, this.pane.clientWidth / this.layout.width, this.pane.clientHeight / this.layout.height))),
      button("Reset", () => this.reset()),
    ];
    // The pane has no size until the card is in the document.
    queueMicrotask(() => this.reset());
    const body = [this.splitsLine(), html("div", { class: "beside" }, [this.pane, this.details]), this.key];
    return (this.element = card("Graph", body, { hint: "click a module to open it, and its name to fold it", tools }));
  }

  /** How many partitions there are, and a button for each operator that splits them. @returns {HTMLElement} */
  splitsLine() {
    const MOST_OPS = 12;
    const { partitions, nodes } = this.graph;
    const backends = [...groupedBy(partitions, ({ backend }) => backend)].map(([backend, some]) => `${counted(some.length, "partition")} of ${backend}`);
    const splitters = splittersAmong(this.graph, this.tree.root.nodes);
    const buttons = splitters.slice(0, MOST_OPS).map(([op, ids]) => {
      const tour = { nodes: ids, visited: 0 };
      return button(`${SPLIT_MARK} ${op}${ids.length > 1 ? ` ×${ids.length}` : ""}`, () => this.visitNext(tour), { class: "chip splits", title: "Show the next such node" });
    });
    const text = `${counted(nodes.length, "node")}; ${backends.join(" and ") || "nothing is delegated"}${buttons.length ? ", split by" : "."}`;
    return html("p", { id: "splits", class: "chips" }, [text, ...buttons, splitters.length > MOST_OPS && `and ${splitters.length - MOST_OPS} more`]);
  }

  reset() {
    this.isZoomedByHand = false;
    this.open = openAtFirst(this.tree.root);
    this.draw();
    this.select(this.tree.root);
    const [[, biggest]] = [...this.layout.boxes].sort(([a], [b]) => b.nodes.length - a.nodes.length);
    this.pane.scrollTo((biggest.x + biggest.width / 2) * this.scale - this.pane.clientWidth / 2, 0);
  }

  /** The lines of a box under its first. @param {Box} box @returns {[Child, string][]} content and class */
  linesOf(box) {
    const { graph } = this;
    if (box.values) return box.values.length > 1 ? [] : [[graph.values[box.values[0]].type, "quiet"]];
    if (box.kind === "node") {
      const node = graph.nodes[box.nodes[0]];
      const inner = node.module !== box.parent.module && pathWithin(node.module, box.parent.module);
      const shape = graph.values[node.outputs[0]]?.type.replace(/^\S+ /, "");
      return [[[inner, shape].filter(Boolean).join(" · "), "quiet"], node.undecided && ["? may be delegated", "quiet"], node.partitions?.length > 1 && [`? ${partitionsText(graph, box)}`, "quiet"]].filter(Boolean);
    }
    const className = box.kind === "module" && this.classes.get(box.module)?.split(".").pop();
    const splitters = splittersAmong(graph, box.nodes).map(([op]) => op);
    const partitions = box.partition === null ? partitionsIn(graph, box) : [];
    return [
      [[className, counted(box.nodes.length, "node")].filter(Boolean).join(" · "), "quiet"],
      partitions.length > 0 && [this.pills(partitions), "pills"],
      splitters.length > 0 && [`${SPLIT_MARK} ${splitters.join(", ")}`, "splits"],
    ].filter(Boolean);
  }

  /** A small outline for each partition that a folded module has some of. @param {number[]} partitions @returns {HTMLElement} */
  pills(partitions) {
    const MOST = 4;
    const pill = (partition) => html("i", { style: { color: this.backendColor(this.graph.partitions[partition].backend) } }, [String(partition + 1)]);
    const shown = partitions.length > MOST ? [pill(partitions[0]), "…", pill(partitions.at(-1)), ` ${partitions.length} in all`] : partitions.map(pill);
    return html("span", {}, [partitions.length > 1 ? "partitions " : "partition ", ...shown]);
  }

  /** @param {?{time: number, isShared?: boolean}} timed @returns {string} */
  timeText(timed) {
    return timed ? figure(timed.time, this.times.unit) + (timed.isShared ? "*" : "") : "";
  }

  draw() {
    const SMALLEST_READABLE = 0.75;
    const { nodeWidth, moduleWidth, widest, letter, line, padding } = GRAPH_BOX;
    const sizeOf = (box) => {
      const text = 4 * padding + letter * (shortLabel(box) + this.timeText(this.times?.of(box))).length;
      return { width: Math.min(Math.max(text, box.children.length ? moduleWidth : nodeWidth), widest), height: padding + line * (1 + this.linesOf(box).length) };
    };
    this.layout = layOutGraph(this.tree, this.open, sizeOf);
    this.paint();
    this.zoom(this.isZoomedByHand ? this.scale : Math.max(SMALLEST_READABLE, Math.min(1, this.pane.clientWidth / this.layout.width)));
  }

  paint() {
    const { width, height, boxes, outlines, edges } = this.layout;
    const timed = new Map([...boxes.keys()].map((box) => [box, this.times?.of(box)]));
    const slowest = largest([...timed.values()].map((each) => each?.time ?? 0));
    /** What stands for each box and outline. @type {Map<Box | Outline, HTMLElement>} */
    this.elements = new Map([
      ...[...outlines].map(([outline, place]) => [outline, this.outlineElement(outline, place)]),
      ...[...boxes].map(([box, place]) => [box, this.boxElement(box, place, timed.get(box), slowest)]),
    ]);
    const arrow = svg("marker", { id: "arrow", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 7, markerHeight: 7, markerUnits: "userSpaceOnUse", orient: "auto" }, [svg("path", { d: "M0 0L8 4L0 8Z" })]);
    this.lines = svg("g");
    const layer = svg("svg", { width, height, "aria-hidden": true }, [arrow, this.lines]);
    const elementsOf = (items) => [...items.keys()].map((item) => this.elements.get(item));
    this.canvas.replaceChildren(...elementsOf(outlines), layer, ...elementsOf(boxes));
    this.key.replaceChildren(this.legend(slowest, [...timed.values()], edges));
    this.mark();
  }

  /** @param {Box} box @param {Place} place @param {?object} timed @param {number} slowest @returns {HTMLElement} */
  boxElement(box, place, timed, slowest) {
    const splits = box.kind === "node" && this.graph.nodes[box.nodes[0]].splits;
    const mark = box.children.length ? "▸ " : splits ? `${SPLIT_MARK} ` : "";
    const look = ["graph-box", box.kind, splits && "splits", this.times && !timed && !box.values && "untimed"].filter(Boolean).join(" ");
    const attributes = { type: "button", class: look, style: placeStyle(place), title: box.label, onclick: () => this.click(box) };
    if (box.children.length) attributes["aria-expanded"] = false;
    const element = html("button", attributes, [
      html("span", { class: "first" }, [html("b", {}, [mark + shortLabel(box)]), html("span", {}, [this.timeText(timed)])]),
      ...this.linesOf(box).map(([text, style]) => html("span", { class: style }, [text])),
    ]);
    if (timed) element.style.background = heatColor(timed.time / slowest || 0);
    return element;
  }

  /** @param {Outline} outline @param {Place} place @returns {HTMLElement} */
  outlineElement({ box, partition }, place) {
    const timed = partition === null ? this.times?.of(box) : this.times?.ofPartition(partition);
    const time = this.timeText(timed);
    if (partition === null) {
      const name = button([`▾ ${box.label}`, time].filter(Boolean).join(" · "), () => this.click(box), { "aria-expanded": true, title: `Fold ${box.label}` });
      return html("div", { class: "outline module", style: placeStyle(place) }, [name]);
    }
    const here = sumOf(box.children, (child) => (child.partition === partition ? child.nodes.length : 0));
    const isWhole = here === this.tree.members[partition].filter((id) => this.tree.leaves[id]).length;
    const { backend } = this.graph.partitions[partition];
    const text = isWhole ? [`partition ${partition + 1}`, time].filter(Boolean).join(" · ") : `part of partition ${partition + 1}`;
    const name = button(text, () => this.select(partition), { title: backend });
    return html("div", { class: "outline partition", style: { ...placeStyle(place), color: this.backendColor(backend) } }, [name]);
  }

  /** @param {number} slowest @param {?object[]} timed @param {Edge[]} edges @returns {HTMLElement} */
  legend(slowest, timed, edges) {
    const { partitions, nodes } = this.graph;
    const backends = [...new Set(partitions.map(({ backend }) => backend))];
    const unrouted = edges.filter((edge) => !edge.points).length;
    return legend([
      slowest > 0 && [swatch(`linear-gradient(90deg, ${heatColor(0)}, ${heatColor(1)})`, "ramp"), `from 0 to ${figure(slowest, this.times.unit)}: the sum of its kernels' medians`],
      this.canvas.querySelector(".untimed") && [swatch("none", "untimed"), "no time of its own"],
      ...backends.map((backend) => [html("i", { class: "partition", style: { color: this.backendColor(backend) } }), `a partition of ${backend}`]),
      nodes.some((node) => node.splits) && [html("b", { class: "slower" }, [SPLIT_MARK]), "runs outside the delegates, between two partitions"],
      this.canvas.querySelector('[aria-expanded="false"]') && ["▸", "folded; a click opens it"],
      this.open.size > 0 && [swatch("none", "module"), "an open module"],
      timed.some((each) => each?.isShared) && ["*", "one kernel's time, shared with other boxes"],
      nodes.some((node) => node.undecided || node.partitions?.length > 1) && ["?", "these files do not tell where it runs"],
      edges.some((edge) => edge.isCall) && ["⇢", "runs a branch or a loop's body"],
      unrouted > 0 && ["⋯", `${counted(unrouted, "long edge")}, drawn only for the selected box`],
    ]);
  }

  /** Shows the selection, with its edges, and what the search found. */
  mark() {
    const found = new Set(this.found.nodes);
    for (const [item, element] of this.elements) {
      const isOutline = "box" in item;
      element.classList.toggle("selected", (isOutline ? item.partition ?? item.box : item) === this.selected);
      element.classList.toggle("found", !isOutline && item.nodes.some((id) => found.has(id)));
    }
    const { boxes, edges } = this.layout;
    const directly = (from, to) => {
      const aside = Math.max(from.x + from.width, to.x + to.width) + 14;
      const [start, end] = [from, to].map((place) => ({ x: place.x + place.width, y: place.y + place.height / 2 }));
      return [start, { x: aside, y: start.y }, { x: aside, y: end.y }, end];
    };
    this.lines.replaceChildren(
      ...edges.flatMap(({ from, to, isCall, points }) => {
        const isChosen = from === this.selected || to === this.selected;
        if (!points && !isChosen) return [];
        const look = ["edge", isChosen && "chosen", isCall && "call", !points && "long"].filter(Boolean).join(" ");
        return [svg("path", { class: look, d: curveThrough(points ?? directly(boxes.get(from), boxes.get(to))), "marker-end": "url(#arrow)" })];
      }),
    );
  }

  /** @param {Box | number} item */
  select(item) {
    this.selected = item;
    const details = typeof item === "number" ? partitionDetails(this.tree, item, this.clocks) : boxDetails(this.tree, item, this.clocks, this.stacks);
    this.details.replaceChildren(...details.filter(Boolean));
    this.mark();
  }

  /** The element of a box, open or folded. @param {Box} box @returns {HTMLElement} */
  elementOf(box) {
    return this.elements.get(box) ?? [...this.elements].find(([item]) => item.box === box && item.partition === null)[1];
  }

  /** Selects a box, and opens or folds it where it is on the screen. @param {Box} box */
  click(box) {
    if (box.children.length) {
      const before = this.elementOf(box).getBoundingClientRect();
      const top = Math.max(before.top, this.pane.getBoundingClientRect().top + 8);
      if (this.open.has(box)) this.fold(box);
      else this.openAll([...ancestorsOf(box), box]);
      this.draw();
      const element = this.elementOf(box);
      const after = element.getBoundingClientRect();
      this.pane.scrollBy((after.left + after.right - before.left - before.right) / 2, after.top - top);
      (element.querySelector("button") ?? element).focus({ preventScroll: true });
    }
    this.select(box);
  }

  /** @param {Box} box */
  fold(box) {
    if (this.open.delete(box)) for (const child of box.children) this.fold(child);
  }

  /** A layout of many boxes takes seconds, so past a limit the modules that were opened first are folded again. @param {Box[]} path */
  openAll(path) {
    const MOST_BOXES = 120;
    for (const box of path) {
      this.open.delete(box);
      this.open.add(box);
    }
    for (const box of this.open) {
      if (!path.includes(box) && shownBoxes(this.tree.root, this.open).length > MOST_BOXES) this.fold(box);
    }
  }

  /** Opens the modules around a box, selects it and brings it to the middle. @param {Box} box */
  reveal(box) {
    if (!ancestorsOf(box).every((outer) => this.open.has(outer))) {
      this.openAll(ancestorsOf(box));
      this.draw();
    }
    this.select(box);
    const [pane, place] = [this.pane, this.elementOf(box)].map((element) => element.getBoundingClientRect());
    this.pane.scrollBy((place.left + place.right - pane.left - pane.right) / 2, place.top - pane.top - Math.max((pane.height - place.height) / 2, 8));
  }

  /** For the other cards: a button that shows these nodes in the graph. @param {string} text @param {number[]} ids @returns {HTMLElement | false} */
  link(text, ids) {
    const drawn = ids.filter((id) => this.tree.leaves[id]);
    const holdsAll = (box) => {
      const inside = new Set(box.nodes);
      return drawn.every((id) => inside.has(id));
    };
    const show = () => {
      const first = this.tree.leaves[drawn[0]];
      this.reveal([first, ...ancestorsOf(first).reverse()].find(holdsAll) ?? first);
      this.element.scrollIntoView();
    };
    return drawn.length > 0 && button(text, show, { class: "link", title: "Show it in the graph" });
  }

  /** The nodes of a module; only those of `op`, if it has any. @param {string} module @param {?string} op @returns {number[]} */
  nodesOf(module, op) {
    const { nodes } = this.graph;
    const within = this.tree.root.nodes.filter((id) => nodes[id].module === module || (module && nodes[id].module.startsWith(`${module}.`)));
    const named = within.filter((id) => authorsOp(nodes[id]) === op);
    return named.length ? named.slice(0, 1) : within;
  }

  /** @param {string} query */
  find(query) {
    const matches = matcherOf(query);
    const { nodes, partitions } = this.graph;
    const textOf = (node) => [node.op, node.original_op, node.name, node.module, this.stacks[node.stack]?.source, partitions[node.partitions?.[0]]?.backend].join("\n");
    this.found = { nodes: query.trim() ? this.tree.root.nodes.filter((id) => matches(textOf(nodes[id]))) : [], visited: 0 };
    this.count.textContent = !query.trim() ? "" : this.found.nodes.length ? `${counted(this.found.nodes.length, "node")}, ringed; Enter visits them` : "no such node";
    this.mark();
  }

  /** @param {{nodes: number[], visited: number}} tour */
  visitNext(tour) {
    if (tour.nodes.length === 0) return;
    const position = tour.visited++ % tour.nodes.length;
    this.count.textContent = `${position + 1} of ${tour.nodes.length}`;
    this.reveal(this.tree.leaves[tour.nodes[position]]);
  }

  /** From then on, opening a module keeps the scale. @param {number} scale */
  zoomByHand(scale) {
    this.isZoomedByHand = true;
    this.zoom(scale);
  }

  /** Keeps the middle of the pane where it is. @param {number} wanted */
  zoom(wanted) {
    const { pane, layout } = this;
    const scale = Math.min(Math.max(wanted, 0.02), 2);
    const [x, y] = [pane.scrollLeft + pane.clientWidth / 2, pane.scrollTop + pane.clientHeight / 2].map((middle) => (middle * scale) / this.scale);
    this.scale = scale;
    Object.assign(this.sheet.style, { width: `${layout.width * scale}px`, height: `${layout.height * scale}px` });
    this.canvas.style.transform = `scale(${scale})`;
    pane.scrollTo(x - pane.clientWidth / 2, y - pane.clientHeight / 2);
  }

  /** A finger scrolls the pane by itself; this is for a mouse. */
  panByDragging() {
    const { pane } = this;
    const isOnScrollbar = ({ target, offsetX, offsetY }) => target === pane && (offsetX >= pane.clientWidth || offsetY >= pane.clientHeight);
    fill(pane, {
      onpointerdown: (event) => event.pointerType === "mouse" && !isOnScrollbar(event) && !event.target.closest("button") && pane.setPointerCapture(event.pointerId),
      onpointermove: (event) => event.pointerType === "mouse" && pane.hasPointerCapture(event.pointerId) && pane.scrollBy(-event.movementX, -event.movementY),
    }, []);
    const zoomByWheel = (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoomByHand(this.scale * 2 ** (-event.deltaY / 300));
    };
    pane.addEventListener("wheel", zoomByWheel, { passive: false });
  }
}

/** A module's path from an outer one. "0" says nothing, so a number keeps the name before it. @param {string} module @param {string} outer @returns {string} */
function pathWithin(module, outer) {
  const names = module.split(".");
  let first = outer ? Math.min(outer.split(".").length, names.length - 1) : 0;
  while (first > 0 && /^\d+$/.test(names[first])) first--;
  return names.slice(first).join(".");
}

/** @param {Box} box @returns {string} */
function shortLabel({ kind, label, parent }) {
  return kind === "module" ? pathWithin(label, parent.module) : label;
}

/** @param {Place} place @returns {Record<string, string>} */
function placeStyle({ x, y, width, height }) {
  return { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` };
}

/** @param {number} fraction of the slowest box's time @returns {string} */
function heatColor(fraction) {
  return `color-mix(in srgb, var(--heat) ${(100 * fraction).toFixed(1)}%, var(--card))`;
}

/** The page of `inspect graph`. @param {object} data @param {object} graph @returns {HTMLElement[]} */
function graphCards(data, graph) {
  return [graph.nodes.length ? new GraphView(graph, [], data.stacks).card() : card("Graph", [remarks(["The ETRecord has no nodes for this method."])])];
}
