// The values of a call, one by one.

import { el } from "./dom.js";
import { isContainer, stringify } from "./json.js";

const PLACES = { path_params: "path", query: "query", headers: "header", body: "body" };

/** Each scalar, reference and empty container, as `{keys, value}`. `keys` lead from the call to the value. */
export function leaves(call) {
  const isGiven = (field) => call[field] != null && (field === "body" || Object.keys(call[field]).length > 0);
  return Object.keys(PLACES)
    .filter(isGiven)
    .flatMap((field) => leavesOf([field], call[field]));
}

function leavesOf(keys, value) {
  if (!isContainer(value) || isReference(value) || Object.keys(value).length === 0) return [{ keys, value }];
  const entries = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
  return entries.flatMap(([key, item]) => leavesOf([...keys, key], item));
}

function isReference(value) {
  return isContainer(value) && "$step" in value;
}

export function nameOf([field, ...keys]) {
  const part = (key) => (typeof key === "string" && /^[\p{L}\d_$-]+$/u.test(key) ? `.${key}` : `[${stringify(key)}]`);
  return [el("span.place", {}, PLACES[field]), " ", el("code", {}, keys.map(part).join("").replace(/^\./, ""))];
}

export function valuesTable(call) {
  const rows = leaves(call).map(({ keys, value }) => {
    const source = call.sources[keys.map((key) => `/${`${key}`.replaceAll("~", "~0").replaceAll("/", "~1")}`).join("")];
    return el(
      "div",
      {},
      el("dt", {}, nameOf(keys)),
      el("dd.value", {}, shown(value)),
      source && el(source.kind === "model" ? "dd.source.composed" : "dd.source", {}, source.note),
    );
  });
  return rows.length > 0 && el("dl.values", {}, rows);
}

function shown(value) {
  if (typeof value === "string") return el("code.string", {}, el("bdi", {}, value));
  if (!isReference(value)) return el("code.literal", {}, stringify(value));
  return el("em", {}, `the reply of step ${value.$step}`, value.$pointer && [", at ", el("code", {}, value.$pointer)]);
}
