// One message of a session, as a line of its timeline.

import { el } from "./dom.js";
import { markdown } from "./markdown.js";
import { linkTo } from "./status.js";
import { clock } from "./time.js";

const FOLDED = { plan: "Proposed a plan", help: "Asked for help", result: "Gave the result" };

export function entry(message, shownPlanId) {
  const human = message.agent_type === "human";
  return el(
    human ? "li.human" : "li",
    {},
    el("span.who", {}, human ? message.agent_name : "Sayso"),
    human ? el("p.said", {}, message.content) : content(message, shownPlanId),
    clock(message.timestamp),
  );
}

function content({ content: text, plan_id: planId, metadata }, shownPlanId) {
  const label = FOLDED[metadata.kind];
  if (!label) return markdown(text);
  const link = planId !== shownPlanId && el("a", { href: linkTo(planId) }, "Open this plan");
  return el("details", {}, el("summary", {}, label), markdown(text), link);
}
