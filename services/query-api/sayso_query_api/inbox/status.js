// How the state of a plan or a step, and a call's method, are named and coloured.

import { el } from "./dom.js";

const STATUSES = {
  approved: ["Approved", "busy"],
  in_progress: ["Running", "busy"],
  completed: ["Done", "good"],
  failed: ["Failed", "bad"],
  unknown: ["Outcome unknown", "warn"],
  rejected: ["Rejected", "plain"],
  skipped: ["Not sent", "plain"],
  pending: ["Not sent yet", "plain"],
};
const REASONS = {
  expired: "Expired",
  superseded: "Replaced",
  denied: "Denied",
  question: "Question",
  no_plan: "No plan",
};

export function planStatus(plan) {
  if (plan.reason in REASONS) return pill(REASONS[plan.reason], "plain");
  if (plan.steps.some(({ status }) => status === "unknown")) return stepStatus("unknown");
  // Its goal is not done yet: only the lookups for it are.
  if (plan.status === "completed" && plan.proposal?.phase === "resolution") return pill("Looked up", "plain");
  if (plan.status !== "pending") return stepStatus(plan.status);
  if (plan.help) return pill(plan.help === "unknown" ? "Outcome unknown" : "Needs help", "warn");
  return plan.proposal ? pill("Needs approval", "wait") : pill("Planning", "busy");
}

export function stepStatus(status) {
  return pill(...STATUSES[status]);
}

function pill(label, tone) {
  return el(`span.pill.${tone}`, {}, label);
}

export function effectOf(call) {
  if (!call.write) return "reads";
  return call.method === "DELETE" ? "deletes" : "writes";
}

export function methodOf(call) {
  return el(`span.method.${effectOf(call)}`, {}, call.method);
}

export function titleOf(plan) {
  return plan.proposal?.goal || plan.description;
}

export function linkTo(planId) {
  return `#/plans/${planId}`;
}
