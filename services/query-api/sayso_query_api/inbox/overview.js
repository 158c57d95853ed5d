// What surrounds a plan's calls: its heading, the failure that led to it, and its terms.

import { outcome, requestLine } from "./calls.js";
import { counted, el } from "./dom.js";
import { markdown } from "./markdown.js";
import { linkTo, planStatus, titleOf } from "./status.js";
import { timeAgo, timeLeft } from "./time.js";

const UNCERTAIN =
  "Nothing proves whether it took effect. Check before you send it again: Sayso will not do so by itself.";

export function facts(plan) {
  return [
    planStatus(plan),
    el("span", {}, `Asked by ${plan.user}`),
    plan.status === "pending" && plan.proposal ? timeLeft(plan.proposal.expires_at) : timeAgo(plan.created_at),
  ];
}

export function request(plan) {
  return plan.request !== titleOf(plan) && el("blockquote", {}, plan.request);
}

/** How the task ended. The address of the full reply is left out, since each call offers its own below. */
export function conclusion(message) {
  return el("div.card.conclusion", {}, markdown(message.content.replace(/\n\nIn full: `[^`]*`$/, "")));
}

export function callsHeading({ proposal, help, status }) {
  if (!proposal) return null;
  if (help === "unknown") return el("h2", {}, "If sent again");
  if (help) return el("h2", {}, "Suggested plan");
  const noun = proposal.phase === "resolution" ? "lookup" : "call";
  const promise = status === "pending" && `, exactly as ${proposal.steps.length > 1 ? "they" : "it"} will be sent`;
  return el("h2", {}, counted(proposal.steps.length, noun), promise);
}

/** The step of `failed` that the pending plan is to make good. */
export function trouble(failed) {
  const index = failed.results.findIndex(({ status }) => status !== "completed");
  if (index < 0) return null;
  const result = failed.results[index];
  const heading = result.uncertain ? "failed, but may have happened" : "failed";
  return el(
    "section.card.trouble",
    {},
    el("h3", {}, `Step ${index + 1} ${result.status === "unknown" ? "may have happened" : heading}`),
    (result.uncertain || result.status === "unknown") && el("p", {}, UNCERTAIN),
    requestLine(result.sent ?? failed.proposal.steps[index]),
    outcome(failed.id, index + 1, result),
    el(
      "p.muted",
      {},
      index > 0 && `${counted(index, "step")} before it succeeded and will not be repeated. `,
      el("a", { href: linkTo(failed.id) }, "Open the plan that ran"),
    ),
  );
}

export function terms({ proposal, votes }) {
  if (!proposal) return null;
  const by = (decision) =>
    votes
      .filter((vote) => vote.decision === decision)
      .map((vote) => vote.user)
      .join(", ");
  const rows = {
    "Expected next": proposal.next.length > 0 && [
      codes(proposal.next.map((route) => `${route.method} ${route.path}`)),
      ", approved separately",
    ],
    Policy: policy(proposal.policy),
    "Approved by": by("approve") || (proposal.policy.approvals > 1 && "nobody yet"),
    "Rejected by": by("reject"),
    Digest: el("code", { title: proposal.digest }, proposal.digest.slice(0, 16)),
  };
  const given = Object.entries(rows).filter(([, value]) => value);
  return el(
    "dl.terms",
    {},
    given.map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]),
  );
}

function policy({ approvals, self_approval: selfApproval, rules }) {
  return [
    approvals ? counted(approvals, "approval") : "Approved",
    approvals > 0 && !selfApproval && ", not the requester’s",
    rules.length > 0 && [", by rule ", codes(rules)],
  ];
}

function codes(texts) {
  return texts.map((text, index) => [index > 0 && ", ", el("code", {}, text)]);
}
