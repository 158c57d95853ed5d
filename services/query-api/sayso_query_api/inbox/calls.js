// A plan's calls: what each will send, and what came of it.

import { get } from "./api.js";
import { counted, el, fill, update } from "./dom.js";
import { stringify } from "./json.js";
import { effectOf, methodOf, stepStatus } from "./status.js";
import { valuesTable } from "./values.js";

const EFFECTS = { reads: "Reads only", writes: "Writes", deletes: "Deletes" };
// Laying out megabytes of text would freeze the page.
const SHOWN_CHARACTERS = 200_000;

/** Brings `list` up to date. A reply that has been opened stays open while later steps run. */
export function showCalls(list, plan) {
  (plan.proposal?.steps ?? []).forEach((call, index) => {
    const item = list.children[index] ?? list.appendChild(el(`li.card.call.${effectOf(call)}`, {}));
    const result = !["pending", "rejected"].includes(plan.status) && plan.results[index];
    // Once sent, it is shown with its references filled in.
    const shown = result?.sent ?? call;
    update(item, [result], () => [description(shown, index + 1), result && outcome(plan.id, index + 1, result)]);
  });
}

export function requestLine(call) {
  return el("p.request", {}, methodOf(call), " ", el("code", {}, call.target));
}

function description(call, number) {
  const pages = call.max_pages > 1 && `, up to ${call.max_pages} pages`;
  return [
    el(
      "header",
      {},
      el("span.number", {}, `${number}`),
      call.description ? el("h3", {}, call.description) : requestLine(call),
      el("span.effect", {}, EFFECTS[effectOf(call)], pages),
    ),
    call.description && requestLine(call),
    el("p.server", {}, `${call.api} at ${call.base_url}`, call.content_type && `, as ${call.content_type}`),
    valuesTable(call),
  ];
}

export function outcome(planId, number, result) {
  const facts = [
    result.http_status && `HTTP ${result.http_status}`,
    result.answered_at && result.sent_at && `${new Date(result.answered_at) - new Date(result.sent_at)} ms`,
    result.attempts > 1 && counted(result.attempts, "attempt"),
  ];
  return el(
    "footer.outcome",
    {},
    el(
      "p.facts",
      {},
      stepStatus(result.status),
      facts.filter(Boolean).map((fact) => el("span", {}, fact)),
    ),
    result.error && el("pre", {}, result.error),
    result.late && el("p", {}, `A result came after that: ${result.late.status}.`),
    (result.http_status || result.late?.http_status) && fullReply(`plans/${planId}/steps/${number}/reply`, result),
  );
}

function fullReply(path, { status }) {
  const content = el("div", {}, "Loading…");
  async function load({ target }) {
    if (!target.open) return;
    fill(content, await get(path).then(replyContent, (error) => el("p.problem", {}, error.message)));
  }
  return el("details", { ontoggle: load, open: status !== "completed" }, el("summary", {}, "Full reply"), content);
}

function replyContent(reply) {
  if (reply.kind === "empty") return el("p.muted", {}, "The reply had no body.");
  const cut = !reply.complete && el("p.muted", {}, "The API had more than Sayso fetched.");
  const bytes = () => Uint8Array.from(atob(reply.body), (character) => character.charCodeAt(0));
  if (reply.kind === "binary") return [cut, saveButton(bytes)];
  const text = reply.kind === "json" ? stringify(reply.body, 2) : reply.body.replaceAll("\r\n", "\n");
  return [
    cut,
    el("pre.reply", { tabindex: 0 }, text.slice(0, SHOWN_CHARACTERS)),
    text.length > SHOWN_CHARACTERS && [el("p.muted", {}, "This is only its start."), saveButton(() => text)],
  ];
}

function saveButton(content) {
  function save() {
    const href = URL.createObjectURL(new Blob([content()], { type: "application/octet-stream" }));
    el("a", { href, download: "reply" }).click();
    URL.revokeObjectURL(href);
  }
  return el("button", { type: "button", onclick: save }, "Save the whole reply");
}
