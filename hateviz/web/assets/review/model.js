// What M shows: the label, the score, and why the model gave it.

import { el } from "../dom.js";
import { button, labelName, quiet, veiled } from "./parts.js";

export function model(desk) {
  const { card, draft, config, settings, explanation } = desk;
  if (card.blind) return quiet("This post is reviewed blind, for the audit, so its score and label stay hidden.");
  const toggle = button("M", draft.model ? "Hide label and score" : "Show label and score", () => desk.toggleModel());
  if (!draft.model) return toggle;
  const scores = [
    [config.model, card.score],
    [config.other, card.other_score],
  ].map(
    ([name, score], at) =>
      score !== null &&
      el(
        "p",
        {},
        `Score ${score.toFixed(2)} from `,
        el("bdi", {}, name),
        `; hate from ${settings.thresholds[at].toFixed(2)}.`,
      ),
  );
  return el(
    "section",
    { class: "hv-box hv-model", "data-testid": "model" },
    toggle,
    el("p", {}, `Label: ${labelName(card.label)}.`),
    scores,
    config.model && inside(explanation),
    quiet("Your decision will record that you saw this."),
  );
}

function inside(explanation) {
  if (!explanation) return quiet("Asking the model… You can decide without waiting.");
  if (explanation.error) return quiet(explanation.error);
  const { own_score, evidence, words, gates, notes } = explanation;
  return [
    own_score !== null &&
      quiet(
        `That is from a copy that never saw this post. The model trained on it, and gives ${own_score.toFixed(2)}:`,
      ),
    evidence ? drawn(evidence) : attention(words),
    gates.map(({ name, value }) =>
      el("div", { class: "hv-gate" }, `${name} gate`, el("meter", { value }), value.toFixed(2)),
    ),
    notes.map((note) => quiet(veiled(note))),
  ];
}

// The server draws the evidence as it does on Score, with every text escaped.
function drawn(markup) {
  return Object.assign(el("div", { class: "hv-evidence", "data-testid": "evidence" }), { innerHTML: markup });
}

function attention(words) {
  const most = words.reduce((highest, word) => Math.max(highest, word.attention ?? 0), 0);
  if (!most) return quiet("The model gives no word attention for this post.");
  const shaded = (word) => {
    const style = `background: rgba(240, 160, 0, ${(0.7 * word.attention) / most})`;
    const share = word.attention >= 0.05 && el("sub", {}, `${Math.round(100 * word.attention)}%`);
    return [el("span", { style, class: !word.attention && "hv-zero" }, veiled(word), share), " "];
  };
  return [el("p", { dir: "auto" }, words.map(shaded)), quiet("Attention: where the model looked, not why it decided.")];
}
