// The page of one plan, kept up to date by its session's messages.

import { get, post } from "./api.js";
import { showCalls } from "./calls.js";
import { entry } from "./conversation.js";
import { decisionPanel } from "./decision.js";
import { announce, el, fill, update } from "./dom.js";
import { composer } from "./forms.js";
import { markdown } from "./markdown.js";
import * as overview from "./overview.js";
import { listen } from "./socket.js";
import { linkTo, planStatus, titleOf } from "./status.js";

const BUSY = { planning: "Planning…", executing: "Running…" };
const RESTING = ["done", "failed", "idle"];
const CONCLUSIONS = ["result", "question", "error"];

export class PlanPage {
  #parts = {
    facts: el("p.facts", {}),
    title: el("h1", { tabindex: -1 }, "Loading…"),
    request: el("div", {}),
    news: el("div", {}),
    conclusion: el("div", {}),
    reply: el("div", {}),
    trouble: el("div", {}),
    heading: el("div", {}),
    calls: el("ol.calls", {}),
    terms: el("div", {}),
    decision: el("div.dock", {}),
  };
  #timeline = el("ol.timeline", {});
  #closed = new AbortController();
  #messages = [];
  #loading = null;
  #stale = false;
  // Whether to move on to the session's next plan. Never while the user is still reviewing this one.
  #following = false;
  #plan;
  #failed;
  #turn;
  #newest;

  /** With `toHelp`, a failed plan gives way to the one suggested after it. `onChange` is told of each change. */
  constructor(planId, me, { toHelp, onChange }) {
    Object.assign(this, { planId, me, toHelp, onChange });
    const back = el("a.back", { href: "#/" }, "‹ All plans");
    const conversation = el("section.conversation", {}, el("h2", {}, "Conversation"), this.#timeline);
    this.node = el("article", {}, back, Object.values(this.#parts), conversation);
  }

  /** Whether the page could change with no message to say so, as when the socket is down. */
  get unsettled() {
    return !this.#turn || !RESTING.includes(this.#turn.state);
  }

  focus() {
    this.#parts.title.focus({ preventScroll: true });
  }

  close() {
    this.#closed.abort();
  }

  /** Calls that come during a load share one further load. */
  refresh() {
    this.#stale = true;
    this.#loading ??= this.#loadWhileStale().finally(() => (this.#loading = null));
    return this.#loading;
  }

  async #loadWhileStale() {
    while (this.#stale && !this.#closed.signal.aborted) {
      this.#stale = false;
      try {
        await this.#load();
      } catch (error) {
        if (!this.#plan && !error.passing) this.#showMissing(error);
        if (error.status === undefined) throw error;
      }
    }
  }

  async #load() {
    // A message that comes meanwhile waits for the next load, so that no result shows beside a step still running.
    const messages = [...this.#messages];
    const plan = await get(`plans/${this.planId}`);
    const [turn, { plans }, failed] = await Promise.all([
      get(`sessions/${plan.session_id}`),
      get("plans", { session_id: plan.session_id, limit: 1 }),
      plan.help && get(`plans/${plan.follows}`).catch(() => this.#failed),
    ]);
    if (this.#closed.signal.aborted) return;
    const before = this.#plan;
    [this.#plan, this.#turn, this.#newest, this.#failed] = [plan, turn, plans[0] ?? plan, failed];
    if (!before) this.#begin();
    else if (label(before) !== label(plan)) this.#changed();
    if (this.#mayMoveOn()) location.replace(linkTo(this.#newest.id));
    else this.#show(messages);
  }

  #begin() {
    const [plan, turn, newest] = [this.#plan, this.#turn, this.#newest];
    const awaitsHelp = turn.state === "awaiting_help" && newest.follows === plan.id;
    this.#following = (turn.state in BUSY && newest.id === plan.id) || (this.toHelp && awaitsHelp);
    listen(plan.session_id, this.#closed.signal, (message) => {
      this.#messages.push(message);
      this.#timeline.append(entry(message, this.planId));
      this.refresh();
    });
  }

  #changed() {
    announce(`${titleOf(this.#plan)}: ${label(this.#plan)}`);
    this.onChange();
  }

  #mayMoveOn() {
    if (this.#newest.id === this.planId) {
      if (awaitsDecision(this.#plan) && !this.node.querySelector("[aria-busy]")) this.#following = false;
      return false;
    }
    return this.#following && (this.#newest.proposal || !(this.#turn.state in BUSY));
  }

  #show(messages) {
    const [parts, plan, turn] = [this.#parts, this.#plan, this.#turn];
    const current = this.#newest.id === plan.id;
    const ending = messages.findLast((message) => concludes(message, [plan.id, current && plan.follows]));
    const mayReply = current && RESTING.includes(turn.state) && plan.user === this.me.user;
    const hadFocus = this.node.contains(document.activeElement);

    update(parts.facts, plan, () => overview.facts(plan));
    update(parts.title, [titleOf(plan)], () => titleOf(plan));
    update(parts.request, [titleOf(plan)], () => overview.request(plan));
    update(parts.news, [turn.state, this.#newest.id], () => this.#news(current));
    update(parts.conclusion, [ending], () => ending && overview.conclusion(ending));
    update(parts.reply, [mayReply], () => mayReply && this.#replyBox());
    update(parts.trouble, [this.#failed], () => this.#failed && overview.trouble(this.#failed));
    update(parts.heading, plan, () => overview.callsHeading(plan));
    showCalls(parts.calls, plan);
    update(parts.terms, plan, () => overview.terms(plan));
    const voted = plan.proposal?.approved_by.includes(this.me.user);
    update(parts.decision, [awaitsDecision(plan), voted], () => awaitsDecision(plan) && this.#decisionPanel());
    if (hadFocus && !this.node.contains(document.activeElement)) this.focus();
  }

  #showMissing(error) {
    fill(this.#parts.title, error.status === 404 || error.status === 422 ? "No such plan" : "This plan did not load");
    const advice = `${error.message.replace(/\.$/, "")}. Check the link, and who is signed in.`;
    fill(this.#parts.news, el("p.muted", {}, advice));
  }

  #news(current) {
    const { state } = this.#turn;
    if (state in BUSY && (current || this.#following)) return el("p.banner.working", {}, BUSY[state]);
    if (current) return null;
    const news = { awaiting_help: "This task needs help.", awaiting_approval: "A later plan needs approval." }[state];
    const link = el("a", { href: linkTo(this.#newest.id) }, "Open the latest plan");
    return el("p.banner", {}, news ?? "The conversation went on.", " ", link);
  }

  #replyBox() {
    return composer(this.#plan.session_id, "Reply, or ask a follow-up", "Send", (message) => this.#say(message));
  }

  #decisionPanel() {
    const { id, session_id, proposal } = this.#plan;
    const description = proposal?.goal.replace(/( \(edited\))?$/, " (edited)");
    return decisionPanel(this.#plan, this.me, {
      decide: (decision, feedback) =>
        this.#act(`plans/${id}/decision`, { decision, digest: proposal?.digest, feedback }),
      replace: (steps) => this.#act("plans", { description, steps, session_id, replaces: id }),
      say: (message) => this.#say(message),
    });
  }

  async #say(message) {
    const { id, session_id } = this.#plan;
    await this.#act("chat", { message, session_id, plan_id: id });
    // An answer that changed nothing, such as faulty JSON, is explained by the reply.
    const unchanged = this.node.isConnected && awaitsDecision(this.#plan) && this.#newest.id === id;
    if (unchanged) throw new Error(markdown(this.#turn.reply).firstChild.textContent);
  }

  async #act(path, body) {
    this.#following = true;
    try {
      await post(path, body);
    } catch (error) {
      this.#following = false;
      throw error;
    } finally {
      await this.refresh();
      this.onChange();
    }
  }
}

function awaitsDecision(plan) {
  return plan.status === "pending" && Boolean(plan.proposal || plan.help);
}

function concludes({ plan_id: planId, metadata: { state, kind, reason } }, planIds) {
  return planIds.includes(planId) && RESTING.includes(state) && (CONCLUSIONS.includes(kind) || reason);
}

function label(plan) {
  return planStatus(plan).textContent;
}
