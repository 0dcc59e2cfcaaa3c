// Draws the desk. Each part is rebuilt only when what it shows has changed.

import * as cover from "../cover.js";
import { el, fill } from "../dom.js";
import { DETAIL_KEYS, REASONS } from "./keys.js";
import * as panels from "./panels.js";
import { button } from "./panels.js";
import { Pictures } from "./pictures.js";

export class View {
  #shown = new Map();
  #help = false;
  #pictures = new Pictures();

  constructor(desk) {
    this.desk = desk;
    this.note = el("input", {
      class: "hv-note",
      maxlength: 500,
      placeholder: "Note (N)",
      "aria-label": "Note",
      oninput: () => (desk.draft.note = this.note.value),
      onkeydown: (event) => !event.isComposing && ["Enter", "Escape"].includes(event.key) && this.note.blur(),
    });
    const part = (name, attributes) => el("div", { class: `hv-${name}`, ...attributes });
    const parts = (this.parts = {
      progress: part("progress"),
      saved: part("saved", { "data-testid": "saved" }),
      notices: part("notices", { role: "status" }),
      stage: part("stage"),
      decide: part("decide"),
      marks: part("marks"),
      last: part("last", { "data-testid": "last-decision", "aria-live": "polite" }),
      context: part("context"),
      guide: part("guide"),
      exposure: part("exposure", { "data-testid": "exposure" }),
    });
    this.root = el(
      "section",
      { class: "hv-desk", "aria-label": "Review desk" },
      el("header", {}, parts.progress, parts.saved),
      el("div", { class: "hv-main" }, parts.stage, parts.decide, parts.marks, parts.last, parts.notices),
      el("aside", {}, parts.context, parts.guide, parts.exposure),
    );
    cover.onHold(parts.stage, cover.reveal);
    desk.onChange = () => this.draw();
  }

  toggleHelp() {
    this.#help = !this.#help;
    this.draw();
  }

  draw() {
    const { desk } = this;
    const { card, draft, config, supply, outbox, exposure } = desk;
    const { failure, progress, ending } = supply;
    const look = JSON.stringify(config.look);
    const revealing = cover.revealing;
    const last = desk.history.at(-1);
    const overdue = exposure.overdue(config.break_minutes);

    this.#part("stage", card ? [card, look, revealing] : [JSON.stringify(ending), failure?.message], () =>
      card ? this.#post(card, revealing) : panels.empty(desk),
    );
    this.#part("decide", [!card, !last, config.adjudicating], () => this.#decisions());
    this.#part("marks", [!card, JSON.stringify([draft.details, draft.reasons, config.details])], () => this.#marks());
    if (this.note.value !== draft.note) this.note.value = draft.note;
    this.note.disabled = !card;
    this.#part("last", [last], () => panels.last(last, config));
    this.#part("context", [card, card?.copies, draft.copies, draft.model, desk.explanation, look, revealing], () =>
      card ? [panels.votes(desk), panels.copies(desk), panels.model(desk, revealing)] : [],
    );
    this.#part("guide", [this.#help, config.guidelines?.version], () =>
      panels.guide(config, this.#help, () => this.toggleHelp()),
    );
    this.#part("progress", [progress?.done, progress?.left], () => panels.progress(progress));
    this.#part("saved", [outbox.waiting.size, failure?.message], () => panels.saved(outbox, failure));
    this.#part("notices", [overdue, failure?.message, outbox.refusals.length, outbox.atRisk], () =>
      panels.notices(desk, overdue),
    );
    this.#part("exposure", [exposure.today.posts, exposure.today.photos], () => panels.exposure(exposure.today));
    this.#pictures.prefetch(supply.cards, config.look);
  }

  #part(name, inputs, build) {
    const before = this.#shown.get(name);
    if (before?.length === inputs.length && before.every((value, index) => value === inputs[index])) return;
    this.#shown.set(name, inputs);
    fill(this.parts[name], build());
  }

  #post(card, revealing) {
    const { look } = this.desk.config;
    const text = look.mask && !revealing ? (card.masked ?? card.text) : card.text;
    const shielded = (card.photo && (look.blur || look.grey)) || (look.mask && card.masked);
    return el(
      "article",
      { class: "hv-post", "data-post-id": card.id },
      card.photo && el("div", { class: "hv-picture" }, this.#pictures.of(card, look, revealing)),
      el(
        "div",
        { class: "hv-words" },
        text.trim() ? el("p", { dir: "auto" }, text) : el("p", { class: "hv-quiet" }, "This post has no text."),
        ...card.notes.map((note) => el("p", { class: "hv-quiet hv-remark" }, `⚠ ${note}`)),
        el("footer", {}, el("bdi", {}, card.id), shielded ? " · Hold V, or press here, to reveal" : ""),
      ),
    );
  }

  #decisions() {
    const { desk } = this;
    const disabled = !desk.card;
    const final = desk.config.adjudicating ? "Final: " : "";
    return [
      button("1", `${final}Hate`, () => desk.label(1), { class: "hv-yes", disabled }),
      button("0", `${final}Not hate`, () => desk.label(0), { class: "hv-no", disabled }),
      button("U", "Unsure", () => desk.decide("unsure"), { disabled }),
      button("S", "Skip", () => desk.decide("skip"), { disabled }),
      !desk.config.adjudicating && button("E", "Escalate", () => desk.decide("escalate"), { disabled }),
      button("Z", "Undo", () => desk.undo(), { disabled: !desk.history.length }),
    ];
  }

  #marks() {
    const { desk } = this;
    const disabled = !desk.card;
    const details = new Map(Object.entries(desk.draft.details));
    return [
      desk.config.details.map((name, index) => {
        const state = { 1: ": yes", 0: ": no" }[details.get(name)] ?? "";
        const attributes = { disabled, "aria-pressed": String(details.has(name)), title: "Recorded with Hate" };
        return button(DETAIL_KEYS[index], name + state, () => desk.cycleDetail(name), attributes);
      }),
      Object.entries(REASONS).map(([key, reason]) => {
        const on = desk.draft.reasons.includes(reason);
        const attributes = { disabled, "aria-pressed": String(on) };
        return button(key.toUpperCase(), on ? `✓ ${reason}` : reason, () => desk.toggleReason(reason), attributes);
      }),
      this.note,
    ];
  }
}
