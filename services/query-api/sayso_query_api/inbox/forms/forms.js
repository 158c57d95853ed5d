// Text boxes that keep their drafts, forms that show their own errors, and buttons that cannot be hit by accident.

import { el, fill } from "../dom.js";

// Longer than the gap in a double click, however slow.
const ARMING_MS = 1000;

const drafts = new Map();

/** A text box whose text outlives it, under the name `draft`, until its form has been sent. */
export function textBox(draft, attributes) {
  const box = el("textarea", { rows: 1, "data-draft": draft, ...attributes });
  box.value = drafts.get(draft) ?? "";
  box.addEventListener("input", () => drafts.set(draft, box.value));
  return box;
}

export function field(label, box) {
  return el("label.field", {}, el("span", {}, label), box);
}

/** Runs `work` unless some is under way in `area`, and shows there why it failed. */
export async function attempt(area, work) {
  if (area.ariaBusy === "true") return;
  const problem = fill(area.querySelector(":scope > .problem"));
  area.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    fill(problem, error.message);
    error.control?.focus();
  } finally {
    area.ariaBusy = null;
  }
}

export function problemLine() {
  return el("p.problem", { role: "alert" });
}

/** Ctrl-Enter sends it from any text box, and Enter alone from one that says so. */
export function form(name, send, ...children) {
  const node = el(name, { onsubmit: submit, onkeydown: sendByKey }, children);
  if (!node.querySelector(":scope > .problem")) node.append(problemLine());

  function sendByKey(event) {
    const sends = event.ctrlKey || event.metaKey || (event.target.enterKeyHint === "send" && !event.shiftKey);
    if (event.key !== "Enter" || event.isComposing || !sends) return;
    event.preventDefault();
    node.requestSubmit();
  }

  function submit(event) {
    event.preventDefault();
    const sent = [...node.querySelectorAll("[data-draft]")].map((box) => [box, box.value]);
    attempt(node, async () => {
      // Dropped first, so that a box which the answer brings does not start with what was just sent.
      for (const [box] of sent) drafts.delete(box.dataset.draft);
      try {
        await send();
      } catch (error) {
        for (const [box] of sent) drafts.set(box.dataset.draft, box.value);
        throw error;
      }
      for (const [box, text] of sent) if (box.value === text) box.value = "";
    });
  }
  return node;
}

/** A box for plain words, which Enter sends. */
export function composer(draft, label, button, send) {
  const box = textBox(draft, { placeholder: label, "aria-label": label, enterkeyhint: "send", required: true });
  return form("form.composer", () => send(box.value), el("div", {}, box, el("button.primary", {}, button)));
}

export function button(name, label, onclick, attributes = {}) {
  return el(name, { type: "button", onclick, ...attributes }, label);
}

/** A button that makes calls happen. It wakes only after its plan has been on the screen for a moment. */
export function armedButton(name, label, act) {
  const node = button(name, label, (event) => event.detail < 2 && act(), { disabled: true });
  requestAnimationFrame(() => setTimeout(() => (node.disabled = false), ARMING_MS));
  return node;
}
