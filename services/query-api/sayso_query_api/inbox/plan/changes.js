// What a write changes, as a before and after. All of it comes from the API's own replies and the step's values.

import { counted, el, folded } from "../dom.js";
import { isContainer, keysOf, stringify } from "../json.js";
import { diff } from "./diff.js";
import { fileText, isFile, isReference, MASK, masked, pathText, valueOf } from "./values.js";

export const VERBS = { create: "Create", update: "Update", delete: "Delete" };
const LONG_CHARACTERS = 80;
const DELETED_FIELDS = 6;

/** What a deletion removes is only context, so past `most` its fields are folded. What a write sets never is. */
export function changeTable(change, most = DELETED_FIELDS) {
  const row = (field) => el("div", {}, el("dt", {}, fieldName(field)), el("dd", {}, fieldChange(change, field)));
  const list = (fields) => el("dl.changes", {}, fields.map(row));
  const { action, fields } = change;
  if (action !== "delete" || fields.length <= most + 1) return fields.length > 0 && list(fields);
  const rest = fields.slice(most);
  return [list(fields.slice(0, most)), folded(counted(rest.length, "more field"), () => list(rest))];
}

/** What the approver should know besides the fields. */
export function changeNote({ action, known, note }) {
  const unread = !known && action !== "create" && "The present state is not known.";
  return (note || unread) && el("p.note", {}, note || unread);
}

function fieldName({ pointer }) {
  return pathText(keysOf(pointer)) || "content";
}

function fieldChange({ action, known }, field) {
  const [before, after] = [side(field.before, field.before_text), side(field.after, field.after_text)];
  if (action === "delete") return el("span.going", {}, before.node);
  if (action === "create" || !known) return after.long ? diff("", after.text) : el("ins", {}, after.node);
  if (stringify(field.before) === stringify(field.after) && field.after !== MASK) {
    return [el("span.going", {}, after.node), " ", el("span.muted", {}, "unchanged")];
  }
  if ((before.long || after.long) && before.text !== after.text) return diff(before.text, after.text);
  const arrow = el("span.arrow", { role: "img", "aria-label": "becomes" }, "→");
  return [el("del", {}, before.node), " ", arrow, " ", el("ins", {}, after.node)];
}

/** One side of a change: `node` where it is short, and `text` for a diff where it is `long`. */
function side(value, forPeople) {
  if (value === MASK) return { node: masked(), text: MASK };
  if (isReference(value)) return { node: valueOf(value), text: stringify(value) };
  if (isFile(value)) return { node: fileText(value), text: fileText(value) };
  const text = forPeople ?? (typeof value === "string" ? value : value === null ? "" : stringify(value));
  if (text === "" || (!forPeople && ["[]", "{}"].includes(text))) {
    return { node: el("em", {}, value === null ? "none" : "empty"), text: "" };
  }
  const long = text.length > LONG_CHARACTERS || text.includes("\n");
  const laidOut = long && !forPeople && isContainer(value) ? stringify(value, 2) : text;
  const items = !forPeople && !long && Array.isArray(value) && value.every(isPlainWords) && value.join(", ");
  return { node: el("bdi", {}, items || text), text: laidOut, long };
}

/** Whether it can be told from its neighbours in a list without quotes. */
function isPlainWords(item) {
  return typeof item === "string" && /^[^,\s]([^,]*[^,\s])?$/.test(item);
}
