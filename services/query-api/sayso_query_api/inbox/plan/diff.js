// Two long texts as the lines that differ, with the words that differ marked in them.

import { counted, el } from "../dom.js";

const CONTEXT_LINES = 2;
// Past this many comparisons, all between the common start and end counts as changed.
const MOST_COMPARISONS = 4_000_000;

/** Runs of `{kind, items}` that turn `before` into `after`. `kind` is "same", "removed" or "added". */
export function difference(before, after) {
  const shorter = Math.min(before.length, after.length);
  let [start, end] = [0, 0];
  while (start < shorter && before[start] === after[start]) start += 1;
  while (end < shorter - start && before.at(-1 - end) === after.at(-1 - end)) end += 1;
  const middle = edits(before.slice(start, before.length - end), after.slice(start, after.length - end));
  const same = (items) => items.map((item) => ["same", item]);
  const runs = [];
  for (const [kind, item] of [...same(before.slice(0, start)), ...middle, ...same(before.slice(before.length - end))]) {
    if (runs.at(-1)?.kind === kind) runs.at(-1).items.push(item);
    else runs.push({ kind, items: [item] });
  }
  return runs;
}

/** By the longest common subsequence. */
function edits(before, after) {
  const found = [];
  let [i, j] = [0, 0];
  if (before.length * after.length <= MOST_COMPARISONS) {
    const common = Array.from({ length: before.length + 1 }, () => new Uint16Array(after.length + 1));
    for (let x = before.length - 1; x >= 0; x -= 1) {
      for (let y = after.length - 1; y >= 0; y -= 1) {
        common[x][y] = before[x] === after[y] ? common[x + 1][y + 1] + 1 : Math.max(common[x + 1][y], common[x][y + 1]);
      }
    }
    while (i < before.length && j < after.length) {
      const removedOrAdded = common[i + 1][j] >= common[i][j + 1] ? "removed" : "added";
      const kind = before[i] === after[j] ? "same" : removedOrAdded;
      found.push([kind, kind === "added" ? after[j] : before[i]]);
      if (kind !== "added") i += 1;
      if (kind !== "removed") j += 1;
    }
  }
  const rest = (kind, items) => items.map((item) => [kind, item]);
  return [...found, ...rest("removed", before.slice(i)), ...rest("added", after.slice(j))];
}

export function diff(before, after) {
  const lines = (text) => (text ? text.split("\n") : []);
  const runs = difference(lines(before), lines(after));
  const rows = runs.map(({ kind, items }, index) => {
    if (kind === "same") return unchanged(items, index > 0, index < runs.length - 1);
    const other = runs[kind === "removed" ? index + 1 : index - 1];
    const paired = other?.kind !== "same" && other?.items.length === items.length;
    const tag = kind === "removed" ? "del" : "ins";
    return items.map((line, n) => el(tag, {}, paired ? marked(line, other.items[n]) : line));
  });
  return el("div.diff", { tabindex: 0, role: "group", "aria-label": "Lines removed and added" }, rows);
}

function unchanged(lines, followsChange, precedesChange) {
  const row = (line) => el("span", {}, line);
  const [head, tail] = [followsChange ? CONTEXT_LINES : 0, precedesChange ? CONTEXT_LINES : 0];
  const skipped = lines.length - head - tail;
  if (skipped < 2) return lines.map(row);
  const gap = el("button.gap", { type: "button", onclick: unfold }, counted(skipped, "unchanged line"));

  function unfold() {
    gap.parentNode.focus({ preventScroll: true });
    gap.replaceWith(el("div.unfolded", {}, lines.slice(head, lines.length - tail).join("\n")));
  }
  return [lines.slice(0, head).map(row), gap, lines.slice(lines.length - tail).map(row)];
}

/** The line, with the words that `other` lacks in bold. */
function marked(line, other) {
  const words = (text) => text.match(/[\p{L}\p{M}\d]+|[^]/gu) ?? [];
  return difference(words(line), words(other))
    .filter(({ kind }) => kind !== "added")
    .map(({ kind, items }) => (kind === "same" ? items.join("") : el("b", {}, items.join(""))));
}
