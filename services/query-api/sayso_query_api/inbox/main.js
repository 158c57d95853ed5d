// Wires the inbox together: who is signed in, which plan is open, and refreshing.

import { events, post, token } from "./api.js";
import { announce, counted, fill } from "./dom.js";
import { composer } from "./forms.js";
import { PlanList } from "./lists.js";
import { PlanPage } from "./page.js";
import { addShortcuts } from "./shortcuts.js";
import { signIn, signOut } from "./signin.js";
import { linkTo } from "./status.js";
import { keepTime } from "./time.js";

const REFRESH_MS = 3000;
const HIDDEN_REFRESH_MS = 30_000;
const ENDED = ["approved", "in_progress", "completed", "failed", "rejected"];

const byId = (id) => document.getElementById(id);
const waiting = new PlanList(byId("waiting"), ["pending"], "Nothing is waiting for a decision.");
const history = new PlanList(byId("history"), ENDED, "Plans that have run or ended will be here.");
let me = null;
let page = null;
let offline = false;
let timer;

async function authenticate() {
  const before = me;
  me = null;
  byId("inbox").hidden = true;
  me = await signIn();
  // Drafts outlive a token that ran out, but are not handed to another user.
  if (before && before.user !== me.user) location.reload();
  fill(byId("user"), me.user);
  byId("sign-out").hidden = !token.get();
  byId("ask").hidden = !me.roles.includes("request");
  byId("inbox").hidden = false;
  openPage({ toHelp: true });
}

function openPage({ toHelp }) {
  const planId = /^#\/plans\/([\w-]+)$/.exec(location.hash)?.[1];
  const typing = byId("ask").contains(document.activeElement) && document.activeElement.value;
  page?.close();
  page = planId ? new PlanPage(planId, me, { toHelp, onChange: refreshLists }) : null;
  fill(byId("page"), page?.node);
  byId("inbox").classList.toggle("reading", Boolean(page));
  scrollTo(0, 0);
  if (!typing) page?.focus();
  page?.refresh();
  for (const list of [waiting, history]) list.markCurrent();
  refreshLists();
}

async function refreshLists() {
  const known = new Set(waiting.plans.map(({ id }) => id));
  if (me) await Promise.all([waiting.refresh(), history.refresh()]);
  const count = waiting.plans.length ? `${waiting.plans.length}${waiting.hasMore ? "+" : ""}` : "";
  byId("count").textContent = count;
  document.title = count ? `(${count}) Sayso` : "Sayso";
  if (waiting.plans.some(({ id }) => !known.has(id))) announce(`${counted(waiting.plans.length, "plan")} waiting`);
  clearTimeout(timer);
  timer = setTimeout(refreshAll, document.hidden ? HIDDEN_REFRESH_MS : REFRESH_MS);
}

function refreshAll() {
  if (me && page?.unsettled) page.refresh();
  refreshLists();
}

function showConnection(lost) {
  if (lost === offline) return;
  offline = lost;
  byId("connection").textContent = lost ? "Offline. Reconnecting…" : "";
  if (!lost) page?.refresh();
}

async function ask(message) {
  const turn = await post("chat", { message }, { wait: 1, enough: ({ plan_id: planId }) => planId });
  if (turn.plan_id) location.hash = linkTo(turn.proposal?.plan_id ?? turn.plan_id);
}

events.addEventListener("online", () => showConnection(false));
events.addEventListener("offline", () => showConnection(true));
events.addEventListener("unauthorized", () => me && authenticate());
addEventListener("hashchange", () => me && openPage({ toHelp: false }));
addEventListener("online", refreshAll);
document.addEventListener("visibilitychange", () => document.hidden || refreshAll());
byId("sign-out").addEventListener("click", signOut);
byId("ask").append(composer("ask", "What do you want done?", "Ask", ask));
addShortcuts();
keepTime();
authenticate();
