"use strict";
// The profile, what the reader has chosen, and the makers of elements. Strings become text nodes, never markup.

const [profile, spans] = JSON.parse(document.getElementById("profile").textContent);
const sources = new Map(profile.sources);
const chosen = { device: 0, kernel: 0, variant: 0, line: null };
const LANES = 32;

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (name === "style") Object.assign(node.style, value);
    else if (value !== false) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) node.append(child);
  return node;
}

const html = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const picture = (width, height, label, ...children) =>
  svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label }, children);
const caption = (x, y, look, text) => svg("text", { x, y, class: look }, text);
const hint = (...text) => html("p", { class: "faint" }, text);
const badge = (text, isGood) => html("span", { class: isGood ? "badge good" : "badge" }, text);
const bar = (part) => html("span", { class: "bar" }, html("span", { style: { width: percent(Math.min(part, 1)) } }));
const range = (count) => Array.from({ length: count }, (_, index) => index);

function fill(id, ...children) {
  const section = document.getElementById(id);
  section.replaceChildren();
  build(section, {}, children);
}

// Attributes for what can be picked with the mouse or the keyboard.
function pickable(action) {
  return { tabindex: 0, click: action, keydown: (event) => event.key === "Enter" && action() };
}

// A heading that starts with ">" is of a column of numbers. A row is its attributes and then its cells.
function table(headings, rows) {
  const side = (column) => ({ class: headings[column].startsWith(">") && "right" });
  const head = html("tr", {}, headings.map((text, column) => html("th", side(column), text.replace(/^>/, ""))));
  const body = rows.map(([attributes, ...cells]) =>
    html("tr", attributes, cells.map((cell, column) => html("td", side(column), cell))));
  return html("div", { class: "scroll" }, html("table", {}, head, body));
}

function adviceList(advice) {
  const item = ({ finding, remedy }) => html("li", {}, html("b", {}, finding + ". "), remedy);
  return advice.length > 0 && html("ul", {}, advice.map(item));
}

const ratio = (part, whole) => (whole ? part / whole : 0);
const percent = (part) => Math.round(100 * part) + "%";
const grouped = new Intl.NumberFormat("en-US");
const number = (value) => (value >= 1000 ? grouped.format(Math.round(value)) : String(Number(value.toPrecision(3))));
const counted = (count, one, many) => `${number(count)} ${count === 1 ? one : many}`;

function scaled(value, units) {
  let unit = 0;
  for (; value >= 999.5 && unit + 1 < units.length; unit++) value /= 1000;
  return number(value) + units[unit];
}

const time = (nanoseconds) => scaled(nanoseconds, [" ns", " µs", " ms", " s"]);
const bytes = (count) => scaled(count, [" B", " kB", " MB", " GB", " TB"]);
const amount = (count) => scaled(count, ["", " k", " M", " G", " T"]);
const energy = (joules) => scaled(joules * 1e6, [" µJ", " mJ", " J", " kJ"]);

// The profile leaves out counts that are 0.
const total = (counts, ...names) => names.reduce((sum, name) => sum + (counts[name] ?? 0), 0);
const dramBytes = (traffic) => total(traffic, "dram_read_bytes", "dram_write_bytes");
const sourceText = (line) => sources.get(line.file)?.[line.line] ?? "";
