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

/** @param {[string, Child, string?][]} entries label, value and class @returns {HTMLElement} */
function facts(entries) {
  const fact = ([label, value, look]) => html("div", {}, [html("dt", {}, [label]), html("dd", { class: look ?? "" }, [value])]);
  return html("dl", { class: "facts" }, entries.filter(([, value]) => value).map(fact));
}

/** @param {string[]} texts @returns {HTMLElement} */
function notes(texts) {
  return html("ul", { class: "notes" }, texts.map((text) => html("li", {}, [text])));
}

const NANOSECONDS = { s: 1e9, ms: 1e6, us: 1e3, ns: 1 };

/** Three digits, in a unit that suits the value. @param {?number} value @param {string} unit @returns {string} */
function figure(value, unit) {
  if (typeof value !== "number") return "";
  if (unit === "bytes") return bytesText(value);
  if (!(unit in NANOSECONDS)) return `${Math.round(value).toLocaleString("en")} ${unit === "count" ? "" : unit}`;
  const nanoseconds = value * NANOSECONDS[unit];
  const shown = Object.keys(NANOSECONDS).find((name) => Math.abs(nanoseconds) >= 0.9995 * NANOSECONDS[name]) ?? "ns";
  const amount = nanoseconds / NANOSECONDS[shown];
  const digits = shown === "ns" || Math.abs(amount) >= 99.95 ? amount.toFixed(0) : amount.toPrecision(3);
  return `${digits} ${shown === "us" ? "µs" : shown}`;
}

/** @param {number} bytes @returns {string} */
function bytesText(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.abs(bytes) || 1) / 10), 4);
  if (power <= 0) return `${Math.round(bytes).toLocaleString("en")} B`;
  const amount = bytes / 1024 ** power;
  return `${Math.abs(amount) >= 99.95 ? amount.toFixed(0) : amount.toPrecision(3)} ${"KMGT"[power - 1]}iB`;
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

/** The same name always has the same colour; time without a name is grey. @param {string} name @returns {string} */
function colorOf(name) {
  if (name.startsWith("(")) return "var(--grey)";
  let hue = 0;
  for (const letter of name) hue = (hue * 31 + letter.codePointAt(0) * 47) % 360;
  return `hsl(${hue} 55% var(--tint))`;
}

/** Makes `item` the one stop of the Tab key in `list`. @param {Element} list @param {?HTMLElement} item */
function focusOnly(list, item) {
  if (!item) return;
  for (const stop of list.querySelectorAll('[tabindex="0"]')) stop.tabIndex = -1;
  item.tabIndex = 0;
  item.focus();
}
