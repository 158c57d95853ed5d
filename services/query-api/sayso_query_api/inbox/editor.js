// Editing a plan's values. What comes of it is a new plan, which needs approval like any other.

import { requestLine } from "./calls.js";
import { el, fill } from "./dom.js";
import { attempt, button, field, textBox } from "./forms.js";
import { parse, stringify } from "./json.js";
import { leaves, nameOf } from "./values.js";

/** Returns the editor's element, and `steps()`, which reads it or throws an error that names the faulty value. */
export function editor(plan) {
  const node = el("div.editor", {});
  let read;

  function showFields() {
    const calls = plan.proposal.steps;
    const fields = calls.map((call, index) => leaves(call).map((leaf) => valueField(plan, index, leaf)));
    read = () => calls.map((call, index) => edited(call, fields[index]));
    const toJson = () => attempt(node.closest("form"), showJson);
    const groups = calls.map((call, index) => [requestLine(call), fields[index].map(({ label }) => label)]);
    fill(node, groups, button("button.quiet", "Edit as JSON, to add or remove values", toJson));
  }

  function showJson() {
    const undescribed = read().map((step) => ({ ...step, description: undefined }));
    const initial = stringify(undescribed, 2);
    const box = textBox(`${plan.id} steps`, { initial, class: "code", rows: 12, spellcheck: "false" });
    read = () => parsed(box.value, "The steps");
    fill(node, field("Steps", box));
    box.focus();
  }

  showFields();
  return { node, steps: () => read() };
}

function valueField(plan, index, { keys, value }) {
  const isText = typeof value === "string";
  const initial = isText ? value : stringify(value);
  const box = textBox(`${plan.id} ${index} ${stringify(keys)}`, { initial, class: "code", spellcheck: "false" });
  const label = field(nameOf(keys), box);
  function read() {
    // A text box turns every line ending into \n, so an untouched value is not read back from it.
    if (box.value === initial.replace(/\r\n?/g, "\n")) return value;
    return isText ? box.value : parsed(box.value, `Step ${index + 1}, ${keys.join(".")}`);
  }
  return { keys, label, read };
}

function edited({ api, method, path, description, path_params, query, headers, body }, fields) {
  const before = stringify({ api, method, path, path_params, query, headers, body });
  const step = parse(before);
  for (const { keys, read } of fields) {
    const parent = keys.slice(0, -1).reduce((container, key) => container[key], step);
    parent[keys.at(-1)] = read();
  }
  // The description may name the old value, and would then mislead whoever approves.
  return stringify(step) === before ? { description, ...step } : step;
}

function parsed(text, place) {
  try {
    return parse(text);
  } catch (error) {
    throw new Error(`${place}: write JSON, such as 7, true or "text". ${error.message}`);
  }
}
