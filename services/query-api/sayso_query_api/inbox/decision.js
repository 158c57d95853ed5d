// What the user can do about a pending plan: decide on it, edit it, or help after a failure.

import { counted, el, fill } from "./dom.js";
import { editor } from "./editor.js";
import { armedButton, attempt, button, field, form, problemLine, textBox } from "./forms.js";
import { effectOf } from "./status.js";

const HELP_FORMS = {
  modify: ["Modify", "Changes to the suggested plan, one a line", "2: METHOD /path {json}\ndrop 3\nor plain words"],
  custom: ["Custom", "Your own steps, one a line", "METHOD /path {json}\nor plain words"],
  json: ["JSON", "Your own answer, or an object with steps", '{"final_answer": "…"}'],
};

/** `actions` has `decide(decision, feedback)`, `say(message)` and `replace(steps)`. */
export function decisionPanel(plan, me, actions) {
  const panel = el("div.card.decision", {});
  const run = (work) => () => attempt(panel, work);

  function showChoices() {
    const choices = (plan.help ? helpChoices : planChoices)(plan, me, { actions, run, open });
    fill(panel, el("div.choices", {}, el("p.muted", {}, obstacle(plan, me) ?? effects(plan)), choices), problemLine());
  }

  /** Puts a form in the place of the choices. Its text is kept if the user goes back. */
  function open(label, send, content) {
    const back = () => {
      showChoices();
      panel.querySelector("button:enabled")?.focus();
    };
    const buttons = el("div.choices", {}, button("button.quiet", "Back", back), el("button.primary", {}, label));
    const node = form("form", send, content, problemLine(), buttons);
    node.addEventListener("keydown", (event) => event.key === "Escape" && back());
    fill(panel, node).querySelector("textarea, button").focus();
    panel.scrollIntoView({ block: "nearest" });
  }

  showChoices();
  return panel;
}

function planChoices(plan, me, { actions, run, open }) {
  function reject() {
    const box = textBox(plan.session_id, { rows: 2 });
    const label = "What should change? Sayso plans again from it. Leave it empty to discard the plan.";
    open("Reject", () => actions.decide("reject", box.value.trim() || undefined), field(label, box));
  }
  return [
    button("button", "Reject…", reject, { "aria-keyshortcuts": "r" }),
    editButton(plan, actions, open),
    !obstacle(plan, me) &&
      sendButton(
        plan,
        "Approve",
        run(() => actions.decide("approve")),
      ),
  ];
}

function helpChoices(plan, me, { actions, run, open }) {
  const giveUp = armedButton(
    "button",
    "Give up",
    run(() => actions.decide("reject")),
  );
  const own = plan.user === me.user;
  const written = Object.entries(HELP_FORMS).map(([word, [name, label, placeholder]]) =>
    button("button", name, () => {
      const box = textBox(`${plan.session_id} ${word}`, { class: "code", rows: 4, placeholder, required: true });
      open("Send", () => actions.say(`${word}\n${box.value}`), field(label, box));
    }),
  );
  if (plan.help === "unknown") {
    const done = armedButton(
      "button",
      "It happened: mark it done",
      run(() => actions.say("done")),
    );
    const resend = armedButton(
      "button.danger",
      "Send it again",
      run(() => actions.say("resend")),
    );
    return [giveUp, own && [written, done, resend]];
  }
  const accept =
    !obstacle(plan, me) &&
    sendButton(
      plan,
      "Accept",
      run(() => actions.decide("approve")),
    );
  return [giveUp, own && written, plan.proposal && editButton(plan, actions, open), accept];
}

function editButton(plan, actions, open) {
  function edit() {
    const { node, steps } = editor(plan);
    open("Propose as a new plan", () => actions.replace(steps()), node);
  }
  return button("button", "Edit values", edit, { "aria-keyshortcuts": "e" });
}

function sendButton(plan, verb, act) {
  const deletes = plan.proposal.steps.some((call) => effectOf(call) === "deletes");
  return deletes ? armedButton("button.danger", `${verb} and delete`, act) : armedButton("button.approve", verb, act);
}

/** Why this user cannot approve, if so. The server decides; this only spares a refusal. */
function obstacle({ proposal, user, help }, me) {
  if (help === "unknown") return user === me.user ? "Check the API first." : `Only ${user} can say if it happened.`;
  if (!proposal) return "Sayso has no plan to suggest.";
  if (proposal.approved_by.includes(me.user)) return "You have approved. It waits for someone else.";
  if (!me.roles.includes("approve")) return "It waits for someone who may approve.";
  if (!proposal.policy.self_approval && user === me.user) return "Someone else has to approve your own request.";
  return null;
}

function effects({ proposal }) {
  const count = (effect) => proposal.steps.filter((call) => effectOf(call) === effect).length;
  const kinds = { deletes: "deletion", writes: "write", reads: "read" };
  const parts = Object.entries(kinds).filter(([effect]) => count(effect));
  return `Sends ${parts.map(([effect, noun]) => counted(count(effect), noun)).join(", ")}`;
}
