// The Markdown that Sayso writes: headings, lists, tables, code and bold. No links, images or HTML.

import { el } from "./dom.js";

const FENCE = /^(`{3,})[^`]*$/;
const HEADING = /^#{1,6} (.*)/;
const ITEM = /^(?:(\d+)\.|-) /;
const RULE = /^-{3,}$/;
const DIVIDER = /^\|[-:| ]+\|$/;
const CELL = /\|((?:\\.|[^\\|])*)(?=\|)/g;
const INLINE = /\\([!-/:-@[-`{-~])|(`+)(?!`)(.*?[^`])\2(?!`)|\*\*((?:\\.|[^\\])+?)\*\*/gs;

export function markdown(text) {
  return el("div.prose", {}, blocks(text.split("\n")));
}

// Each reader below takes its own lines off the front of `lines`.
function blocks(lines) {
  const nodes = [];
  while (lines.length) {
    if (lines[0].trim()) nodes.push((readerOf(lines) ?? paragraph)(lines));
    else lines.shift();
  }
  return nodes;
}

function readerOf([line, next]) {
  if (FENCE.test(line)) return fence;
  if (HEADING.test(line)) return (lines) => el("h3", {}, inline(HEADING.exec(lines.shift())[1]));
  if (RULE.test(line)) return (lines) => lines.shift() && el("hr", {});
  if (ITEM.test(line)) return list;
  if (line.startsWith("|") && DIVIDER.test(next)) return table;
  return null;
}

function takeWhile(lines, belongs) {
  const taken = [];
  while (lines.length && belongs(lines[0])) taken.push(lines.shift());
  return taken;
}

function paragraph(lines) {
  return el("p", {}, inline(takeWhile(lines, (line) => line.trim() && !readerOf(lines)).join("\n")));
}

function fence(lines) {
  const ticks = FENCE.exec(lines.shift())[1];
  const code = takeWhile(lines, (line) => line !== ticks);
  lines.shift();
  return el("pre", {}, code.join("\n"));
}

function list(lines) {
  const start = ITEM.exec(lines[0])[1];
  const items = [];
  for (let marker; (marker = ITEM.exec(lines[0] ?? "")) && !marker[1] === !start;) {
    const indent = " ".repeat(marker[0].length);
    const own = [lines.shift(), ...takeWhile(lines, (line) => !line.trim() || line.startsWith(indent))];
    items.push(el("li", { value: marker[1] }, blocks(own.map((line) => line.slice(indent.length)))));
  }
  return el(start ? "ol" : "ul", {}, items);
}

function table(lines) {
  const [head, , ...body] = takeWhile(lines, (line) => line.startsWith("|"));
  const row = (line, tag) =>
    el(
      "tr",
      {},
      [...line.matchAll(CELL)].map(([, cell]) => el(tag, {}, inline(cell.trim()))),
    );
  const rows = [
    el("thead", {}, row(head, "th")),
    el(
      "tbody",
      {},
      body.map((line) => row(line, "td")),
    ),
  ];
  return el("div.scroll", {}, el("table", {}, rows));
}

function inline(text) {
  const nodes = [];
  let end = 0;
  for (const found of text.matchAll(INLINE)) {
    const [whole, escaped, , code, bold] = found;
    nodes.push(text.slice(end, found.index), escaped);
    if (code) nodes.push(el("code", {}, code.replace(/^ (.+) $/, "$1")));
    if (bold) nodes.push(el("strong", {}, inline(bold)));
    end = found.index + whole.length;
  }
  return [...nodes, text.slice(end)];
}
