// The parts around the post. Each function returns nodes and keeps no state.

import { signInUrl } from "../api.js";
import * as cover from "../cover.js";
import { count, el } from "../dom.js";
import { HELP } from "./keys.js";

const labelName = (label) => ({ 1: "hate", 0: "not hate" })[label] ?? "unlabelled";
const DID = { unsure: "unsure", skip: "skipped", escalate: "escalated" };
const quiet = (...children) => el("p", { class: "hv-quiet" }, children);
const box = (title, ...children) => el("section", { class: "hv-box" }, el("strong", {}, title), children);

export function button(key, text, onclick, attributes = {}) {
  // A click leaves the focus where it was, so Space and Enter cannot repeat it.
  const onmousedown = (event) => event.preventDefault();
  return el("button", { type: "button", onclick, onmousedown, ...attributes }, key && el("kbd", {}, key), text);
}

export function progress(counts) {
  if (!counts) return quiet("Counting…");
  const { done, left } = counts;
  return [
    el("progress", { value: done, max: done + left || 1, "aria-label": "Progress" }),
    `${done.toLocaleString("en")} done by you · ${left.toLocaleString("en")} left`,
  ];
}

export function saved({ waiting }, failure) {
  if (waiting.size) return el("span", { class: failure && "hv-warn" }, `${waiting.size} waiting`);
  return el("span", {}, "✓ All saved");
}

export function notices(desk, overdue) {
  const { outbox, supply, exposure } = desk;
  const { failure } = supply;
  const notice = (...children) => el("div", { class: "hv-notice" }, children);
  const then = (action) => () => (action(), desk.onChange());
  const kept = " Your decisions wait in this browser and are sent when ";
  return [
    failure?.signedOut && notice(failure.message + kept + "you ", el("a", { href: signInUrl() }, "sign in again"), "."),
    failure?.offline && notice(failure.message + kept + "it is back."),
    failure && !failure.signedOut && !failure.offline && notice(failure.message),
    outbox.atRisk && notice("This browser cannot store decisions. Keep the tab open until all are saved."),
    outbox.refusals.length > 0 &&
      notice(
        `${count(outbox.refusals.length, "decision")} could not be stored. ${outbox.refusals.at(-1)}`,
        button(null, "Dismiss", then(() => (outbox.refusals = []))),
      ),
    overdue > 0 &&
      notice(
        `You have reviewed for ${count(overdue, "minute")}. Time for a break?`,
        button(null, "Take a break", then(() => (exposure.dismiss(), cover.hide(true)))),
        button(null, "Later", then(() => exposure.dismiss())),
      ),
  ];
}

export function empty({ supply, config }) {
  const { ending, failure } = supply;
  const state = (name, title, ...children) =>
    el("div", { class: "hv-empty", "data-testid": name }, el("h4", {}, title), children);
  if (!ending || ending.early) return state("waiting", failure ? "Waiting for the server…" : "Fetching posts…");
  const again = ending.skipped > 0 && button(null, `Review ${count(ending.skipped, "skipped post")}`, () => supply.ask({ again: true }));
  if (ending.in_other_tabs) {
    const take = button(null, "Bring them here", () => supply.ask({ take_over: true }));
    return state("held", "The rest are open in another tab of yours", take);
  }
  if (ending.held) {
    const text = `${count(ending.held, "post")} will appear here if their reviewers leave them undecided.`;
    return state("held", "The rest are held by others", quiet(text), again);
  }
  return state("finished", "This queue is finished", quiet(config.when_finished), again);
}

export function last(entry, config) {
  if (!entry) return config.adjudicating ? "" : "The existing label and the score appear here after you decide.";
  const { card, copies, decision } = entry;
  const said = el("strong", {}, DID[decision.action] ?? labelName(decision.label));
  const together = copies.length > 0 && `, with ${count(copies.length, "identical post")}`;
  if (decision.label === null) return ["Last post: ", said, together];
  const before = card.label === null ? "It had no label." : `Its label was ${labelName(card.label)}.`;
  const score = card.score !== null && ` The model's score: ${card.score.toFixed(2)}.`;
  return ["Last post: you said ", said, together, ". ", before, score];
}

export function votes({ card, config }) {
  if (!config.adjudicating) return null;
  const column = (title, entries) =>
    el(
      "div",
      {},
      el("strong", {}, `${title} (${entries.length})`),
      entries.map(({ reviewer, action, details, reason }) => {
        const marks = Object.entries(details).map(([name, value]) => `${name}: ${value ? "yes" : "no"}`);
        const notes = [action === "adjudicate" ? "adjudicated" : DID[action], ...marks, reason].filter(Boolean);
        return el("div", { class: "hv-vote" }, el("bdi", {}, reviewer), notes.length > 0 && quiet(notes.join("; ")));
      }),
    );
  const saying = (label) => card.votes.filter((vote) => vote.label === label);
  return el(
    "section",
    { class: "hv-box", "data-testid": "votes" },
    el("div", { class: "hv-votes" }, column("Hate", saying(1)), column("Not hate", saying(0))),
    saying(null).length > 0 && column("No vote", saying(null)),
    quiet(`Imported label: ${labelName(card.original_label)}.`),
  );
}

export function copies(desk) {
  const { card, draft } = desk;
  if (!card.copies.length) return null;
  const text = `${draft.copies ? "✓ Deciding" : "Decide"} ${count(card.copies.length, "identical post")} too`;
  const rows = card.copies.map(({ id, split }) => el("li", {}, el("bdi", {}, id), split && ` (${split})`));
  return el(
    "section",
    { class: "hv-box", "data-testid": "copies" },
    button("A", text, () => desk.toggleCopies(), { "aria-pressed": String(draft.copies) }),
    draft.copies && [quiet("Same text and same photo. One undo takes them all back."), el("ul", {}, rows)],
  );
}

export function model(desk, revealing) {
  const { card, draft, config, explanation } = desk;
  const toggle = button("M", draft.model ? "Hide label and score" : "Show label and score", () => desk.toggleModel());
  if (!draft.model) return toggle;
  const score =
    card.score !== null && `Score ${card.score.toFixed(2)} from ${config.model}; hate from ${config.threshold.toFixed(2)}.`;
  return el(
    "section",
    { class: "hv-box", "data-testid": "model" },
    toggle,
    el("p", {}, `Label: ${labelName(card.label)}. `, score),
    config.model && inside(explanation, config.look.mask && !revealing),
    quiet("Your decision will record that you saw this."),
  );
}

function inside(explanation, masking) {
  if (!explanation) return quiet("Asking the model… You can decide without waiting.");
  if (explanation.error) return quiet(explanation.error);
  const { words, gates } = explanation;
  const most = Math.max(...words.map((word) => word.attention ?? 0));
  const shaded = ({ text, masked, attention }) => {
    const style = `background: rgba(240, 160, 0, ${(0.7 * attention) / most})`;
    const share = attention >= 0.05 && el("sub", {}, `${Math.round(100 * attention)}%`);
    return [el("span", { style, class: !attention && "hv-zero" }, masking ? masked : text, share), " "];
  };
  return [
    most > 0
      ? [el("p", { dir: "auto" }, words.map(shaded)), quiet("Attention: where the model looked, not why it decided.")]
      : quiet("The model gives no word attention for this post."),
    gates.map(({ name, value }) => el("div", { class: "hv-gate" }, name, el("meter", { value }), value.toFixed(2))),
  ];
}

export function guide({ guidelines }, help, toggleHelp) {
  const toggle = button("?", help ? "Back to the guidelines" : "All keys", toggleHelp);
  if (help) {
    const rows = HELP.map(([keys, text]) => [el("dt", {}, el("kbd", {}, keys)), el("dd", {}, text)]);
    return [box("Keys", el("dl", {}, rows)), toggle];
  }
  if (!guidelines?.text) return [box("Guidelines", quiet("None yet. A lead can write them on the Team page.")), toggle];
  return [box(`Guidelines, version ${guidelines.version}`, el("p", { dir: "auto" }, guidelines.text)), toggle];
}

export const exposure = ({ posts, photos }) =>
  quiet(`Today: ${count(posts, "post")}, ${count(photos, "photo")} revealed. Only you see this.`);
