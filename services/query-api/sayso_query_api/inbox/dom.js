// Builds elements. Text only ever becomes text nodes, with its hidden characters spelt out.

import { stringify } from "./json.js";

// The same characters as in sayso.text: each can hide or reorder what a reviewer sees.
const HIDDEN =
  /([\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u180e\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f\u3164\ud800-\udfff\ufe00-\ufe0d\ufeff\uffa0\ufff9-\ufffb\u{e0000}-\u{e01ef}])/u;

/** `el("p.muted", {title: "…"}, "text", child)`. Empty children are left out, and `onclick` adds a listener. */
export function el(name, attributes, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(key, value === true ? "" : value);
  }
  return fill(node, children);
}

export function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity).filter(Boolean)) {
    for (const part of typeof child === "string" ? visible(child) : [child]) node.append(part);
  }
  return node;
}

function visible(text) {
  return text.split(HIDDEN).map((part, index) => {
    if (index % 2 === 0) return part;
    const units = part.split("").map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
    return el("mark", { title: "A hidden character" }, units.join(""));
  });
}

const shown = new WeakMap();

/** Rebuilds `node` only if `facts` changed, so that a refresh disturbs no focus, selection or typing. */
export function update(node, facts, build) {
  const key = stringify(facts);
  if (shown.get(node) === key) return;
  shown.set(node, key);
  fill(node, build());
}

export function announce(text) {
  fill(document.getElementById("announcer"), text);
}

export function counted(number, noun) {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}
