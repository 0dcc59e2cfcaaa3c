// Draws the desk. Each part is rebuilt only when what it shows has changed.

import { el, fill } from "../dom.js";
import { questions, reminder } from "./answers.js";
import { author } from "./author.js";
import * as group from "./group.js";
import { REASONS } from "./keys.js";
import { model } from "./model.js";
import * as panels from "./panels.js";
import { button } from "./parts.js";
import { Pictures } from "./pictures.js";
import { Stage } from "./stage.js";

// So many pixels of the post's height must be in the window for a key to count.
const IN_SIGHT = 100;

export class View {
  stage = null;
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
      oninput: () => desk.write(this.note.value),
      onfocus: () => (desk.writing = true),
    });
    const part = (name, attributes) => el("div", { class: `hv-${name}`, ...attributes });
    const parts = (this.parts = {
      progress: part("progress"),
      paused: part("paused hv-warn", { "data-testid": "paused" }),
      reminder: part("reminder hv-warn", { "data-testid": "unanswered", role: "status" }),
      saved: part("saved", { "data-testid": "saved" }),
      notices: part("notices", { role: "status" }),
      stage: part("stage"),
      decide: part("decide"),
      questions: part("questions", { "data-testid": "questions" }),
      extras: part("extras"),
      last: part("last", { "data-testid": "last-decision", "aria-live": "polite" }),
      context: part("context"),
      author: part("author"),
      copies: part("copies"),
      around: part("around"),
      guide: part("guide"),
      exposure: part("exposure", { "data-testid": "exposure" }),
    });
    this.root = el(
      "section",
      { class: "hv-desk", "aria-label": "Review desk", tabindex: -1 },
      el("header", {}, parts.progress, parts.paused, parts.reminder, parts.saved),
      el(
        "div",
        { class: "hv-main" },
        [parts.notices, parts.stage, parts.questions, parts.decide],
        el("div", { class: "hv-row" }, parts.extras, this.note),
        parts.last,
      ),
      el("aside", {}, parts.author, parts.copies, parts.context, parts.around, parts.guide, parts.exposure),
    );
    desk.onChange = () => this.draw();
  }

  // A click on the bare page leaves the focus on something that holds the desk.
  get hasFocus() {
    const { activeElement } = document;
    return this.root.contains(activeElement) || Boolean(activeElement?.contains(this.root));
  }

  get isInSight() {
    const { left, right, top, bottom } = this.parts.stage.getBoundingClientRect();
    const [from, to] = [Math.max(top, 0), Math.min(bottom, innerHeight)];
    return to - from >= IN_SIGHT && this.root.contains(document.elementFromPoint((left + right) / 2, (from + to) / 2));
  }

  takeFocus() {
    (this.desk.writing ? this.note : this.root).focus({ preventScroll: true });
  }

  endNote(backToTheDesk) {
    this.desk.writing = false;
    if (backToTheDesk) this.takeFocus();
  }

  toggleHelp() {
    this.#help = !this.#help;
    this.draw();
  }

  draw() {
    const { desk } = this;
    const { card, draft, config, settings, supply, outbox, exposure } = desk;
    const { failure, progress, ending } = supply;
    const last = desk.history.at(-1);
    const overdue = exposure.overdue(settings.break_minutes);
    const post = [card, card?.stamp, card?.renewals, settings];

    this.#part("stage", card ? post : [JSON.stringify(ending), failure?.message, desk.atGoal], () => {
      this.stage?.close();
      this.stage = card && new Stage(desk, this.#pictures);
      return this.stage?.root ?? panels.empty(desk);
    });
    this.stage?.draw();
    const asked = JSON.stringify([draft.answers, draft.tried, draft.marking]);
    this.#part("questions", [!card, String(card?.differing), settings, asked], () => questions(desk));
    this.#part("decide", [!card, !last, config.adjudicating], () => this.#decisions());
    this.#part("extras", [!card, String(draft.reasons)], () => this.#extras());
    if (this.note.value !== draft.note) this.note.value = draft.note;
    this.#part("last", [last, last?.pinned], () => [panels.last(last, config), panels.pin(last, desk)]);
    this.#part("reminder", [settings, asked], () => draft.tried !== null && reminder(desk));
    this.#part("context", [...post, draft.model, desk.explanation], () =>
      card ? [panels.votes(desk), model(desk)] : [],
    );
    this.#part("author", [...post, card?.by?.hate], () => card && author(desk));
    this.#drawGroup([...post, draft.group ?? card?.preview]);
    this.#part("around", post, () => card && panels.thread(desk));
    this.#part("guide", [this.#help, settings], () => panels.guide(settings, this.#help, () => this.toggleHelp()));
    this.#part("progress", [JSON.stringify(progress)], () => panels.progress(progress));
    const paused = this.root.isConnected && !this.hasFocus;
    this.#part("paused", [paused], () => paused && "The keys are elsewhere. Press Esc, or click the post.");
    this.#part("saved", [outbox.waiting.size, failure?.message], () => panels.saved(outbox, failure));
    this.#part("notices", [overdue, failure?.message, outbox.refusals.length, outbox.atRisk], () =>
      panels.notices(desk, overdue),
    );
    this.#part("exposure", [exposure.today.posts, exposure.today.photos], () => panels.exposure(exposure.today));
    this.#pictures.prefetch(supply.cards, settings.look);
    desk.preview();
  }

  // The list keeps its place, and follows the cursor.
  #drawGroup(inputs) {
    const { desk, parts } = this;
    const before = parts.copies.querySelector("ul");
    const scrollTop = before?.scrollTop ?? 0;
    this.#part("copies", inputs, () => desk.card && group.panel(desk));
    const list = parts.copies.querySelector("ul");
    if (!list || list === before) return;
    list.scrollTop = scrollTop;
    list.querySelector(".hv-cursor")?.scrollIntoView({ block: "nearest" });
  }

  #part(name, inputs, build) {
    const before = this.#shown.get(name);
    if (before?.length === inputs.length && before.every((value, index) => value === inputs[index])) return;
    this.#shown.set(name, inputs);
    // A button that was reached with Tab keeps its place in the order.
    const buttons = () => [...this.parts[name].querySelectorAll("button")];
    const focused = buttons().indexOf(document.activeElement);
    fill(this.parts[name], build());
    buttons()[focused]?.focus({ preventScroll: true });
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

  #extras() {
    const { desk } = this;
    const disabled = !desk.card;
    return Object.entries(REASONS).map(([key, reason]) => {
      const on = desk.draft.reasons.includes(reason);
      const attributes = { disabled, "aria-pressed": String(on) };
      return button(key, on ? `✓ ${reason}` : reason, () => desk.toggleReason(reason), attributes);
    });
  }
}
