// The parts around the post. Each function returns nodes and keeps no state.

import { signInUrl } from "../api.js";
import * as cover from "../cover.js";
import { count, el } from "../dom.js";
import { HELP } from "./keys.js";
import { box, button, labelName, quiet, veiled } from "./parts.js";
import { other } from "./stage.js";

const DID = { unsure: "unsure", skip: "skipped", escalate: "escalated" };

export function progress(counts) {
  if (!counts) return quiet("Counting…");
  const { done, audited, left } = counts;
  const number = (n) => n.toLocaleString("en");
  if (left === null) return `${number(done)} done by you`;
  return [
    el("progress", { value: done, max: done + left || 1, "aria-label": "Progress" }),
    `${number(done)} done by you · ${number(left)} left`,
    audited > 0 && ` · ${number(audited)} for the audit`,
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
  const then =
    (...actions) =>
    () => {
      for (const action of actions) action();
      desk.onChange();
    };
  const kept = " Your decisions wait in this browser and are sent when ";
  return [
    failure?.signedOut && notice(`${failure.message}${kept}you `, el("a", { href: signInUrl() }, "sign in again"), "."),
    failure?.offline && notice(`${failure.message}${kept}it is back.`),
    failure && !failure.signedOut && !failure.offline && notice(failure.message),
    outbox.atRisk && notice("This browser cannot store decisions. Keep the tab open until all are saved."),
    outbox.refusals.length > 0 &&
      notice(
        `${count(outbox.refusals.length, "decision")} could not be stored. ${outbox.refusals.at(-1)}`,
        button(
          null,
          "Dismiss",
          then(() => (outbox.refusals = [])),
        ),
      ),
    overdue > 0 &&
      notice(
        `You have reviewed for ${count(overdue, "minute")}. Time for a break?`,
        button(
          null,
          "Take a break",
          then(
            () => exposure.dismiss(),
            () => cover.hide(true),
          ),
        ),
        button(
          null,
          "Later",
          then(() => exposure.dismiss()),
        ),
      ),
  ];
}

export function empty(desk) {
  const { supply, config } = desk;
  const { ending, failure } = supply;
  const state = (name, title, ...children) =>
    el("div", { class: "hv-empty", "data-testid": name }, el("h4", {}, title), children);
  if (desk.atGoal) {
    const title = `You have given the ${count(config.goal, "label")} asked for`;
    return state(
      "goal",
      title,
      quiet(config.next_step),
      button(null, "Go on", () => desk.goOn()),
    );
  }
  if (!ending || ending.early) return state("waiting", failure ? "Waiting for the server…" : "Fetching posts…");
  const passed = count(ending.skipped, config.adjudicating ? "open dispute" : "skipped post");
  const again = ending.skipped > 0 && button(null, `Review ${passed}`, () => supply.ask({ again: true }));
  if (ending.in_other_tabs) {
    const take = button(null, "Bring them here", () => supply.ask({ take_over: true }));
    return state("held", "The rest are open in another tab of yours", take);
  }
  if (ending.held) {
    const text = `${count(ending.held, "post")} will appear here if their reviewers leave them undecided.`;
    return state("held", "The rest are held by others", quiet(text), again);
  }
  const title = again ? "Only the posts that you passed over are left" : "This queue is finished";
  return state("finished", title, quiet("New posts appear here as they arrive. ", config.next_step), again);
}

export function last(entry, config) {
  const reveals = !config.adjudicating && config.queue !== "audit";
  if (!entry) return reveals ? "The existing label and the score appear here after you decide." : "";
  const { card, copies, decision } = entry;
  const said = el("strong", {}, DID[decision.action] ?? labelName(decision.label));
  const together = copies.length > 0 && `, with ${count(copies.length, "near-identical post")}`;
  if (decision.label === null) return ["Last post: ", said, together];
  if (card.blind) return ["Last post: you said ", said, together, ". It was reviewed blind."];
  const before = card.label === null ? "It had no label." : `Its label was ${labelName(card.label)}.`;
  const both = [
    [config.model, card.score],
    [config.other, card.other_score],
  ].filter(([, score]) => score !== null);
  const scores = both.map(([name, score]) => [" ", el("bdi", {}, name), ` scored it ${score.toFixed(2)}.`]);
  return ["Last post: you said ", said, together, ". ", before, scores];
}

export function pin(entry, desk) {
  if (!desk.config.lead || !entry || entry.decision.label === null) return null;
  return [" ", entry.pinned ?? button(".", "Pin as a must-pass case", () => desk.pinLast())];
}

export function thread({ card, settings }) {
  if (!card.earlier.length && !card.later.length) return null;
  const rows = (posts) => posts.map((post) => other(post, settings.look));
  const here = el("p", { class: "hv-here" }, "This post");
  return el(
    "section",
    { class: "hv-box hv-thread", "data-testid": "thread" },
    el("strong", {}, "In the thread"),
    rows(card.earlier),
    here,
    rows(card.later),
  );
}

export function votes({ card, config }) {
  if (!config.adjudicating) return null;
  const column = (title, entries) =>
    el(
      "div",
      {},
      el("strong", {}, `${title} (${entries.length})`),
      entries.map(({ reviewer, action, said }) => {
        const did = action === "adjudicate" ? "adjudicated" : DID[action];
        return el(
          "div",
          { class: "hv-vote" },
          el("bdi", {}, reviewer),
          did && quiet(did),
          said.map((line) => quiet(veiled(line))),
        );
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

export function guide({ guidelines }, help, toggleHelp) {
  const toggle = button("?", help ? "Back to the guidelines" : "All keys", toggleHelp);
  if (help) {
    const rows = HELP.map(([keys, text]) => [el("dt", {}, el("kbd", {}, keys)), el("dd", {}, text)]);
    return [box("Keys", el("dl", {}, rows)), toggle];
  }
  if (!guidelines?.text) return [box("Guidelines", quiet("None yet. A lead can write them on the Team page.")), toggle];
  return [box(`Guidelines, version ${guidelines.version}`, el("p", { dir: "auto" }, veiled(guidelines))), toggle];
}

export const exposure = ({ posts, photos }) =>
  quiet(`Today: ${count(posts, "post")}, ${count(photos, "photo")} revealed. Only you see this.`);
