// A list of plans that grows a page at a time.

import { get } from "./api.js";
import { el, update } from "./dom.js";
import { effectOf, linkTo, methodOf, planStatus, titleOf } from "./status.js";
import { timeAgo, timeLeft } from "./time.js";

const PAGE = 25;
const GRAVITY = ["reads", "writes", "deletes"];

export class PlanList {
  plans = [];
  hasMore = false;
  #pages = 1;
  #round = 0;
  #rows = new Map();
  #list = el("ul.plans", {});
  #empty = el("p.empty", {}, "Loading…");
  #more = el("button.quiet.more", { type: "button", hidden: true, onclick: () => this.#grow() }, "Show more");

  constructor(section, statuses, emptyText) {
    this.statuses = statuses;
    this.emptyText = emptyText;
    section.append(this.#list, this.#empty, this.#more);
  }

  async refresh() {
    const round = ++this.#round;
    try {
      const { plans, cursor } = await this.#load();
      if (round !== this.#round) return;
      [this.plans, this.hasMore] = [plans, Boolean(cursor)];
      this.#empty.textContent = this.emptyText;
      this.#show();
    } catch (error) {
      if (!error.passing) this.#empty.textContent = error.message;
    }
  }

  markCurrent() {
    for (const link of this.#list.querySelectorAll("a")) link.ariaCurrent = link.hash === location.hash ? "page" : null;
  }

  #grow() {
    this.#pages += 1;
    this.refresh();
  }

  async #load() {
    const plans = [];
    let cursor;
    for (let page = 0; page === 0 || (cursor && page < this.#pages); page += 1) {
      const found = await get("plans", { status: this.statuses, limit: PAGE, cursor });
      plans.push(...found.plans);
      cursor = found.next_cursor;
    }
    return { plans, cursor };
  }

  // Rows that stay are not moved, since moving one would take the focus from it.
  #show() {
    const rows = new Map(this.plans.map(({ id }) => [id, this.#rows.get(id) ?? newRow(id)]));
    for (const [id, row] of this.#rows) if (!rows.has(id)) row.remove();
    this.#rows = rows;
    this.plans.forEach((plan, index) => {
      const row = rows.get(plan.id);
      update(row.firstChild, plan, () => summary(plan));
      if (this.#list.children[index] !== row) this.#list.insertBefore(row, this.#list.children[index] ?? null);
    });
    this.#empty.hidden = rows.size > 0;
    this.#more.hidden = !this.hasMore;
    this.markCurrent();
  }
}

function newRow(id) {
  return el("li", {}, el("a", { href: linkTo(id) }));
}

function summary(plan) {
  const calls = plan.proposal?.steps ?? [];
  const gravity = (call) => GRAVITY.indexOf(effectOf(call));
  const [gravest] = [...calls].sort((one, other) => gravity(other) - gravity(one));
  const waiting = plan.status === "pending" && plan.proposal;
  const { policy, approved_by: approvers } = plan.proposal ?? {};
  return [
    el("span.title", {}, titleOf(plan)),
    gravest &&
      el(
        "span.route",
        {},
        methodOf(gravest),
        el("code", {}, gravest.target),
        calls.length > 1 && `+${calls.length - 1}`,
      ),
    el(
      "span.facts",
      {},
      (!waiting || plan.help) && planStatus(plan),
      el("span", {}, plan.user),
      waiting && policy.approvals > 1 && el("span", {}, `${approvers.length} of ${policy.approvals} approvals`),
      waiting ? timeLeft(plan.proposal.expires_at) : timeAgo(plan.created_at),
    ),
  ];
}
