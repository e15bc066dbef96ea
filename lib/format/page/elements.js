// Building blocks. Names come from files, so they only ever become text nodes or attribute values.
"use strict";

/** @typedef {Node | string | null | false} Child */

/**
 * @template {Element} T
 * @param {T} element @param {Record<string, any>} attributes @param {Child[]} children @returns {T}
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else element.setAttribute(name, value);
  }
  for (const child of children) if (child) element.append(child);
  return element;
}

/** @param {string} tag @param {Record<string, any>} attributes @param {Child[]} children @returns {HTMLElement} */
function html(tag, attributes = {}, children = []) {
  return fill(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Record<string, any>} attributes @param {Child[]} children @returns {SVGElement} */
function svg(tag, attributes = {}, children = []) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {string} title @param {Child[]} body
 * @param {{size?: string, hint?: string, tools?: Child[]}} options @returns {HTMLElement}
 */
function card(title, body, { size = "", hint = "", tools = [] } = {}) {
  const heading = html("div", { class: "heading" }, [
    html("h2", {}, [title]),
    html("span", { class: "quiet" }, [hint]),
    html("div", { class: "tools" }, tools),
  ]);
  return html("section", { class: `card ${size}`, "aria-label": title }, [heading, ...body]);
}

/** @param {Child[]} body @returns {HTMLElement} */
function summaryCard(body) {
  return html("section", { class: "card", "aria-label": "Summary" }, body);
}

/** @param {string} text @param {() => void} onclick @param {Record<string, any>} attributes @returns {HTMLElement} */
function button(text, onclick, attributes = {}) {
  return html("button", { type: "button", onclick, ...attributes }, [text]);
}

/** @param {string} label @param {string[]} names @param {(position: number) => void} choose @param {string} [id] @returns {HTMLElement} */
function choice(label, names, choose, id) {
  const list = html("select", { ...(id && { id }), onchange: () => choose(list.selectedIndex) }, names.map((name) => html("option", {}, [name])));
  return html("label", { class: "quiet" }, [`${label} `, list]);
}

/** An entry without a value is left out. @param {[string, Child][]} entries @returns {HTMLElement} */
function detailList(entries) {
  return html("dl", { class: "details" }, entries.filter(([, value]) => value).flatMap(([term, value]) => [html("dt", {}, [term]), html("dd", {}, [value])]));
}

/** The frames of torch's own modules say nothing of the model, and are left out. @param {?{source: string, frames: object[]}} stack @returns {HTMLElement} */
function stackList(stack) {
  if (!stack) return html("p", { class: "quiet" }, ["No single line of the model is known for it."]);
  const placeOf = ({ file, line }) => `${file}:${line}`;
  const frames = stack.frames.filter((frame) => placeOf(frame) === stack.source || !/[\\/]torch[\\/]nn[\\/]/.test(frame.file));
  const item = (frame) =>
    html("li", { class: placeOf(frame) === stack.source ? "own" : "", title: placeOf(frame) }, [`${baseName(placeOf(frame))} in ${frame.function}`, html("code", {}, [frame.text])]);
  return html("ol", { class: "stack" }, frames.map(item));
}

/** @param {[string, Child, string?][]} entries label, value and class @returns {HTMLElement} */
function facts(entries) {
  const fact = ([label, value, look]) => html("div", {}, [html("dt", {}, [label]), html("dd", { class: look ?? "" }, [value])]);
  return html("dl", { class: "facts" }, entries.filter(([, value]) => value).map(fact));
}

/** Backticks mark a command. A flag is code too, which keeps a line from breaking after its dash. @param {string} text @returns {Child[]} */
function withCode(text) {
  return text.split(/(`[^`]*`|\B--?[A-Za-z][\w=-]*)/).map((part, i) => (i % 2 ? html("code", {}, [part.replaceAll("`", "")]) : part));
}

/** What could mislead. A report's own notes come with a code. @param {(string | {message: string})[]} texts @returns {HTMLElement} */
function notes(texts) {
  return html("ul", { class: "notes" }, texts.map((text) => html("li", {}, withCode(text.message ?? text))));
}

/** What is good to know. @param {(string | false)[]} texts @returns {HTMLElement} */
function remarks(texts) {
  return html("ul", { class: "remarks" }, texts.filter(Boolean).map((text) => html("li", {}, withCode(text))));
}

const NANOSECONDS = { s: 1e9, ms: 1e6, us: 1e3, ns: 1 };

/** Three digits, in a unit that suits the value. @param {?number} value @param {string} unit @returns {string} */
function figure(value, unit) {
  if (typeof value !== "number") return "";
  if (unit === "bytes") return bytesText(value);
  if (!(unit in NANOSECONDS)) return `${Math.round(value).toLocaleString("en")}${unit === "count" ? "" : ` ${unit}`}`;
  const nanoseconds = value * NANOSECONDS[unit];
  const shown = Object.keys(NANOSECONDS).find((name) => Math.abs(nanoseconds) >= 0.9995 * NANOSECONDS[name]) ?? "ns";
  const amount = nanoseconds / NANOSECONDS[shown];
  const digits = shown === "ns" || Math.abs(amount) >= 99.95 ? amount.toFixed(0) : amount.toPrecision(3);
  return `${digits} ${shown === "us" ? "µs" : shown}`;
}

// A size is often exactly half way, as 312.5 KiB is. The terminal rounds that to the even digit.
const BYTES_FORMATS = [{ maximumFractionDigits: 0 }, { minimumSignificantDigits: 3, maximumSignificantDigits: 3 }].map(
  (digits) => new Intl.NumberFormat("en", { ...digits, roundingMode: "halfEven" }),
);

/** @param {number} bytes @returns {string} */
function bytesText(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.abs(bytes) || 1) / 10), 4);
  if (power <= 0) return `${Math.round(bytes).toLocaleString("en")} B`;
  const amount = bytes / 1024 ** power;
  return `${BYTES_FORMATS[Math.abs(amount) >= 99.95 ? 0 : 1].format(amount)} ${"KMGT"[power - 1]}iB`;
}

/** @param {?number} fraction @returns {string} */
function percent(fraction) {
  return typeof fraction === "number" ? `${(fraction * 100).toFixed(1)}%` : "";
}

/** @param {?number} value @param {string} text @returns {string} */
function signed(value, text) {
  return value > 0 ? `+${text}` : text;
}

/** @param {string} name @returns {string} */
function shortOp(name) {
  return name.replace(/(^| )(aten|dim_order_ops|quantized_decomposed)\./, "$1").replace(/\.default\b/, "");
}

/** @param {string} path @returns {string} */
function baseName(path) {
  return path.split(/[\\/]/).pop();
}

/** @param {?string} path @returns {string} */
function moduleName(path) {
  return path === "" ? "(root)" : path ?? "";
}

/** @param {number} count @param {string} noun @returns {string} */
function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** "a, b and 3 more" @param {string[]} texts @param {number} most @returns {string} */
function firstFew(texts, most) {
  return texts.slice(0, most).join(", ") + (texts.length > most ? ` and ${texts.length - most} more` : "");
}

/** Lets a long name wrap after its dots and slashes. @param {string} text @returns {Child[]} */
function breakable(text) {
  return (text.match(/[^./]*[./]|[^./]+/g) ?? []).flatMap((part, i) => (i ? [html("wbr"), part] : [part]));
}

/** A text matches if it has every word of the query, in any case. @param {string} query @returns {(text: string) => boolean} */
function matcherOf(query) {
  const words = query.toLowerCase().split(/\s+/);
  return (text) => words.every((word) => text.toLowerCase().includes(word));
}

/** @template T @param {T[]} items @param {(item: T) => number} amountOf @returns {number} */
function sumOf(items, amountOf) {
  return items.reduce((sum, item) => sum + amountOf(item), 0);
}

/** @template T, K @param {T[]} items @param {(item: T) => K} keyOf @returns {Map<K, T[]>} */
function groupedBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

/** Makes `item` the one stop of the Tab key in `list`. @param {Element} list @param {?HTMLElement} item */
function focusOnly(list, item) {
  if (!item) return;
  for (const stop of list.querySelectorAll('[tabindex="0"]')) stop.tabIndex = -1;
  item.tabIndex = 0;
  item.focus();
}
